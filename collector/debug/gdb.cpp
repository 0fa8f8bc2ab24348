#include "collector/debug/gdb.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "collector/debug/descendants.h"
#include "model/base/ascii.h"
#include "model/base/files.h"

namespace kt::debug {

Status Gdb::start(const std::filesystem::path& debugger, const ProgramStart& program, const std::string& folder,
                  const std::string& logPath) {
    if (!logPath.empty()) m_log.open(logPath, std::ios::app);
    if (!m_log) return failWithErrno("cannot write " + logPath);
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return failWithErrno("cannot start cuda-gdb");
    m_line = OpenFile(ends[0]);
    const OpenFile theirs(ends[1]);
    std::signal(SIGINT, SIG_DFL);  // A script starts its background jobs with it ignored, but it is how we are paused.
    os::catchEndingSignals();
    adoptDescendants();
    const auto prepare = [&program] {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGKILL);  // Its program is killed with it.
        program.handOver();
    };
    return os::startChild(
               {.arguments = {debugger, "--interpreter=mi3", "--nx", "--quiet", "--se=" + program.executable()},
                .folder = folder,
                .environment = {{"SHELL", "/bin/sh"}},
                .input = theirs.get(),
                .output = theirs.get(),
                .errors = theirs.get(),
                .prepare = prepare})
        .map([this](pid_t pid) { m_pid = pid; });
}

Gdb::~Gdb() {
    onRecord = nullptr;
    // Given the time, cuda-gdb releases the GPU in good order. It reads no command during a run.
    if (m_pid != 0 && m_running && m_program != 0) kill(m_program, SIGKILL);
    if (m_pid != 0) send("-gdb-exit");
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(4);
    while (m_pid != 0 && std::chrono::steady_clock::now() < limit) advance();
    killDescendants();
}

void Gdb::send(const std::string& command) {
    const std::string line = command + '\n';
    if (m_log.is_open()) m_log << line << std::flush;
    // A debugger that is gone is noticed when its answer is awaited.
    TEMP_FAILURE_RETRY(::send(m_line.get(), line.data(), line.size(), MSG_NOSIGNAL));
}

Result<Json> Gdb::ask(const std::string& command) {
    m_console.clear();
    m_answer.reset();
    if (!m_ending) send(command);
    for (m_asking = true; !m_answer && !m_ending;) advance();
    m_asking = false;
    if (m_ending) return fail(*m_ending);
    if (m_answer->text == "error") return fail(textOf(m_answer->fields, "msg"));
    return std::move(m_answer->fields);
}

Result<Json> Gdb::awaitStop() {
    m_answer.reset();
    // A run that cannot go on, as with a breakpoint that cannot be set, ends in a second answer.
    while (!m_stop && !m_answer && !m_ending) advance();
    if (m_ending) return fail(*m_ending);
    m_running = m_pauseWanted = false;
    if (!m_stop) return fail(textOf(m_answer->fields, "msg"));
    return *std::exchange(m_stop, std::nullopt);
}

bool Gdb::awaitInput(int descriptor) {
    while (!m_ending)
        if (advance(descriptor)) return true;
    return false;
}

void Gdb::giveUp(Error reason) {
    if (!m_ending) m_ending = std::move(reason);
}

void Gdb::followSignals() {
    const int signal = os::takeSignal();
    if (signal != 0 && signal != SIGINT) giveUp(cancelled().value());
    if (signal == SIGINT && m_running) m_pauseWanted = true;
    if (signal == SIGINT && !m_running && m_asking && m_pid != 0) kill(m_pid, SIGINT);
    if (m_program != 0 && std::exchange(m_pauseWanted, false)) kill(m_program, SIGINT);
}

bool Gdb::advance(int other) {
    followSignals();
    if (const std::size_t end = m_unread.find('\n'); end != std::string::npos) {
        const std::string line = m_unread.substr(0, end);
        m_unread.erase(0, end + 1);
        if (m_log.is_open()) m_log << line << '\n' << std::flush;
        take(parseMiRecord(line));
        return false;
    }
    constexpr int patienceMs = 50;
    std::array<pollfd, 2> sources{{{m_line.get(), POLLIN}, {other, POLLIN}}};
    poll(sources.data(), sources.size(), patienceMs);
    if (const std::optional<std::string> bytes = os::readReady(m_line.get(), 1 << 16); bytes && !bytes->empty()) {
        m_unread += *bytes;
        return false;
    }
    if (sources[0].revents != 0) poll(nullptr, 0, 1);  // It has hung up, and is about to end.
    if (const std::optional<int> status = m_pid != 0 ? os::pollChild(m_pid) : std::nullopt) {
        m_pid = m_program = 0;
        const std::string how = *status > 128 ? fmt::format("was killed by signal {}", *status - 128)
                                              : fmt::format("ended with status {}", *status);
        giveUp({fmt::format("cuda-gdb {}, so the program was ended too{}{}", how,
                            m_lastWords.empty() ? "" : ". Its last words: ", m_lastWords)});
    }
    return sources[1].revents != 0;
}

void Gdb::take(MiRecord record) {
    using enum MiRecord::Kind;
    if (onRecord) onRecord(record);
    const std::string_view words = tabular::trimmed(std::string_view(record.text).substr(0, record.text.find('\n')));
    if ((record.kind == Log || record.kind == Other) && !words.empty() && words != "(gdb)") m_lastWords = words;
    if (record.kind == Console) m_console += record.text;
    if (record.kind == News && record.text == "thread-group-started")
        m_program = std::max(0, static_cast<pid_t>(std::strtol(textOf(record.fields, "pid").c_str(), nullptr, 10)));
    if (record.kind == News && record.text == "thread-group-exited") m_program = 0;
    // A function that an expression calls runs and stops too, but within its command.
    if (record.kind == Execution && record.text == "stopped" && m_running) m_stop = record.fields;
    if (record.kind != Answer) return;
    if (record.text == "running") m_running = true;
    if (record.text != "error") m_lastWords.clear();
    m_answer = std::move(record);
}

}  // namespace kt::debug
