#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/result.h"

namespace kt::recorder {

/// A socket name for this recorder that `sendCommand` can find, and that nobody can take first.
std::string newSocketName();

/// Whether this user's recorder with that process id takes commands yet.
bool isListening(std::uint32_t recorderPid);

/// The first byte of a reply; text for the user follows.
inline constexpr char replyDone = '+';
inline constexpr char replyRefused = '-';

/// Sends "start", "stop" or "snapshot" to this user's recorder with that process id, or to the only one there is.
Result<std::string> sendCommand(std::string_view command, std::optional<std::uint32_t> recorderPid);

}  // namespace kt::recorder
