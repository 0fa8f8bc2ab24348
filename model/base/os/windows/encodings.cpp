#include "model/base/os/encodings.h"

#include <algorithm>

#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

bool moveWestern(std::string_view& text, std::string& utf8) {
    // Windows would pass these five through, though its code page has no letters there.
    const std::size_t size = std::min(text.find_first_of("\x81\x8d\x8f\x90\x9d"), text.size());
    std::wstring units(size, 0);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
    MultiByteToWideChar(1252, 0, text.data(), static_cast<int>(size), units.data(), static_cast<int>(size));
    utf8 += narrow(units);
    text.remove_prefix(size);
    return text.empty();
}

}  // namespace

bool moveAsUtf8(std::string_view& text, Encoding encoding, std::string& utf8) {
    if (encoding == Encoding::Windows1252) return moveWestern(text, utf8);
    const std::size_t high = encoding == Encoding::Utf16Big ? 0 : 1;
    const auto unitAt = [&](std::size_t at) {
        return static_cast<wchar_t>((static_cast<BYTE>(text[at + high]) << 8U) |
                                    static_cast<BYTE>(text[at + 1 - high]));
    };
    std::wstring units;
    bool legal = true;
    while (legal && text.size() >= 2) {
        const bool isPair = IS_HIGH_SURROGATE(unitAt(0));
        if (isPair && text.size() < 4) break;
        legal = isPair ? IS_LOW_SURROGATE(unitAt(2)) : !IS_LOW_SURROGATE(unitAt(0));
        for (int left = isPair ? 2 : 1; legal && left > 0; --left, text.remove_prefix(2)) units += unitAt(0);
    }
    utf8 += narrow(units);
    return legal;
}

std::shared_ptr<void> useUtf8InThisThread() {
    return nullptr;
}

}  // namespace kt::os
