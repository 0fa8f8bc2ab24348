#include "collector/agent/agent.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <deque>
#include <optional>
#include <set>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "collector/agent/answers.h"
#include "collector/agent/input_receiver.h"
#include "collector/agent/mirror.h"
#include "collector/agent/work_folder.h"
#include "collector/recorder/control.h"
#include "collector/recorder/status_stream.h"
#include "collector/remote/link.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/posix/calls.h"
#include "model/base/secrets.h"
#include "model/base/shell_words.h"
#include "model/session/session.h"

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

class Agent {
public:
    Agent(Link& link, fs::path runs) : m_link(link), m_runs(std::move(runs)) {}
    Agent(const Agent&) = delete;
    Agent& operator=(const Agent&) = delete;

    ~Agent() {
        std::error_code ignored;
        if (!m_mirror && !m_run.path.empty()) fs::remove_all(m_run.path, ignored);  // It never started.
    }

    Status serve() {
        bool busy = false;
        while (m_link.wait(busy ? 0 : 50)) {
            while (const std::optional<Message> message = m_link.takeMessage()) {
                if (message->kind == Kind::Received) return removeRun();
                if (Status handled = handle(*message); !handled) return handled;
            }
            const Result<bool> sent = m_mirror && !m_ended ? follow() : false;
            if (!sent) return fail(sent.error());
            busy = *sent;
        }
        return {};
    }

private:
    Status handle(const Message& message) {
        switch (message.kind) {
        case Kind::Prepare: return prepare(message.field(0), !message.field(1).empty());
        case Kind::Terminal: return publishFile(m_run.terminal(), "");
        case Kind::Copy:
        case Kind::Folder:
        case Kind::Symlink:
        case Kind::Data: return m_work->receive(message);
        case Kind::Start: return start(message);
        case Kind::Attach: return attach(message.field(0));
        case Kind::Request: return request(message.field(0));
        case Kind::Close: return publishFile(m_run.console(message.field(0)).closed(), "");
        case Kind::Delivered:
            unlink(m_run.console(message.field(0)).segment(numberIn(message.field(1)).value_or(-1)).c_str());
            return {};
        case Kind::Named:
            // Where a full disk refuses this, a later fetch merely picks a free name.
            static_cast<void>(publishFile(m_run.localNames() / message.field(0), message.field(1)));
            return {};
        case Kind::StoreInput: return m_input.store(m_run, message.field(0));
        case Kind::Input: m_input.take(message.field(0)); return {};
        default: return fail("the agent got a message that it does not know");
        }
    }

    Status prepare(const std::string& copyFolder, bool force) {
        fs::create_directories(m_runs);
        const Result<fs::path> folder = makeUniqueFolder(fs::absolute(m_runs) / "run-");
        if (!folder) return fail(folder.error());
        m_run.path = *folder;
        m_ownsWork = copyFolder.empty();
        m_work.emplace(m_ownsWork ? m_run.work() : fs::path(copyFolder), force);
        for (const fs::path& part :
             {m_run.traces(), m_run.logs(), m_run.statusStreams(), m_run.localNames(), m_run.claims(), m_run.tasks(),
              m_run.console(standardOutput).folder, m_run.console(standardError).folder})
            fs::create_directory(part);
        return publishFile(m_run.followers(), "");
    }

    Status start(const Message& message) {
        if (Status copied = m_work->finish(); !copied) return copied;
        auto arguments = splitWords(message.field(1));
        if (!arguments) return fail(arguments.error());
        if (!message.field(2).empty()) arguments->insert(arguments->end(), {"--session", m_run.session()});
        // A launcher's nodes may lack the login folder, so they enter it only where a path starts there.
        const fs::path login = m_work->path().is_relative() ? fs::current_path() : "";
        const fs::path base = !m_ownsWork ? login : fs::exists(m_run.work()) ? m_run.work() : "";
        for (const auto& [path, content] :
             {std::pair(m_run.launcher(), message.field(0)), std::pair(m_run.arguments(), joinWords(*arguments)),
              std::pair(m_run.session(), message.field(2)), std::pair(m_run.outputNames(), message.field(3)),
              std::pair(m_run.base(), base.string()),
              std::pair(m_run.copies(), m_ownsWork ? joinWords(m_work->takeStock()) : "")}) {
            if (Status written = publishFile(path, content); !written) return written;
        }
        return launch();
    }

    Status launch() {
        const Result<int> input = m_input.open(m_run);
        if (!input) return fail(input.error());
        // The launcher starts among the copies. A working directory may also exist only on its nodes.
        std::error_code ignored;
        const fs::path folder = fs::is_directory(m_work->path(), ignored) ? m_work->path() : "";
        markFollowed();
        const OpenFile nothing(open("/dev/null", O_WRONLY | O_CLOEXEC));
        // In a session of its own, no terminal's signals reach it.
        const Result<pid_t> keeper = os::startChild({.arguments = {os::ownProgram(), "agent", "--keep", m_run.path},
                                                     .folder = folder,
                                                     .input = *input,
                                                     .output = nothing.get(),
                                                     .errors = nothing.get(),
                                                     .prepare = setsid});
        if (!keeper) return fail(keeper.error());
        return publishFile(m_run.keeper(), fmt::format("{} {}", *keeper, os::hostName())).and_then([this] {
            return attach(m_run.path.filename());
        });
    }

    void markFollowed() {
        if (m_followerLock) return;
        m_followerLock = OpenFile(open(m_run.followers().c_str(), O_RDWR | O_CLOEXEC));
        flock(m_followerLock.get(), LOCK_SH);
    }

    Status attach(const std::string& id) {
        if (id.empty()) return listRuns();
        const RunFolder run{fs::absolute(m_runs) / fs::path(id).filename()};
        if (!fs::exists(run.keeper()))
            return fail(fmt::format("there is no run {}; it may have been fetched already", id));
        m_run = run;
        markFollowed();
        m_mirror.emplace(m_link, m_run);
        const std::vector<std::string> keeper = wordsIn(m_run.keeper());
        if (keeper.size() == 2 && keeper[1] == os::hostName()) m_keeper = numberIn(keeper[0]);
        Status sent = m_link.send({Kind::Started, {id, m_run.traces()}});
        if (!sent || !m_input.isOpenElsewhere(m_run) || fs::exists(m_run.status())) return sent;
        return say("the job's standard input had not ended, and fetch gives it no more");
    }

    Status say(std::string_view text) { return m_link.send({Kind::Errors, {fmt::format("kerneltrail: {}\n", text)}}); }

    Status listRuns() {
        std::error_code ignored;
        std::string text;
        for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(m_runs, ignored), {})) {
            const RunFolder run{path};
            const Result<Session> session = loadSession(run.session());
            if (!session || !fs::exists(run.keeper())) continue;
            const char* state = fs::exists(run.status()) ? "ended" : "started";
            text += fmt::format("{}  {:8} {} {}\n", path.filename().string(), state, quoteWord(session->target.program),
                                joinWords(withoutSecrets(session->target.arguments)));
        }
        return m_link.send({Kind::Output, {text}}).and_then([this] { return m_link.send({Kind::Exit, {"0"}}); });
    }

    Status request(const std::string& what) {
        const int signal = os::signalNamed(what);
        const bool isSignal = signal != 0;
        if (!fs::exists(m_run.running())) {  // The launcher may wait in a queue.
            if (!isSignal)
                return m_link.send(
                    {Kind::Answer, {recorder::replyRefused + std::string("the job has not started yet.")}});
            if (signal != SIGINT && signal != SIGTERM && signal != SIGQUIT)
                return say(what + " is dropped: the job has not started yet");
            if (m_keeper && kill(-*m_keeper, signal) == 0) return {};
        }
        int number = 0;
        while (fs::exists(m_run.request(number))) ++number;
        if (!isSignal) m_unanswered.emplace_back(m_run, number);
        return publishFile(m_run.request(number), what);
    }

    bool keeperIsGone() const {
        return m_keeper && (os::pollChild(*m_keeper) || (kill(*m_keeper, 0) != 0 && errno == ESRCH));
    }

    /// Sends what is new, and says whether there may be more. An answer or the end is read before the files and sent
    /// after them, so that whoever hears of it has the trace that goes with it.
    Result<bool> follow() {
        if (const Status fed = m_input.feed(m_run, m_link); !fed) return fail(fed.error());
        const bool gone = keeperIsGone();
        const std::optional<std::string> status = readWholeFile(m_run.status());
        const auto answer = m_unanswered.empty() ? std::nullopt : m_unanswered.front().poll();
        Result<bool> sent = m_mirror->step();
        if (!sent || *sent) return sent;

        if (answer) {
            m_unanswered.pop_front();
            return m_link.send({Kind::Answer, {*answer}}).map([] { return true; });
        }
        m_ended = status || gone;
        if (!m_ended) return false;
        Status told;
        if (m_input.isOpenElsewhere(m_run))
            told =
                say("the job's standard input was cut when the connection ended. If the program reads it, its results "
                    "come from only a part");
        if (told) told = m_link.send({Kind::Exit, {status.value_or(""), m_input.position()}});
        return told.map([] { return false; });
    }

    /// Keeps only what the program itself wrote or changed.
    Status removeRun() {
        if (!m_ended) return {};
        std::error_code ignored;
        WorkFolder(m_run.work()).removeUnchanged(wordsIn(m_run.copies()));
        m_followerLock = OpenFile();
        for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(m_run.path), {})) {
            if (path != m_run.work()) fs::remove_all(path, ignored);
        }
        fs::remove(m_run.work(), ignored);
        fs::remove(m_run.path, ignored);
        if (!fs::exists(m_run.work())) return {};
        return say("the program's files are in " + m_run.work().string());
    }

    Link& m_link;
    fs::path m_runs;
    RunFolder m_run;
    std::optional<WorkFolder> m_work{std::in_place};
    bool m_ownsWork = false;  ///< It is the run's own folder, and not one that the user named.
    OpenFile m_followerLock;
    InputReceiver m_input;
    std::optional<Mirror> m_mirror;  ///< Once the run has started.
    std::optional<pid_t> m_keeper;   ///< Where it runs on this very machine: a cluster has several for logging in.
    std::deque<PendingAnswer> m_unanswered;
    bool m_ended = false;
};

Status serveLink(Link& link, const fs::path& runs) try {
    return Agent(link, runs).serve();
} catch (const fs::filesystem_error& error) {
    return fail(fmt::format("{}: {}", error.path1().string(), error.code().message()));
}

}  // namespace

std::vector<std::string> wordsIn(const fs::path& file) {
    return splitWords(readWholeFile(file).value_or("")).value_or(std::vector<std::string>());
}

Result<int> openStatusFile(const RunFolder& run, const std::string& name) {
    const int descriptor = open((run.statusStreams() / name).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (descriptor < 0) return failWithErrno("cannot write in " + run.statusStreams().string());
    return recorder::openStatusStream(descriptor).map([&] { return descriptor; });
}

Status runAgent(const fs::path& runs) {
    Link link(STDIN_FILENO, STDOUT_FILENO);
    if (Status greeted = link.sendBytes(fmt::format("{}\n", agentGreeting)); !greeted) return greeted;
    const Status served = serveLink(link, runs);
    return served ? served : link.send({Kind::Failure, {served.error().message}});
}

}  // namespace kt::remote
