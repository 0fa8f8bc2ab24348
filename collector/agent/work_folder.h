#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "collector/remote/link.h"
#include "model/base/draft_file.h"
#include "model/base/files.h"

namespace kt::remote {

/// The far end of `--copy`. Nothing is written or removed through a link, so nothing outside the folder is touched.
/// A copy keeps its original's date. Without `force`, it replaces no file that is newer and differs.
class WorkFolder {
public:
    explicit WorkFolder(std::filesystem::path path = {}, bool force = false)
        : m_path(std::move(path)), m_force(force) {}

    const std::filesystem::path& path() const { return m_path; }

    /// Takes `Copy`, `Folder`, `Symlink` and `Data`.
    Status receive(const Message& message);
    /// Puts the last file in its place.
    Status finish();

    /// Each copy's name and state in turn, for `removeUnchanged`.
    std::vector<std::string> takeStock() const;
    /// Removes the copies that are as they were, and the copied folders that this leaves empty.
    void removeUnchanged(const std::vector<std::string>& stock) const;

private:
    struct Arrival {
        DraftFile draft;
        std::filesystem::path path;
        timespec changed;
    };

    bool holdsNewer(const std::filesystem::path& path, timespec changed) const;
    bool staysInside(const std::filesystem::path& name) const;
    Status place(const Message& message, const std::filesystem::path& path);

    std::filesystem::path m_path;
    bool m_force;
    std::optional<Arrival> m_arrival;
    std::vector<std::string> m_names;
};

}  // namespace kt::remote
