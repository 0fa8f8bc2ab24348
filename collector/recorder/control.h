#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "model/base/result.h"

namespace kt::recorder {

/// A socket name for this recorder that `sendCommand` can find, and that nobody can take first.
std::string newSocketName();

/// Whether this user's recorder with that process id takes commands yet.
bool isListening(std::uint32_t recorderPid);

/// Takes commands in the place of a recorder that runs on another machine.
class ControlListener {
public:
    static std::unique_ptr<ControlListener> open();
    virtual ~ControlListener() = default;

    /// None unless one is waiting.
    virtual std::optional<std::string> takeCommand() = 0;
    /// Answers the earliest command that has no answer yet.
    virtual void answer(std::string_view reply) = 0;
};

/// The addresses of this user's recorders, by their process ids.
std::map<std::uint32_t, std::string> runningRecorders();
/// Leaves the cause of a failure in `errno`.
std::optional<std::string> askRecorder(const std::string& address, std::string_view command, int timeoutSeconds);

/// The first byte of a reply; text for the user follows.
inline constexpr char replyDone = '+';
inline constexpr char replyRefused = '-';

/// Sends "start", "stop" or "snapshot" to this user's recorder with that process id, or to the only one there is.
Result<std::string> sendCommand(std::string_view command, std::optional<std::uint32_t> recorderPid);

}  // namespace kt::recorder
