#pragma once

// A job's standard input. A file is stored on the other machine before the job starts, so that it outlasts the
// connection and can be read twice. Anything else is streamed, and a drop cuts it.

#include <optional>
#include <string>

#include "collector/remote/link.h"

namespace kt::remote {

class InputSender {
public:
    /// Sends our standard input if it is a file, and otherwise readies it for `step`.
    Status begin(const Link& link);
    /// Streams what is ready, once the agent has taken the last.
    Status step(const Link& link);
    void noteTaken();
    /// Leaves a file where the job left its copy, for whoever reads on. Takes `InputReceiver::position`.
    void finish(const std::string& position) const;

    /// Whether the job would lose input if the connection ended now.
    bool isOpen() const { return m_state != State::Done; }

private:
    enum class State : std::uint8_t { Ready, Sent, EndSent, Done };

    State m_state = State::Done;
    std::optional<std::uint64_t> m_fileStart;
};

}  // namespace kt::remote
