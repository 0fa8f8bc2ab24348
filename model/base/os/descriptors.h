#pragma once

// Open files and pipes. A call that fails leaves its cause in `errno`, and no child inherits what is opened here.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/base/open_file.h"

namespace kt::os {

inline constexpr int standardInput = 0;
inline constexpr int standardOutput = 1;
inline constexpr int standardError = 2;

enum class Open : std::uint8_t {
    Read,
    Update,      ///< For reading and writing.
    Append,      ///< Also for a pipe or a device.
    New,         ///< As `Update`, where there is no such file yet.
    NewPrivate,  ///< The same, and no other user can read it.
};
/// An open file can still be renamed or removed.
OpenFile open(const std::filesystem::path& path, Open how);

struct Pipe {
    OpenFile reading;
    OpenFile writing;
};
std::optional<Pipe> openPipe();

/// What there is at once, or within the time: nothing if it would block, and no bytes at the end. -1 waits for ever.
std::optional<std::string> readReady(int descriptor, std::size_t limitBytes, int timeoutMs = 0);
/// Gives the number of bytes, and leaves the position alone. Any number of threads may call it.
std::optional<std::size_t> readAt(int descriptor, std::span<char> bytes, std::uint64_t offset);
bool writeAll(int descriptor, std::string_view bytes);
/// Whether a short write would neither block nor raise a signal.
bool takesBytes(int descriptor, int timeoutMs);
/// After a write has failed: whether nobody reads the other end any more.
bool hasLostReader(int descriptor);

bool isTerminal(int descriptor);
/// False for a terminal that is another program's at the moment. Reading it would stop us.
bool mayReadNow(int descriptor);
/// None for all but a regular file.
std::optional<std::uint64_t> positionIn(int descriptor);
std::uint64_t sizeOf(int descriptor);
void seekTo(int descriptor, std::uint64_t offset);
void makeEmpty(int descriptor);
/// Tells of writes that have failed since they returned. With `durable`, it first waits for the disk.
bool settle(int descriptor, bool durable);

/// Locks the file until it is closed, and says whether another holds that lock. It keeps nobody from reading.
bool isLockedByAnother(int descriptor);
/// Whether `path` leads to this very file.
bool isAt(int descriptor, const std::filesystem::path& path);
/// Where the file is now; empty where that is not known.
std::filesystem::path presentPathOf(int descriptor);
/// Makes the number `target` stand for the file of `source`.
void redirect(int source, int target);

/// Lets the next child inherit the descriptor, and gives the number by which it knows it. Windows hands it to every
/// child from now on; elsewhere, the child must call `keepAcrossExec`.
int numberForChild(int descriptor);
/// The descriptor behind such a number, which our own children do not get; none unless it can be written.
std::optional<int> adoptForWriting(int number);

}  // namespace kt::os
