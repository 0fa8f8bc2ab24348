#include "collector/recorder/target_process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/wire/shared_memory.h"

namespace kt::recorder {
namespace {

struct Failure {
    bool inFolder;
    int error;
};

[[noreturn]] void becomeTarget(const Target& target, const SignalRelay& signals, int gate, int report) {
    if (char go = 0; TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1) _exit(125);
    signals.restoreInChild();
    for (const auto& [name, value] : target.environment) setenv(name.c_str(), value.c_str(), 1);
    std::vector<char*> words{const_cast<char*>(target.program.c_str())};
    for (const std::string& argument : target.arguments) words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);

    const bool inFolder = target.workingDirectory.empty() || chdir(target.workingDirectory.c_str()) == 0;
    if (inFolder) execvp(words.front(), words.data());
    const Failure failure{inFolder, errno};
    _exit(write(report, &failure, sizeof failure) < 0 ? 125 : 127);
}

LaunchError explain(const Target& target, const Failure& failure) {
    if (!failure.inFolder)
        return {fmt::format("cannot enter the working directory {}: {}; choose another in the session.",
                            target.workingDirectory, std::strerror(failure.error))};
    const std::filesystem::path path = std::filesystem::path(target.workingDirectory) / target.program;
    const bool searched = target.program.find('/') == std::string::npos;
    std::error_code ignored;
    const bool exists = std::filesystem::exists(path, ignored);
    const auto say = [&](int status, std::string_view why) {
        return LaunchError{fmt::format("cannot run {}: {}.", target.program, why), status};
    };
    if (failure.error == ENOENT && searched)
        return say(127, exists
                            ? fmt::format("it is not on PATH; for the file in this folder, write ./{}", target.program)
                            : "it is not on PATH; check the name, or give its path");
    if (failure.error == ENOENT)
        return say(127, exists ? "the interpreter or loader that it names does not exist; check its #! line"
                               : "there is no such file; check the path");
    if (std::filesystem::is_directory(path, ignored)) return say(126, "it is a folder; name the program in it");
    if (failure.error == EACCES) return say(126, "it is not executable; use chmod +x, or put its interpreter in front");
    return say(126, std::strerror(failure.error));
}

std::string signalName(int signal) {
    constexpr auto names = std::to_array<std::pair<int, const char*>>({{SIGHUP, "SIGHUP"},
                                                                       {SIGINT, "SIGINT"},
                                                                       {SIGQUIT, "SIGQUIT"},
                                                                       {SIGILL, "SIGILL"},
                                                                       {SIGTRAP, "SIGTRAP"},
                                                                       {SIGABRT, "SIGABRT"},
                                                                       {SIGBUS, "SIGBUS"},
                                                                       {SIGFPE, "SIGFPE"},
                                                                       {SIGKILL, "SIGKILL"},
                                                                       {SIGUSR1, "SIGUSR1"},
                                                                       {SIGSEGV, "SIGSEGV"},
                                                                       {SIGUSR2, "SIGUSR2"},
                                                                       {SIGPIPE, "SIGPIPE"},
                                                                       {SIGALRM, "SIGALRM"},
                                                                       {SIGTERM, "SIGTERM"},
                                                                       {SIGXCPU, "SIGXCPU"}});
    for (const auto& [number, name] : names)
        if (number == signal) return name;
    return fmt::format("signal {}", signal);
}

Ending endingOf(int status) {
    if (WIFSIGNALED(status))
        return {.complete = false,
                .endNs = wire::nowNs(),
                .signal = WTERMSIG(status),
                .description = "killed by " + signalName(WTERMSIG(status))};
    return {.endNs = wire::nowNs(),
            .exitCode = WEXITSTATUS(status),
            .description = fmt::format("exit status {}", WEXITSTATUS(status))};
}

}  // namespace

Result<TargetProcess> TargetProcess::fork(const Target& target, const SignalRelay& signals) {
    Result<Pipe> gate = makePipe();
    Result<Pipe> report = makePipe();
    if (!gate || !report) return fail(gate ? report.error() : gate.error());
    const pid_t pid = ::fork();
    if (pid < 0) return failWithErrno("cannot start a process");
    if (pid == 0) {
        gate->writing = OpenFile();
        becomeTarget(target, signals, gate->reading.get(), report->writing.get());
    }
    return TargetProcess(target, pid, std::move(gate->writing), std::move(report->reading));
}

std::optional<LaunchError> TargetProcess::release() {
    if (write(m_gate.get(), "g", 1) != 1) return LaunchError{"the program's process ended before it could start."};
    Failure failure{};
    if (TEMP_FAILURE_RETRY(read(m_report.get(), &failure, sizeof failure)) != sizeof failure) return std::nullopt;
    waitpid(m_pid, nullptr, 0);
    return explain(m_target, failure);
}

bool TargetProcess::reap() {
    while (true) {
        int status = 0;
        const pid_t ended = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
        if (ended <= 0) return ended == 0;
        if (ended != m_pid) continue;
        m_suspendedNs.reset();
        if (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP) m_suspendedNs = wire::nowNs();
        if (WIFEXITED(status) || WIFSIGNALED(status)) m_ending = endingOf(status);
    }
}

void TargetProcess::followSuspension() {
    // After Ctrl-Z and `fg`, we may wake a moment before it does.
    constexpr std::int64_t graceNs = 100'000'000;
    if (!m_suspendedNs || wire::nowNs() - *m_suspendedNs < graceNs) return;
    m_suspendedNs.reset();
    const OpenFile terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (terminal && tcgetpgrp(terminal.get()) == getpgrp()) raise(SIGTSTP);
}

}  // namespace kt::recorder
