#include "model/base/os/descriptors.h"

#include <algorithm>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "model/base/os/posix/calls.h"

namespace kt::os {

OpenFile open(const std::filesystem::path& path, Open how) {
    const int flags = how == Open::Read     ? O_RDONLY
                      : how == Open::Update ? O_RDWR
                      : how == Open::Append ? O_WRONLY | O_APPEND
                                            : O_RDWR | O_CREAT | O_EXCL;
    return OpenFile(::open(path.c_str(), flags | O_CLOEXEC, how == Open::NewPrivate ? 0600 : 0666));
}

std::optional<Pipe> openPipe() {
    std::array<int, 2> ends{};
    if (!makePipeEnds(ends)) return std::nullopt;
    return Pipe{OpenFile(ends[0]), OpenFile(ends[1])};
}

std::optional<std::string> readReady(int descriptor, std::size_t limitBytes, int timeoutMs) {
    pollfd ready{.fd = descriptor, .events = POLLIN};
    if (poll(&ready, 1, timeoutMs) <= 0) return std::nullopt;
    std::string bytes(limitBytes, '\0');
    const ssize_t size = read(descriptor, bytes.data(), bytes.size());
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return std::nullopt;
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    return bytes;
}

std::optional<std::size_t> readAt(int descriptor, std::span<char> bytes, std::uint64_t offset) {
    const ssize_t size =
        retried([&] { return pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    return size < 0 ? std::nullopt : std::optional<std::size_t>(size);
}

bool writeAll(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            takesBytes(descriptor, -1);  // Whoever shares the descriptor may have made it non-blocking.
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool takesBytes(int descriptor, int timeoutMs) {
    pollfd state{.fd = descriptor, .events = POLLOUT};
    return retried([&] { return poll(&state, 1, timeoutMs); }) == 1 && state.revents == POLLOUT;
}

bool hasLostReader(int descriptor) {
    pollfd state{.fd = descriptor, .events = POLLOUT};
    return poll(&state, 1, 0) == 1 && (state.revents & (POLLERR | POLLHUP)) != 0;
}

bool isTerminal(int descriptor) {
    return isatty(descriptor) != 0;
}

bool mayReadNow(int descriptor) {
    const pid_t foreground = tcgetpgrp(descriptor);
    return foreground <= 0 || foreground == getpgrp();
}

std::optional<std::uint64_t> positionIn(int descriptor) {
    struct stat state{};
    const off_t offset = lseek(descriptor, 0, SEEK_CUR);
    if (offset < 0 || fstat(descriptor, &state) != 0 || !S_ISREG(state.st_mode)) return std::nullopt;
    return offset;
}

std::uint64_t sizeOf(int descriptor) {
    struct stat facts{};
    return fstat(descriptor, &facts) == 0 ? facts.st_size : 0;
}

void seekTo(int descriptor, std::uint64_t offset) {
    lseek(descriptor, static_cast<off_t>(offset), SEEK_SET);
}

void makeEmpty(int descriptor) {
    if (ftruncate(descriptor, 0) == 0) seekTo(descriptor, 0);
}

bool settle(int descriptor, bool durable) {
    // EINVAL is from a file system that has nothing to wait for.
    if (durable && fsync(descriptor) != 0 && errno != EINVAL) return false;
    // NFS may tell of a full disk only when a descriptor is closed.
    return close(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)) == 0;
}

bool isLockedByAnother(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool isAt(int descriptor, const std::filesystem::path& path) {
    struct stat ours{};
    struct stat named{};
    return fstat(descriptor, &ours) == 0 && stat(path.c_str(), &named) == 0 && ours.st_dev == named.st_dev &&
           ours.st_ino == named.st_ino;
}

int numberForChild(int descriptor) {
    return descriptor;
}

void keepAcrossExec(int descriptor) {
    fcntl(descriptor, F_SETFD, 0);
}

std::optional<int> adoptForWriting(int number) {
    const int flags = fcntl(number, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) return std::nullopt;
    fcntl(number, F_SETFD, FD_CLOEXEC);
    return number;
}

}  // namespace kt::os
