#pragma once

// The conversation between `kerneltrail` here and its agent on another machine, over one ssh connection.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/base/result.h"

namespace kt::remote {

/// The agent's first line. Whatever a login script prints before it is skipped. Its number changes with the messages.
inline constexpr std::string_view agentGreeting = "kerneltrail-agent 5";
inline constexpr std::size_t chunkBytes = std::size_t{256} << 10;

/// The streams of the console, in messages and as folders.
inline constexpr const char* standardOutput = "stdout";
inline constexpr const char* standardError = "stderr";

/// The comments list the fields.
enum class Kind : std::uint8_t {
    // To the agent.
    Prepare,     ///< The folder for copies, or none for the run's own; "force" if copies may replace newer files.
    Copy,        ///< Relative path, permissions, time of the last change. `Data` follows.
    Folder,      ///< Relative path, permissions.
    Symlink,     ///< Relative path, what the link says, time of the last change.
    StoreInput,  ///< Bytes that go on the end of the job's input. Without any such message, `Input` streams it.
    Start,       ///< Launcher, kerneltrail's arguments, the session file, `OutputNames` as shell words.
    Terminal,    ///< The job is to write to a terminal, as it would at the near end.
    Attach,      ///< A run's id; empty to list them.
    Input,       ///< Bytes, or none at the end. The next waits for `InputTaken`, so that neither side blocks the other.
    Request,     ///< A command of `control`, which gets an `Answer`; or a signal's name.
    Close,       ///< A stream of the console that nobody reads any more.
    Named,       ///< A trace's name there, and the one that it got here.
    Received,    ///< All has arrived, so the run may be removed.
    // From the agent.
    Started,     ///< The run's id, the folder of its traces.
    Output,      ///< Bytes.
    Errors,      ///< Bytes.
    InputTaken,  ///< Also answers the end.
    Answer,      ///< The recorder's reply.
    /// Name; "new" if it starts afresh; the stem for a free name, unless the user chose this one; the name that an
    /// earlier follower gave it. `Data` follows.
    Trace,
    Log,      ///< Name, "new" if it starts afresh. `Data` follows.
    Exit,     ///< Exit status, how far the job has read its stored input.
    Failure,  ///< Message.
    Status,   ///< A task, and bytes that go on the end of its status stream.
    // Both ways.
    Data,       ///< Bytes that go on the end of the file last named.
    Delivered,  ///< A stream, and a segment of it that has been sent. It comes back once written, and is then freed.
};

/// What a job's files are to be called. The names have no folder, and are empty where there is no such file.
struct OutputNames {
    std::string host;  ///< As the user calls it, for messages.
    std::string trace;
    std::string stem;  ///< In place of `trace`: each task adds its rank, if it has one.
    std::string log;

    std::vector<std::string> words() const { return {host, trace, stem, log}; }
    static OutputNames from(std::vector<std::string> words) {
        words.resize(4);
        return {words[0], words[1], words[2], words[3]};
    }
};

struct Message {
    Kind kind = Kind::Data;
    std::vector<std::string> fields;

    /// Empty where there is no such field.
    const std::string& field(std::size_t index) const;
};

/// Messages over two descriptors that the caller keeps open.
class Link {
public:
    Link(int input, int output) : m_input(input), m_output(output) {}

    int input() const { return m_input; }
    Status send(const Message& message) const;
    Status sendBytes(std::string_view bytes) const;

    /// Takes in what arrives within the time. Fails once the other side has gone.
    Status wait(int timeoutMs);
    /// The next whole message, or line, of what has arrived.
    std::optional<Message> takeMessage();
    std::optional<std::string> takeLine();

private:
    int m_input;
    int m_output;
    std::string m_arrived;
};

/// The whole number in a field or a small file, if it has one.
std::optional<int> numberIn(std::string_view text);

}  // namespace kt::remote
