#pragma once

// What posix/ asks of linux.cpp or macos.cpp, and what only code for those two systems may use.

#include <array>
#include <cerrno>
#include <string_view>

#include <sys/stat.h>

namespace kt::os {

/// Repeats a call that a signal has interrupted.
template <class Call>
auto retried(const Call& call) {
    auto result = call();
    while (result == -1 && errno == EINTR) result = call();
    return result;
}

/// No child inherits them.
bool makePipeEnds(std::array<int, 2>& ends);

timespec changeTimeIn(const struct stat& state);
/// The number of a signal that `nameOfSignal` has named; 0 for any other text.
int signalNamed(std::string_view name);

// These may be called in a signal's handler, or between `fork` and `exec`.
void keepAcrossExec(int descriptor);
void signalWhenParentEnds(int signal);
/// Calls `visit` with each name in an open folder.
void forEachEntry(int folder, void (*visit)(int folder, const char* name));

}  // namespace kt::os
