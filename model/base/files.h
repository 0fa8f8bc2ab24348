#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/os/descriptors.h"
#include "model/base/result.h"
#include "model/base/transient_path.h"

namespace kt {

Result<os::Pipe> makePipe();

/// Writes a private file in one step, for another process that is waiting for it.
Status publishFile(const std::filesystem::path& path, std::string_view content);
std::optional<std::string> readWholeFile(const std::filesystem::path& path);

/// A new folder that only this user can enter, named `prefix` and six random characters.
Result<std::filesystem::path> makeUniqueFolder(const std::filesystem::path& prefix);

/// Such a folder where the system keeps temporary files. It is removed with all that it holds.
class TemporaryFolder {
public:
    static Result<TemporaryFolder> create();

    const std::filesystem::path& path() const { return m_path.path(); }
    std::string file(std::string_view name) const { return (path() / name).string(); }

private:
    explicit TemporaryFolder(std::filesystem::path path) : m_path(std::move(path)) {}

    TransientPath m_path;
};

/// "`what`: " and the text of `errno`.
tl::unexpected<Error> failWithErrno(std::string_view what);

}  // namespace kt
