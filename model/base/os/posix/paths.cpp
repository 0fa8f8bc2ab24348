#include "model/base/os/paths.h"

#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "model/base/os/descriptors.h"
#include "model/base/os/posix/calls.h"

namespace kt::os {

namespace fs = std::filesystem;

bool isStream(const fs::path& path) {
    std::error_code unknown;
    return fs::is_fifo(path, unknown) || fs::is_character_file(path, unknown) || path == "/dev/stdout" ||
           path == "/dev/stderr" || path.parent_path() == "/dev/fd";
}

bool mayWrite(const fs::path& path) {
    return access(path.c_str(), W_OK) == 0;
}

bool namesAnotherMachine(std::string_view /*path*/) {
    return false;
}

void trustMachineOf(std::string_view /*path*/) {}

fs::path fullPath(const fs::path& path) {
    std::error_code ignored;
    return fs::absolute(path, ignored);
}

fs::path normalPath(const fs::path& path) {
    return fullPath(path).lexically_normal();
}

fs::path realPath(const fs::path& path, std::error_code& error) {
    return fs::weakly_canonical(fullPath(path), error);
}

std::string portableText(const fs::path& path) {
    return path.string();
}

std::string plainFileName(std::string_view name) {
    return std::string(name);
}

std::vector<std::string> pathsMatching(const std::string& root, const std::string& pattern) {
    if (root.empty()) return {};
    std::string escaped;
    for (const char c : root) {
        if (std::string_view("*?[]{}\\").find(c) != std::string_view::npos) escaped += '\\';
        escaped += c;
    }
    if (!escaped.ends_with('/')) escaped += '/';
    glob_t matches{};
    std::vector<std::string> paths;
    if (glob((escaped + pattern).c_str(), GLOB_BRACE, nullptr, &matches) == 0)
        paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    globfree(&matches);
    return paths;
}

std::vector<std::string> pathsMeantBy(const std::string& word) {
    return {word};
}

std::optional<std::int64_t> changeTimeNs(const fs::path& path, bool followsLink) {
    struct stat state{};
    if (fstatat(AT_FDCWD, path.c_str(), &state, followsLink ? 0 : AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
    const timespec changed = changeTimeIn(state);
    return (changed.tv_sec * 1'000'000'000) + changed.tv_nsec;
}

fs::perms permissionsOf(const fs::path& path) {
    std::error_code ignored;
    return fs::status(path, ignored).permissions() & fs::perms::all;
}

bool makePrivateFolder(const fs::path& path) {
    return mkdir(path.c_str(), 0700) == 0;
}

OpenFile lockFolder(const fs::path& folder) {
    OpenFile opened = open(folder, Open::Read);
    return opened && !isLockedByAnother(opened.get()) ? std::move(opened) : OpenFile();
}

void passOnRights(const fs::path& earlier, int descriptor, bool withPermissions) {
    struct stat old{};
    if (stat(earlier.c_str(), &old) != 0) return;
    // Only root may keep the owner, and only a member the group.
    [[maybe_unused]] const bool kept =
        fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, geteuid(), old.st_gid) == 0;
    if (withPermissions) fchmod(descriptor, old.st_mode & ACCESSPERMS);
}

bool moveOver(const fs::path& from, const fs::path& to) {
    return std::rename(from.c_str(), to.c_str()) == 0;
}

void surviveSizeLimit() {
    // Unlike SIG_IGN, no child inherits a handler.
    struct sigaction action{};
    if (sigaction(SIGXFSZ, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) std::signal(SIGXFSZ, [](int) {});
}

}  // namespace kt::os
