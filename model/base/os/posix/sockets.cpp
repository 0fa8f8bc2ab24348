#include "model/base/os/sockets.h"

#include <array>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "model/base/os/posix/calls.h"

namespace kt::os {
namespace {

#ifdef SOCK_CLOEXEC
constexpr int privateSocket = SOCK_CLOEXEC, privateAttachment = MSG_CMSG_CLOEXEC;
#else
constexpr int privateSocket = 0, privateAttachment = 0;
#endif

Socket withheldFromChildren(int socket) {
    if (privateSocket == 0) fcntl(socket, F_SETFD, FD_CLOEXEC);
    return Socket(socket);
}

}  // namespace

void closeSocket(int socket) {
    close(socket);
}

std::optional<std::pair<Socket, Socket>> connectedSockets() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | privateSocket, 0, ends.data()) != 0) return std::nullopt;
    return std::pair(withheldFromChildren(ends[0]), withheldFromChildren(ends[1]));
}

Socket inputSocket() {
    struct stat state{};
    if (fstat(STDIN_FILENO, &state) != 0 || !S_ISSOCK(state.st_mode)) return {};
    return Socket(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
}

bool sendAll(int socket, const void* bytes, std::size_t size) {
    for (const char* at = static_cast<const char*>(bytes); size > 0;) {
        const ssize_t sent = retried([&] { return send(socket, at, size, MSG_NOSIGNAL); });
        if (sent < 0) return false;
        at += sent;
        size -= sent;
    }
    return true;
}

std::optional<std::size_t> receiveSome(int socket, void* bytes, std::size_t size, int timeoutMs) {
    while (true) {
        const ssize_t got = recv(socket, bytes, size, MSG_DONTWAIT);
        if (got > 0) return got;
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) return std::nullopt;
        pollfd waiting{.fd = socket, .events = POLLIN};
        if (poll(&waiting, 1, timeoutMs) <= 0) return 0;
    }
}

void hangUp(int socket) {
    shutdown(socket, SHUT_RDWR);
}

std::optional<Socket> receiveSocket(int control) {
    char mark = 0;
    iovec data{&mark, 1};
    alignas(cmsghdr) std::array<char, 64> space{};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = space.data(), .msg_controllen = space.size()};
    if (retried([&] { return recvmsg(control, &message, privateAttachment); }) <= 0) return std::nullopt;
    const cmsghdr* attachment = CMSG_FIRSTHDR(&message);
    if (attachment == nullptr || attachment->cmsg_type != SCM_RIGHTS) return Socket();
    int socket = -1;
    std::memcpy(&socket, CMSG_DATA(attachment), sizeof socket);
    return withheldFromChildren(socket);
}

Activity awaitActivity(int control, std::span<const int> watched, int timeoutMs) {
    std::vector<pollfd> states{{control, POLLIN}};
    for (const int socket : watched) states.push_back({socket, POLLHUP});
    poll(states.data(), static_cast<nfds_t>(states.size()), timeoutMs);
    Activity activity{.controlIsReady = states.front().revents != 0};
    for (const pollfd& state : std::span(states).subspan(1)) activity.hungUp.push_back(state.revents != 0);
    return activity;
}

}  // namespace kt::os
