#include "collector/remote/link.h"

#include <charconv>

#include "model/base/byte_output.h"
#include "model/base/files.h"

namespace kt::remote {

// A message is a byte for its kind, a byte for its number of fields, and each field after its little-endian size.
constexpr std::size_t sizeBytes = 4;

const std::string& Message::field(std::size_t index) const {
    static const std::string none;
    return index < fields.size() ? fields[index] : none;
}

Status Link::send(const Message& message) const {
    std::string bytes{static_cast<char>(message.kind), static_cast<char>(message.fields.size())};
    for (const std::string& field : message.fields) {
        for (std::size_t index = 0; index < sizeBytes; ++index) bytes += static_cast<char>(field.size() >> (8 * index));
        bytes += field;
    }
    return sendBytes(bytes);
}

Status Link::sendBytes(std::string_view bytes) const {
    return writeToDescriptor(m_output, "the connection")(bytes);
}

Status Link::wait(int timeoutMs) {
    const std::optional<std::string> bytes = os::readReady(m_input, chunkBytes, timeoutMs);
    if (!bytes) return {};
    if (bytes->empty()) return fail("the connection was lost");
    m_arrived += *bytes;
    return {};
}

std::optional<Message> Link::takeMessage() {
    std::string_view rest = m_arrived;
    if (rest.size() < 2) return std::nullopt;
    Message message{.kind = static_cast<Kind>(rest[0])};
    message.fields.resize(static_cast<std::uint8_t>(rest[1]));
    rest.remove_prefix(2);
    for (std::string& field : message.fields) {
        if (rest.size() < sizeBytes) return std::nullopt;
        std::size_t size = 0;
        for (std::size_t index = 0; index < sizeBytes; ++index)
            size |= std::size_t{static_cast<std::uint8_t>(rest[index])} << (8 * index);
        if (rest.size() < sizeBytes + size) return std::nullopt;
        field = rest.substr(sizeBytes, size);
        rest.remove_prefix(sizeBytes + size);
    }
    m_arrived.erase(0, m_arrived.size() - rest.size());
    return message;
}

std::optional<std::string> Link::takeLine() {
    const std::size_t end = m_arrived.find('\n');
    if (end == std::string::npos) return std::nullopt;
    std::string line = m_arrived.substr(0, end);
    m_arrived.erase(0, end + 1);
    return line;
}

std::optional<int> numberIn(std::string_view text) {
    int number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
    return number;
}

}  // namespace kt::remote
