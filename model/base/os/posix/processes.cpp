#include "model/base/os/processes.h"

#include <array>
#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/base/os/posix/calls.h"

namespace kt::os {
namespace {

std::optional<int> reap(pid_t child, int flags) {
    int status = 0;
    if (retried([&] { return waitpid(child, &status, flags); }) != child) return std::nullopt;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

void leaveConsole() {}

void prepareProgram() {
    // Else a file of ours would get the number of a closed stream, and our messages with it. Children find them closed.
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream)
        if (fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY | O_CLOEXEC);
}

ProcessId ownProcess() {
    return getpid();
}

std::string hostName() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

bool consoleIsHidden() {
    return false;
}

int waitForChild(ProcessId child) {
    return reap(child, 0).value_or(EXIT_FAILURE);
}

std::optional<int> pollChild(ProcessId child) {
    return reap(child, WNOHANG);
}

bool isExecutable(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

bool isRunning(ProcessId process) {
    return kill(process, 0) == 0;
}

}  // namespace kt::os
