#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "collector/wire/open_file.h"
#include "model/base/result.h"

namespace kt {

struct Pipe {
    OpenFile reading;
    OpenFile writing;
};

Result<Pipe> makePipe();
/// Reads what a descriptor has at once: nothing if it would block, and no bytes at its end.
std::optional<std::string> readReady(int descriptor, std::size_t limitBytes, int timeoutMs = 0);

/// Opens a file for writing from its start. One that exists is an error, unless it is to be replaced.
Result<OpenFile> createFile(const std::filesystem::path& path, bool replace);
/// Says before long work whether `createFile` would fail after it. An empty path passes.
Status checkWritable(const std::filesystem::path& path, bool replace);
Status writeWholeFile(const std::filesystem::path& path, std::string_view content);
/// The same in one step, for a file that others are waiting for.
Status publishFile(const std::filesystem::path& path, std::string_view content);
std::optional<std::string> readWholeFile(const std::filesystem::path& path);

/// A new folder that only this user can enter, named `prefix` and six random characters.
Result<std::filesystem::path> makeUniqueFolder(const std::filesystem::path& prefix);

/// Removes a folder with all that it holds, or a file, at the end of a scope.
class FolderRemover {
public:
    explicit FolderRemover(std::filesystem::path folder) : m_folder(std::move(folder)) {}
    FolderRemover(const FolderRemover&) = delete;
    FolderRemover& operator=(const FolderRemover&) = delete;
    ~FolderRemover();

private:
    std::filesystem::path m_folder;
};

/// "`what`: " and the text of `errno`.
tl::unexpected<Error> failWithErrno(std::string_view what);

}  // namespace kt
