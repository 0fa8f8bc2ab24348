#include "model/base/files.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>

#include <fmt/format.h>

#include "model/base/draft_file.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"

namespace kt {

namespace fs = std::filesystem;

Result<os::Pipe> makePipe() {
    std::optional<os::Pipe> pipe = os::openPipe();
    if (!pipe) return failWithErrno("cannot make a pipe");
    return std::move(*pipe);
}

Status publishFile(const fs::path& path, std::string_view content) {
    return saveFile(path, content, {.isPrivate = true, .durable = false});
}

std::optional<std::string> readWholeFile(const fs::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) return std::nullopt;
    std::ostringstream content;
    content << file.rdbuf();
    return std::move(content).str();
}

Result<fs::path> makeUniqueFolder(const fs::path& prefix) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (std::random_device random;;) {
        fs::path path = prefix;
        for (int count = 0; count < 6; ++count) path += letters[random() % letters.size()];
        if (os::makePrivateFolder(path)) return path;
        if (errno != EEXIST) return failWithErrno("cannot make a folder in " + prefix.parent_path().string());
    }
}

Result<TemporaryFolder> TemporaryFolder::create() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    if (error)
        return fail(fmt::format("there is no folder for temporary files ({}); set {}", error.message(),
                                os::temporaryFolderVariable));
    return makeUniqueFolder(os::fullPath(parent) / ".kerneltrail-").map([](const fs::path& path) {
        return TemporaryFolder(path);
    });
}

tl::unexpected<Error> failWithErrno(std::string_view what) {
    return fail(fmt::format("{}: {}", what, std::generic_category().message(errno)));
}

}  // namespace kt
