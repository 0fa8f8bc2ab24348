// What macOS does in its own way. The rest is in posix/.

#include <array>
#include <climits>

#include <dirent.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <pthread/qos.h>
#include <unistd.h>

#include "model/base/os/paths.h"
#include "model/base/os/posix/calls.h"
#include "model/base/os/processes.h"

namespace kt::os {

bool makePipeEnds(std::array<int, 2>& ends) {
    if (pipe(ends.data()) != 0) return false;
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    return true;
}

void redirect(int source, int target) {
    if (dup2(source, target) >= 0) fcntl(target, F_SETFD, FD_CLOEXEC);
}

std::filesystem::path presentPathOf(int descriptor) {
    std::array<char, PATH_MAX> path{};
    return fcntl(descriptor, F_GETPATH, path.data()) == 0 ? path.data() : "";
}

OpenFile openNameless(const std::filesystem::path& /*folder*/, bool /*isPrivate*/) {
    return {};
}

std::string pathThrough(int descriptor) {
    return "/dev/fd/" + std::to_string(descriptor);
}

bool giveName(int /*descriptor*/, const std::filesystem::path& /*path*/) {
    errno = ENOTSUP;
    return false;
}

timespec changeTimeIn(const struct stat& state) {
    return state.st_mtimespec;
}

/// macOS has no way to do this without allocating, which a process that is about to die may risk.
void forEachEntry(int folder, void (*visit)(int folder, const char* name)) {
    DIR* entries = fdopendir(dup(folder));
    if (entries == nullptr) return;
    while (const dirent* entry = readdir(entries)) visit(folder, entry->d_name);
    closedir(entries);
}

std::filesystem::path ownProgram() {
    std::array<char, PATH_MAX> path{};
    auto size = static_cast<std::uint32_t>(path.size());
    _NSGetExecutablePath(path.data(), &size);
    return std::filesystem::canonical(path.data());
}

std::vector<std::filesystem::path> loadedLibraries() {
    return {};
}

void lowerThreadPriority() {
    pthread_set_qos_class_self_np(QOS_CLASS_USER_INITIATED, QOS_MIN_RELATIVE_PRIORITY);
}

/// There is no such request. Our children end when they find their sockets closed.
void signalWhenParentEnds(int /*signal*/) {}

}  // namespace kt::os
