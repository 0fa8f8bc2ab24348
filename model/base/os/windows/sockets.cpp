#include "model/base/os/sockets.h"

#include <algorithm>
#include <cerrno>

#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

/// Python makes the same kind of pair, so both are TCP over the loopback interface.
Socket openSocket(WSAPROTOCOL_INFOW* shared = nullptr) {
    static WSADATA library;
    [[maybe_unused]] static const int started = WSAStartup(MAKEWORD(2, 2), &library);
    return Socket(static_cast<int>(
        WSASocketW(AF_INET, SOCK_STREAM, IPPROTO_TCP, shared, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT)));
}

void switchOn(const Socket& socket, int level, int option) {
    const BOOL on = TRUE;
    setsockopt(socket.get(), level, option, reinterpret_cast<const char*>(&on), sizeof on);
}

int socketPortion(std::size_t bytes) {
    return static_cast<int>(std::min<std::size_t>(bytes, std::size_t{1} << 20U));
}

sockaddr_in addressOf(const Socket& socket, decltype(&getsockname) ask) {
    sockaddr_in address{};
    int size = sizeof address;
    ask(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return address;
}

}  // namespace

void closeSocket(int socket) {
    closesocket(socket);
}

std::optional<std::pair<Socket, Socket>> connectedSockets() {
    const Socket listener = openSocket();
    Socket first = openSocket();
    sockaddr_in address{.sin_family = AF_INET};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const auto* place = reinterpret_cast<const sockaddr*>(&address);
    switchOn(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE);
    errno = ECONNREFUSED;
    if (bind(listener.get(), place, sizeof address) != 0 || listen(listener.get(), 1) != 0) return std::nullopt;
    address = addressOf(listener, getsockname);
    if (connect(first.get(), place, sizeof address) != 0) return std::nullopt;
    Socket second(static_cast<int>(accept(listener.get(), nullptr, nullptr)));
    // Another program may have connected first.
    const sockaddr_in ours = addressOf(first, getsockname), theirs = addressOf(second, getpeername);
    if (!second || ours.sin_port != theirs.sin_port || ours.sin_addr.s_addr != theirs.sin_addr.s_addr)
        return std::nullopt;
    SetHandleInformation(LongToHandle(second.get()), HANDLE_FLAG_INHERIT, 0);
    for (const Socket* end : {&first, &second}) switchOn(*end, IPPROTO_TCP, TCP_NODELAY);
    return std::pair(std::move(first), std::move(second));
}

Socket inputSocket() {
    openSocket();  // Starts the library.
                   // Windows would use an inherited socket as it is, but Wine knows only those that were shared.
    const int input = HandleToLong(GetStdHandle(STD_INPUT_HANDLE));
    WSAPROTOCOL_INFOW shared{};
    return WSADuplicateSocketW(input, GetCurrentProcessId(), &shared) == 0 ? openSocket(&shared) : Socket();
}

bool sendAll(int socket, const void* bytes, std::size_t size) {
    for (const char* at = static_cast<const char*>(bytes); size > 0;) {
        const int sent = send(socket, at, socketPortion(size), 0);
        if (sent < 0) return false;
        at += sent;
        size -= sent;
    }
    return true;
}

std::optional<std::size_t> receiveSome(int socket, void* bytes, std::size_t size, int timeoutMs) {
    WSAPOLLFD waiting{.fd = static_cast<SOCKET>(socket), .events = POLLRDNORM};
    if (WSAPoll(&waiting, 1, timeoutMs) == 0) return 0;
    const int got = recv(socket, static_cast<char*>(bytes), socketPortion(size), 0);
    return got > 0 ? std::optional<std::size_t>(got) : std::nullopt;
}

void hangUp(int socket) {
    shutdown(socket, SD_SEND);  // Refusing input too would reset the connection, with what is still on its way.
}

std::optional<Socket> receiveSocket(int control) {
    WSAPROTOCOL_INFOW shared{};
    for (std::size_t size = 0; size < sizeof shared;) {
        const auto got = receiveSome(control, reinterpret_cast<char*>(&shared) + size, sizeof shared - size, -1);
        if (!got) return std::nullopt;
        size += *got;
    }
    Socket socket = openSocket(&shared);
    switchOn(socket, IPPROTO_TCP, TCP_NODELAY);
    return socket;
}

Activity awaitActivity(int control, std::span<const int> watched, int timeoutMs) {
    std::vector<WSAPOLLFD> states{{static_cast<SOCKET>(control), POLLRDNORM}};
    for (const int socket : watched)
        if (socket >= 0) states.push_back({static_cast<SOCKET>(socket), 0});
    WSAPoll(states.data(), static_cast<ULONG>(states.size()), timeoutMs);
    auto state = states.begin();
    Activity activity{.controlIsReady = state->revents != 0};
    for (const int socket : watched) activity.hungUp.push_back(socket >= 0 && (++state)->revents != 0);
    return activity;
}

}  // namespace kt::os
