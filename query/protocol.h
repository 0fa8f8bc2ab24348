#pragma once

// How a process that holds traces talks to Python. Both ends are of one release, so nothing here is stable.
//
// A client passes one end of a new stream socket over the control socket, and writes one request to it. Closing that
// socket cancels the request. All that follows are *pieces*: a 64-bit size and so many bytes.
//
// - A request is one piece of words, each ended by a zero byte.
// - A reply is one piece: `done` and its text, or `refused` and the cause.
// - After the reply to "read" come batches. Each is its number of rows, and then for each column its number of nulls
//   and four pieces: validity, values, offsets and characters. A size of `repeated` stands for that piece of the batch
//   before. In place of a number of rows, 0 ends the table, and `failed` comes before a piece with the cause.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/os/sockets.h"

namespace kt::query::protocol {

inline constexpr char done = '+';
inline constexpr char refused = '-';
inline constexpr char more = '>';  ///< From the engine: a part of its answer.
inline constexpr std::int64_t repeated = -1;
inline constexpr std::int64_t failed = -1;
inline constexpr std::size_t piecesPerColumn = 4;

inline bool sendNumber(int socket, std::int64_t number) {
    return os::sendAll(socket, &number, sizeof number);
}

inline bool sendPiece(int socket, std::string_view bytes) {
    return sendNumber(socket, std::ssize(bytes)) && os::sendAll(socket, bytes.data(), bytes.size());
}

/// False where the other end has gone, or where `givesUp()`, which is asked often while nothing comes.
template <class GivesUp>
bool receiveBytes(int socket, void* bytes, std::size_t size, const GivesUp& givesUp) {
    constexpr int patienceMs = 50;
    for (char* at = static_cast<char*>(bytes); size > 0;) {
        const std::optional<std::size_t> got = os::receiveSome(socket, at, size, patienceMs);
        if (!got || (got == 0U && givesUp())) return false;
        at += *got;
        size -= *got;
    }
    return true;
}

template <class GivesUp>
std::optional<std::int64_t> receiveNumber(int socket, const GivesUp& givesUp) {
    std::int64_t number = 0;
    return receiveBytes(socket, &number, sizeof number, givesUp) ? std::optional(number) : std::nullopt;
}

template <class GivesUp>
std::optional<std::string> receivePiece(int socket, const GivesUp& givesUp) {
    const std::optional<std::int64_t> size = receiveNumber(socket, givesUp);
    if (!size || *size < 0) return std::nullopt;
    std::string bytes(static_cast<std::size_t>(*size), '\0');
    if (!receiveBytes(socket, bytes.data(), bytes.size(), givesUp)) return std::nullopt;
    return bytes;
}

}  // namespace kt::query::protocol
