#include <array>
#include <atomic>
#include <climits>
#include <csignal>
#include <string_view>

#include <fcntl.h>
#include <unistd.h>

#include "model/base/os/paths.h"
#include "model/base/os/posix/calls.h"

namespace kt::os {
namespace {

/// A signal's handler can take no lock and must not meet freed memory, so the paths lie in a fixed table.
struct Slot {
    std::atomic<bool> taken;
    std::atomic<pid_t> owner;  ///< Set once `path` is whole. A forked child must leave its parent's files alone.
    std::array<char, PATH_MAX> path;
};
std::array<Slot, 64> slots;

void removeInHandler(int parent, const char* path) {
    if (const std::string_view name = path; name == "." || name == ".." || unlinkat(parent, path, 0) == 0) return;
    const OpenFile folder(openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (folder) forEachEntry(folder.get(), removeInHandler);
    unlinkat(parent, path, AT_REMOVEDIR);
}

void removeAllAndDie(int signal) {
    for (const Slot& slot : slots)
        if (slot.owner == getpid()) removeInHandler(AT_FDCWD, slot.path.data());
    std::signal(signal, SIG_DFL);
    raise(signal);
}

/// Whoever catches or ignores a signal lives on, and reaches the destructor.
void catchFatalSignals() {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2}) {
        struct sigaction action{};
        if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL)
            std::signal(signal, removeAllAndDie);
    }
}

}  // namespace

std::optional<std::size_t> removeAtDeath(const std::filesystem::path& path) {
    catchFatalSignals();
    for (std::size_t index = 0; index < slots.size() && path.native().size() < PATH_MAX; ++index) {
        Slot& slot = slots[index];
        if (slot.taken.exchange(true)) continue;
        slot.path[path.native().copy(slot.path.data(), slot.path.size())] = '\0';
        slot.owner = getpid();
        return index;
    }
    return std::nullopt;
}

void keepAtDeath(std::size_t ticket) {
    slots[ticket].owner = 0;
    slots[ticket].taken = false;
}

}  // namespace kt::os
