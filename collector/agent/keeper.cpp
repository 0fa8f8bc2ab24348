#include <array>
#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>

#include "collector/agent/agent.h"
#include "collector/agent/input_receiver.h"
#include "collector/recorder/status_stream.h"
#include "collector/remote/link.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/posix/calls.h"
#include "model/base/os/posix/pseudo_terminal.h"

namespace kt::remote {
namespace {

/// The job writes to a pipe, so that it waits for a slow reader and gets SIGPIPE without one, as it would locally.
struct Stream {
    OpenFile pipe;
    SpoolWriter writer;
};
using Streams = std::array<Stream, 2>;

Result<os::Pipe> makeTerminal() {
    return os::openPseudoTerminal().map(
        [](os::TerminalEnds ends) { return os::Pipe{OpenFile(ends.reading), OpenFile(ends.writing)}; });
}

bool isFollowed(const RunFolder& run) {
    const OpenFile file(open(run.followers().c_str(), O_RDWR | O_CLOEXEC));
    return file && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

/// Waits a moment for the pipes with room behind them, and takes a chunk from each.
void relay(const RunFolder& run, Streams& streams) {
    std::array<pollfd, 2> watched{};
    for (std::size_t index = 0; index < streams.size(); ++index) {
        auto& [pipe, writer] = streams[index];
        if (access(writer.spool().closed().c_str(), F_OK) == 0) pipe = OpenFile();
        if (writer.isFull() && !isFollowed(run)) writer.dropOldest();
        watched[index] = {.fd = writer.isFull() ? -1 : pipe.get(), .events = POLLIN};
    }
    poll(watched.data(), watched.size(), 20);
    for (std::size_t index = 0; index < streams.size(); ++index) {
        const std::optional<std::string> bytes = os::readReady(watched[index].fd, chunkBytes);
        if (!bytes) continue;
        if (bytes->empty()) streams[index].pipe = OpenFile();
        streams[index].writer.append(*bytes);
    }
}

void takeRest(Streams& streams) {
    for (auto& [pipe, writer] : streams) {
        // A terminal gives a little at a time, and a daemon may write for ever.
        constexpr std::size_t mostBytes = std::size_t{1} << 20U;
        for (std::size_t taken = 0; taken < mostBytes;) {
            const std::string bytes = os::readReady(pipe.get(), chunkBytes).value_or("");
            if (bytes.empty()) break;
            writer.append(bytes);
            taken += bytes.size();
        }
    }
    if (const std::uint64_t lostBytes = streams[0].writer.lostBytes() + streams[1].writer.lostBytes(); lostBytes > 0)
        streams[1].writer.append(
            fmt::format("kerneltrail: {} bytes of the console are lost: the disk on {} did not take them\n", lostBytes,
                        os::hostName()));
}

/// A daemon that the job has left behind must not die of a broken pipe.
void discardUntilClosed(std::array<OpenFile, 2> pipes) {
    while (pipes[0] || pipes[1]) {
        std::array<pollfd, 2> watched{{{pipes[0].get(), POLLIN}, {pipes[1].get(), POLLIN}}};
        poll(watched.data(), watched.size(), -1);
        for (OpenFile& pipe : pipes)
            if (os::readReady(pipe.get(), chunkBytes) == "") pipe = OpenFile();
    }
}

}  // namespace

Status runKeeper(const RunFolder& run) {
    os::catchEndingSignals();
    os::catchOtherSignals();
    Result<os::Pipe> output = access(run.terminal().c_str(), F_OK) == 0 ? makeTerminal() : makePipe();
    Result<os::Pipe> errors = makePipe();
    if (!output || !errors) return fail(output ? errors.error() : output.error());
    std::vector<std::string> command = wordsIn(run.launcher());
    command.insert(command.end(), {os::ownProgram(), "agent", "--task", run.path});
    const Result<pid_t> job =
        os::startChild({.arguments = command, .output = output->writing.get(), .errors = errors->writing.get()});
    output->writing = OpenFile();
    errors->writing = OpenFile();

    constexpr int cannotRun = 127;
    std::optional<int> status;
    std::array<OpenFile, 2> pipes;
    {
        Streams streams{{{std::move(output->reading), SpoolWriter(run.console(standardOutput))},
                         {std::move(errors->reading), SpoolWriter(run.console(standardError))}}};
        if (!job) {
            const std::string message = fmt::format("on {}: {}", os::hostName(), job.error().message);
            streams[1].writer.append(fmt::format("kerneltrail: {}\n", message));
            if (openStatusFile(run, "launcher")) recorder::reportError(message);
        } else {
            if (const int early = os::takeSignal(); early != 0) kill(*job, early);
            for (status = os::pollChild(*job); !status; status = os::pollChild(*job)) relay(run, streams);
            takeRest(streams);
        }
        pipes = {std::move(streams[0].pipe), std::move(streams[1].pipe)};
    }
    settleInput(run);
    return publishFile(run.status(), std::to_string(status.value_or(cannotRun))).map([&] {
        discardUntilClosed(std::move(pipes));
    });
}

}  // namespace kt::remote
