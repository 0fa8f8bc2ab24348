#include "model/base/os/posix/held_child.h"

#include <algorithm>
#include <cerrno>

#include <sys/socket.h>
#include <unistd.h>

#include "model/base/files.h"
#include "model/base/os/posix/calls.h"
#include "model/base/os/signals.h"

#ifdef __APPLE__
extern char** environ;
#endif

namespace kt::os {
namespace {

std::vector<std::string> environmentOf(const ChildSpec& spec) {
    std::vector<std::string> entries;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
    for (const auto& [name, value] : spec.environment) {
        const std::string lead = name + '=';
        std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(lead); });
        entries.push_back(lead + value);
    }
    return entries;
}

std::vector<char*> pointersTo(const std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](const auto& word) { return const_cast<char*>(word.c_str()); });
    return pointers;
}

/// Another thread may have held any lock at the fork, so this allocates nothing. It returns only on failure.
HeldChild::Failure execute(const ChildSpec& spec, char** arguments, char** environment,
                           const std::vector<int>& others) {
    const auto place = [](int from, int to) { return from == to || dup2(from, to) >= 0; };
    if (!place(spec.input, STDIN_FILENO) || !place(spec.output, STDOUT_FILENO) || !place(spec.errors, STDERR_FILENO))
        return {.error = errno};
    if (!spec.folder.empty() && chdir(spec.folder.c_str()) != 0) return {.enteredFolder = false, .error = errno};
    if (spec.outlivesInterrupts) {
        std::signal(SIGINT, SIG_IGN);
        for (const int signal : others) std::signal(signal, SIG_IGN);
    }
    if (spec.endsWithUs) signalWhenParentEnds(SIGKILL);
    if (spec.prepare) spec.prepare();
    environ = environment;  // The program is looked up in its own PATH.
    execvp(*arguments, arguments);
    return {.error = errno};
}

}  // namespace

Result<HeldChild> HeldChild::fork(const ChildSpec& spec) {
    const std::vector<std::string> entries = environmentOf(spec);
    std::vector<char*> environment = pointersTo(entries);
    std::vector<char*> arguments = pointersTo(spec.arguments);
    const std::vector<int>& others = otherSignals();
    // The word to go on comes down this line, and a failure goes up. A successful exec closes it.
    auto ends = connectedSockets();
    if (!ends) return failWithErrno("cannot start " + spec.arguments.front());
    auto& [ours, theirs] = *ends;
    const pid_t pid = ::fork();
    if (pid < 0) return failWithErrno("cannot start " + spec.arguments.front());
    if (pid > 0) return HeldChild(pid, std::move(ours));

    close(ours.get());
    const int line = theirs.get();
    if (char go = 0; retried([&] { return read(line, &go, 1); }) == 1) {
        const Failure failure = execute(spec, arguments.data(), environment.data(), others);
        send(line, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(127);
}

std::optional<HeldChild::Failure> HeldChild::release() {
    const Socket line = std::move(m_line);
    Failure failure{.error = ESRCH};
    if (send(line.get(), "g", 1, MSG_NOSIGNAL) == 1 &&
        retried([&] { return recv(line.get(), &failure, sizeof failure, MSG_WAITALL); }) != sizeof failure)
        return std::nullopt;
    waitForChild(m_pid);
    return failure;
}

Result<ProcessId> startChild(const ChildSpec& spec) {
    Result<HeldChild> child = HeldChild::fork(spec);
    if (!child) return fail(child.error());
    const std::optional<HeldChild::Failure> failure = child->release();
    if (!failure) return child->pid();
    errno = failure->error;
    if (failure->enteredFolder) return failWithErrno("cannot run " + spec.arguments.front());
    if (errno == ENOENT) return fail("the working directory " + spec.folder + " does not exist");
    return failWithErrno("cannot enter the working directory " + spec.folder);
}

Error becomeProgram(std::vector<std::string> arguments) {
    execv(arguments.front().c_str(), pointersTo(arguments).data());
    return failWithErrno("cannot run " + arguments.front()).value();
}

}  // namespace kt::os
