#include "tests/support/subprocess.h"

#include <chrono>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
extern char** environ;
#endif

#if defined(__GLIBC__) && __GLIBC_MINOR__ < 29
// The tests for Arm are linked against the bundle's old C library, and run with a newer one.
extern "C" [[gnu::weak]] int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t*, const char*);
#endif

namespace kt::test {
namespace {

std::vector<std::string> environmentWith(const std::vector<std::string>& changes) {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable; ++variable) variables.emplace_back(*variable);
    for (const std::string& change : changes) {
        const std::string name = change.substr(0, change.find('='));
        std::erase_if(variables, [&](const std::string& variable) { return variable.starts_with(name + '='); });
        if (name != change) variables.push_back(change);
    }
    return variables;
}

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}  // namespace

Subprocess::Subprocess(const std::vector<std::string>& arguments, const RunOptions& options) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, m_streams.write("in", options.input).c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, m_streams.write("out", "").c_str(), O_WRONLY | O_APPEND, 0);
    posix_spawn_file_actions_addopen(&actions, 2, m_streams.write("err", "").c_str(), O_WRONLY | O_APPEND, 0);
    if (!options.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());

    // A runner in the background ignores SIGINT, and the program would inherit that.
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    const int error =
        posix_spawnp(&m_pid, arguments.front().c_str(), &actions, &attributes, pointersTo(arguments).data(),
                     pointersTo(environmentWith(options.environment)).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + arguments.front());
}

Subprocess::~Subprocess() {
    kill(-m_pid, SIGKILL);
    if (!m_reaped) waitpid(m_pid, nullptr, 0);
}

std::string Subprocess::outSoFar() const {
    return readFile(m_streams.file("out"));
}

bool Subprocess::waitForOutput(std::string_view text) const {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 2min;
    while (outSoFar().find(text) == std::string::npos) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(5ms);
    }
    return true;
}

Outcome Subprocess::wait() {
    int status = 0;
    waitpid(m_pid, &status, 0);
    m_reaped = true;
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), outSoFar(),
            readFile(m_streams.file("err"))};
}

Outcome run(const std::vector<std::string>& arguments, const RunOptions& options) {
    return Subprocess(arguments, options).wait();
}

}  // namespace kt::test
