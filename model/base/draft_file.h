#pragma once

// The one way to write a file: `checkOutput` before the work, then a `DraftFile`. Only a recording and a console's log
// grow under their own names, since they are read meanwhile and must outlast a crash.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/open_file.h"
#include "model/base/result.h"
#include "model/base/transient_path.h"

namespace kt {

/// Which file an output may take the place of.
struct Replacing {
    bool anything = false;  ///< The user has asked for it, with --force or in a dialog.
    /// For a report, which can be made again: knows an earlier one by the start of its file.
    bool (*isEarlier)(std::string_view start) = nullptr;
};

/// Says whether the output would cost a file that it may not replace, or cannot be written. Changes nothing.
Status checkOutput(const std::filesystem::path& path, Replacing replacing);

struct DraftOptions {
    bool isPrivate = false;  ///< Mode 0600. Otherwise it gets the mode of the file that it replaces.
    bool needsName = false;  ///< For a library that opens `draftPath` itself.
    bool durable = true;     ///< `commit` waits for the disk.
};

/// A file that gets its name only once it is whole, so that an error, a full disk or a signal leaves what was there
/// before. Through a link, it replaces the file behind it. A stream is written directly.
class DraftFile {
public:
    static Result<DraftFile> create(const std::filesystem::path& path, DraftOptions options = {});

    /// Stays open after `commit`. Unless it is a stream's, it can also be read.
    int descriptor() const { return m_file.get(); }
    /// Leads to the draft until `commit`.
    std::string draftPath() const;

    Status write(std::string_view bytes) const;
    Status commit();

private:
    DraftFile(std::filesystem::path path, bool durable) : m_path(std::move(path)), m_durable(durable) {}

    std::filesystem::path m_path;    ///< As the user gave it.
    std::filesystem::path m_target;  ///< Without links. Empty for a stream.
    bool m_durable;
    std::optional<TransientPath> m_name;
    OpenFile m_file;  ///< Last, so that it is closed before its name is removed.
};

Status saveFile(const std::filesystem::path& path, std::string_view content, DraftOptions options = {});

/// Whether this is a draft's name, which shows only where the file system has no nameless files.
bool isDraftName(const std::filesystem::path& path);

}  // namespace kt
