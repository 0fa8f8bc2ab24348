#include "model/import/text/table/text_encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <fmt/format.h>
#include <re2/re2.h>
#include <simdjson.h>

#include "model/base/os/encodings.h"
#include "model/import/common/byte_source.h"

namespace kt::tabular {
namespace {

/// Takes all off `text` but an incomplete character at its end.
std::string takeAsUtf8(std::string& text, os::Encoding encoding) {
    const std::size_t unitBytes = encoding == os::Encoding::Windows1252 ? 1 : 2;
    std::string result;
    std::string_view rest = text;
    for (; !os::moveAsUtf8(rest, encoding, result); rest.remove_prefix(unitBytes)) {
        // One sign for all such bytes would make different names equal.
        for (const char byte : rest.substr(0, unitBytes))
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.erase(0, text.size() - rest.size());
    return result;
}

class Utf16Input final : public Input {
public:
    Utf16Input(ByteSource& source, os::Encoding encoding) : m_source(source), m_encoding(encoding) {}

    double fraction() const override { return m_source.fraction(); }
    Damage damage() const override { return {}; }
    std::uint64_t storedBytesRead() const override { return 0; }

private:
    std::size_t produce(std::span<char> buffer) override {
        for (std::array<char, 1 << 14> chunk{}; m_decoded.empty();) {
            const std::size_t size = m_source.read(chunk);
            if (size == 0) break;
            m_decoded = takeAsUtf8(m_undecoded.append(chunk.data(), size), m_encoding);
        }
        const std::size_t size = m_decoded.copy(buffer.data(), buffer.size());
        m_decoded.erase(0, size);
        return size;
    }

    ByteSource& m_source;
    os::Encoding m_encoding;
    std::string m_undecoded;
    std::string m_decoded;
};

}  // namespace

std::unique_ptr<ByteSource> decodeUtf16(ByteSource& source) {
    static const RE2 little(R"(^(?:\xFF\xFE|(?:[^\x00]\x00){4}))", RE2::Latin1);
    static const RE2 big(R"(^(?:\xFE\xFF|(?:\x00[^\x00]){4}))", RE2::Latin1);
    const std::string_view head = source.peek(8);
    if (RE2::PartialMatch(head, little)) return std::make_unique<Utf16Input>(source, os::Encoding::Utf16Little);
    return RE2::PartialMatch(head, big) ? std::make_unique<Utf16Input>(source, os::Encoding::Utf16Big) : nullptr;
}

std::string decodeLine(std::string_view line) {
    std::string text(line);
    return simdjson::validate_utf8(text) ? text : takeAsUtf8(text, os::Encoding::Windows1252);
}

std::string withoutDebris(std::string_view line) {
    static const RE2 unseen(R"(\x1b\[[0-9;?]*[A-Za-z]?|[\x00\x{FEFF}])");
    static const RE2 noBreakSpace(R"(\x{A0})");
    std::string text(line);
    RE2::GlobalReplace(&text, unseen, "");
    RE2::GlobalReplace(&text, noBreakSpace, " ");
    return text;
}

bool isPlainAscii(std::string_view text) {
    using Bytes = signed char __attribute__((vector_size(16)));
    Bytes odd{};
    for (Bytes bytes; text.size() >= sizeof bytes; text.remove_prefix(sizeof bytes)) {
        std::memcpy(&bytes, text.data(), sizeof bytes);
        odd |= (bytes <= 0) | (bytes == '\x1b');
    }
    return std::bit_cast<std::array<std::uint64_t, 2>>(odd) == std::array<std::uint64_t, 2>{} &&
           std::ranges::none_of(text, [](char c) { return static_cast<signed char>(c) <= 0 || c == '\x1b'; });
}

}  // namespace kt::tabular
