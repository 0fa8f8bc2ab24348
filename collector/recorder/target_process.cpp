#include "collector/recorder/target_process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/wire/shared_memory.h"
#include "model/base/os/posix/held_child.h"

namespace kt::recorder {
namespace {

LaunchError explain(const Target& target, const os::HeldChild::Failure& failure) {
    if (!failure.enteredFolder)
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

}  // namespace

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

namespace {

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
    os::ChildSpec spec{.arguments = {target.program},
                       .folder = target.workingDirectory,
                       .environment = target.environment,
                       .prepare = [&] { signals.restoreInChild(); }};
    spec.arguments.insert(spec.arguments.end(), target.arguments.begin(), target.arguments.end());
    return os::HeldChild::fork(spec).map([&](os::HeldChild child) { return TargetProcess(target, std::move(child)); });
}

std::optional<LaunchError> TargetProcess::release() {
    const auto failure = m_child.release();
    return failure ? std::optional(explain(m_target, *failure)) : std::nullopt;
}

bool TargetProcess::reap() {
    while (true) {
        int status = 0;
        const pid_t ended = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
        if (ended <= 0) return ended == 0;
        if (ended != pid()) continue;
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
