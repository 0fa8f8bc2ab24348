// What Linux does in its own way. The rest is in posix/.

#include <array>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "model/base/os/paths.h"
#include "model/base/os/posix/calls.h"
#include "model/base/os/processes.h"

namespace kt::os {

bool makePipeEnds(std::array<int, 2>& ends) {
    return pipe2(ends.data(), O_CLOEXEC) == 0;
}

void redirect(int source, int target) {
    dup3(source, target, O_CLOEXEC);
}

std::filesystem::path presentPathOf(int descriptor) {
    std::error_code ignored;
    return std::filesystem::read_symlink(pathThrough(descriptor), ignored);
}

OpenFile openNameless(const std::filesystem::path& folder, bool isPrivate) {
    return OpenFile(::open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, isPrivate ? 0600 : 0666));
}

std::string pathThrough(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

bool giveName(int descriptor, const std::filesystem::path& path) {
    return linkat(AT_FDCWD, pathThrough(descriptor).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

timespec changeTimeIn(const struct stat& state) {
    return state.st_mtim;
}

void forEachEntry(int folder, void (*visit)(int folder, const char* name)) {
    alignas(dirent64) std::array<char, 4096> entries{};
    for (ssize_t size = 0; (size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
            visit(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
}

std::filesystem::path ownProgram() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::vector<std::filesystem::path> loadedLibraries() {
    std::vector<std::filesystem::path> libraries;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* list) {
            static_cast<std::vector<std::filesystem::path>*>(list)->emplace_back(library->dlpi_name);
            return 0;
        },
        &libraries);
    return libraries;
}

void lowerThreadPriority() {
    // Only on Linux is niceness a property of the thread.
    constexpr int niceness = 6;
    thread_local bool lowered = false;
    if (!std::exchange(lowered, true)) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + niceness);
}

void signalWhenParentEnds(int signal) {
    prctl(PR_SET_PDEATHSIG, signal);
}

}  // namespace kt::os
