#include "collector/remote/follower.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "collector/recorder/control.h"
#include "collector/recorder/status_stream.h"
#include "model/base/byte_output.h"
#include "model/base/child_process.h"
#include "model/base/os/signals.h"
#include "model/base/shell_words.h"
#include "model/base/text.h"

namespace kt::remote {

namespace fs = std::filesystem;

Result<int> Follower::follow() {
    while (!m_exit) {
        const Status stepped = step();
        if (stepped) continue;
        if (m_run.empty()) return fail(fmt::format("{}: {}", m_options.host, stepped.error().message));
        recorder::reportStatus({{"event", "detached"}, {"host", m_options.host}, {"run", m_run}});
        const char* effect =
            m_options.input.isOpen()
                ? "The job runs on, but its standard input is cut: if the program reads it, it sees an early end"
            : m_options.ownsJob ? "The job is not affected"
                                : "The job runs on";
        return fail(
            fmt::format("{}: {}. {}. What has arrived opens. For all of it: kerneltrail fetch {} {} --into {} --force",
                        m_options.host, stepped.error().message, effect, quoteWord(m_options.host), printable(m_run),
                        quoteWord(m_options.files.folder.string())));
    }
    // The agent hangs up when it has tidied up.
    for (Status open = m_link.send({Kind::Received}); open && os::takeSignal() == 0;) open = step();
    if (const std::optional<int> status = numberIn(*m_exit)) return *status;
    return fail(fmt::format("the job on {} was killed from outside; what it had recorded has arrived", m_options.host));
}

Status Follower::step() {
    if (Status open = m_link.wait(50); !open) return open;
    while (const std::optional<Message> message = m_link.takeMessage()) {
        if (Status handled = handle(*message); !handled) return handled;
    }
    m_status.reportJobState();
    if (m_exit) return {};
    return passSignal()
        .and_then([this] { return m_run.empty() ? Status() : m_options.input.step(m_link); })
        .and_then([this] { return passRequests(); });
}

Status Follower::handle(const Message& message) {
    const std::string& first = message.field(0);
    switch (message.kind) {
    case Kind::Started:
        m_run = first;
        m_remoteFolder = message.field(1);
        m_control = recorder::ControlListener::open();
        return {};
    case Kind::InputTaken: m_options.input.noteTaken(); return {};
    case Kind::Output: return print(os::standardOutput, first);
    case Kind::Errors: return print(os::standardError, m_arrivals.withLocalPaths(first, m_remoteFolder));
    case Kind::Delivered: return m_link.send(message);
    case Kind::Trace:
    case Kind::Log: return chooseFile(message);
    case Kind::Data: return m_arrivals.append(first);
    case Kind::Status: m_status.take(first, message.field(1), m_arrivals, m_remoteFolder); return {};
    case Kind::Answer: answer(message); return {};
    case Kind::Exit:
        if (Status kept = m_arrivals.finish(); !kept) return kept;
        m_exit = first;
        m_options.input.finish(message.field(1));
        return {};
    case Kind::Failure: return fail(printable(first));
    default: return fail("the agent sent a message that we do not know");
    }
}

Status Follower::print(int descriptor, std::string_view bytes) {
    if (m_closed.contains(descriptor)) return {};
    const bool isOutput = descriptor == os::standardOutput;
    Status written = writeToDescriptor(descriptor, isOutput ? "standard output" : "standard error")(bytes);
    if (written || !m_options.ownsJob) return written;
    if (!os::hasLostReader(descriptor)) return written;
    m_closed.insert(descriptor);
    return m_exit ? Status() : m_link.send({Kind::Close, {isOutput ? standardOutput : standardError}});
}

Status Follower::chooseFile(const Message& message) {
    const Result<fs::path> path = m_arrivals.choose(message);
    if (!path) return fail(path.error());
    if (message.kind != Kind::Trace || message.field(1).empty()) return {};
    return m_link.send({Kind::Named, {message.field(0), path->filename().string()}});
}

Status Follower::passSignal() {
    int signal = os::takeOtherSignal();
    if (signal == 0) signal = os::takeSignal();
    if (signal == 0) return {};
    if (signal == os::hangUpSignal || !m_options.ownsJob) return fail("no longer following");
    return m_link.send({Kind::Request, {os::nameOfSignal(signal)}});
}

Status Follower::passRequests() {
    const std::optional<std::string> command = m_control ? m_control->takeCommand() : std::nullopt;
    return command ? m_link.send({Kind::Request, {*command}}) : Status();
}

void Follower::answer(const Message& message) {
    if (m_control) m_control->answer(m_arrivals.withLocalPaths(message.field(0), m_remoteFolder));
}

}  // namespace kt::remote
