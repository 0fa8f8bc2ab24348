#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace kt::os {

enum class Encoding : std::uint8_t { Utf16Little, Utf16Big, Windows1252 };

/// Takes whole characters off the front of `text`, and appends them to `utf8`. False where it stops at a unit that
/// begins no character; otherwise at most an incomplete one is left.
bool moveAsUtf8(std::string_view& text, Encoding encoding, std::string& utf8);

/// Has the C library take this thread's text for UTF-8 while the result lives. Windows' C library cannot.
std::shared_ptr<void> useUtf8InThisThread();

}  // namespace kt::os
