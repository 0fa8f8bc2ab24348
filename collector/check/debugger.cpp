#include "collector/check/debugger.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <poll.h>
#include <re2/re2.h>
#include <unistd.h>

#include "collector/recorder/cupti_search.h"
#include "collector/wire/debugger.h"
#include "model/base/files.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

/// Passes on the standard error of the processes that use CUDA, and answers the driver's calls for a debugger in it.
class ExceptionWatch {
public:
    ExceptionWatch(fs::path debugger, os::Pipe errors) : m_debugger(std::move(debugger)), m_errors(std::move(errors)) {}

    /// The pipe's place under /proc.
    std::string address() const { return fmt::format("{}/fd/{}", getpid(), m_errors.writing.get()); }

    /// Reads a pipeful at most, so that a talkative program cannot keep its caller from other duties.
    void serve() {
        static const RE2 invitation(R"(CUDA_DEVICE_WAITS_ON_EXCEPTION is set\.[^\n]*?\(PID (\d+)\))", RE2::Latin1);
        constexpr std::size_t longestInvitation = 512;
        pollfd pipe{m_errors.reading.get(), POLLIN};
        if (poll(&pipe, 1, 0) != 1) return;
        std::array<char, 65536> bytes{};
        const ssize_t size = read(pipe.fd, bytes.data(), bytes.size());
        if (size <= 0) return;
        std::fwrite(bytes.data(), 1, size, stderr);
        m_unread.append(bytes.data(), size);
        re2::StringPiece rest(m_unread);
        for (pid_t pid = 0; RE2::FindAndConsume(&rest, invitation, &pid);) inspect(pid);
        m_unread.erase(0, m_unread.size() - std::min(rest.size(), longestInvitation));
    }

    CheckReport report{.tool = "debugger"};

private:
    void inspect(pid_t pid) {
        // The number is only a program's word: touch no process that is not one of those that write to us.
        std::error_code gone;
        if (fs::read_symlink(fmt::format("/proc/{}/fd/2", pid), gone) != fs::read_symlink("/proc/" + address())) return;
        const Result<Captured> output =
            captureChild({m_debugger, "-nx", "-batch", "-iex", "set filename-display absolute", "-iex",
                          "set print frame-arguments none", "-iex", "handle SIGSEGV nostop noprint pass", "-p",
                          std::to_string(pid), "-ex", "backtrace", "-ex", "info line *$errorpc", "-ex", "kill"});
        kill(pid, SIGKILL);  // Where the debugger could not attach, it would wait for ever.
        if (output) report.log += output->text;
        Result<Fault> fault = output.and_then([](const Captured& said) { return readDebuggerLog(said.text); });
        if (fault)
            report.findings.add(std::move(*fault));
        else
            report.findings.failure = fault.error().message;
    }

    fs::path m_debugger;
    os::Pipe m_errors;
    std::string m_unread;
};

}  // namespace

Result<CheckReport> runUnderDebugger(const fs::path& debugger, os::ChildSpec spec,
                                     const std::function<void()>& meanwhile) {
    const Result<fs::path> collector = recorder::findCollector();
    if (!collector) return fail(collector.error());
    Result<os::Pipe> errors = makePipe();
    if (!errors) return fail(errors.error());
    ExceptionWatch watch(debugger, std::move(*errors));
    spec.environment.insert(spec.environment.end(), {{"CUDA_DEVICE_WAITS_ON_EXCEPTION", "1"},
                                                     {"CUDA_INJECTION64_PATH", *collector},
                                                     {wire::debuggerVariable, watch.address()}});
    const Result<Finished> finished = runChild(spec, [&] {
        watch.serve();
        meanwhile();
    });
    if (!finished) return fail(finished.error());
    watch.serve();
    watch.report.exitStatus = finished->status;
    watch.report.interrupted = finished->interrupted;
    return std::move(watch.report);
}

}  // namespace kt
