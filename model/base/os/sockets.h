#pragma once

// Private connections between our own processes. The Python package's library has this part of the layer too.

#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace kt::os {

void closeSocket(int socket);

class Socket {
public:
    Socket() = default;
    explicit Socket(int number) : m_number(number) {}
    Socket(Socket&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Socket& operator=(Socket other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Socket() {
        if (m_number >= 0) closeSocket(m_number);
    }

    int get() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

private:
    int m_number = -1;
};

/// Two ends of a stream. Leaves the cause of a failure in `errno`.
std::optional<std::pair<Socket, Socket>> connectedSockets();
/// The one that we were given as standard input, if any.
Socket inputSocket();

bool sendAll(int socket, const void* bytes, std::size_t size);
/// The number of bytes that came within the time, which may be 0. None once the other end has gone.
std::optional<std::size_t> receiveSome(int socket, void* bytes, std::size_t size, int timeoutMs);
/// Ends the stream for both sides, and leaves the socket open.
void hangUp(int socket);

/// The next socket that Python's `_sockets.pass_on` has sent. None once the other end has gone.
std::optional<Socket> receiveSocket(int control);

struct Activity {
    bool controlIsReady = false;
    std::vector<bool> hungUp;  ///< For each watched socket.
};
/// Waits until `control` can be read or a watched socket has hung up. -1 stands for no socket, and for no time limit.
Activity awaitActivity(int control, std::span<const int> watched, int timeoutMs);

}  // namespace kt::os
