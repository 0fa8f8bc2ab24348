#include "query/engine.h"

#include <fmt/format.h>

#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/system.h"
#include "query/protocol.h"

namespace kt::query {
namespace {

constexpr const char* runnerName = "kerneltrail-python";

/// The runner is a shell script, so Windows gets what that would run.
Result<std::vector<std::string>> commandOnWindows(const std::string& part) {
    const std::filesystem::path top = os::ownProgram().parent_path().parent_path();
    const std::string script = (top / "share/kerneltrail/python/run.py").string();
    if (const auto own = findExecutable("python", (top / "venv/Scripts").string()))
        return std::vector{own->string(), script, part};
    // What Windows itself puts on the PATH may only open its Store.
    const std::optional<std::string> python = findProgram("python");
    const std::optional<std::string> launcher = findProgram("py");
    if (launcher && (!python || python->find("WindowsApps") != std::string::npos))
        return std::vector{*launcher, script, part};
    if (python) return std::vector{*python, script, part};
    return fail("this needs Python 3.10 or later on the PATH, with DuckDB: py -m pip install duckdb");
}

}  // namespace

Result<std::vector<std::string>> pythonCommand(const std::string& part) {
    if (os::isWindows) return commandOnWindows(part);
    const std::string folder = os::ownProgram().parent_path().string();
    if (const auto beside = findExecutable(runnerName, folder)) return std::vector{beside->string(), part};
    if (const auto onPath = findProgram(runnerName)) return std::vector{*onPath, part};
    return fail(
        fmt::format("this needs {}, which is neither in {} nor on the PATH; install KernelTrail's wheel with pip",
                    runnerName, folder));
}

Result<std::unique_ptr<Engine>> Engine::start() {
    Result<std::vector<std::string>> command = pythonCommand("engine");
    if (!command) return fail(command.error());
    command->push_back(std::to_string(os::ownProcess()));
    auto control = os::connectedSockets();
    auto jobs = os::connectedSockets();
    if (!control || !jobs) return failWithErrno("cannot start the SQL engine");
    const Result<os::ProcessId> child = os::startChild({.arguments = *command,
                                                        .input = control->second.get(),
                                                        .output = jobs->second.get(),
                                                        .endsWithUs = true,
                                                        .talksOnSockets = true});
    if (!child) return fail(child.error());
    return std::unique_ptr<Engine>(new Engine(*child, std::move(control->first), std::move(jobs->first)));
}

Engine::Engine(os::ProcessId child, os::Socket control, os::Socket jobs)
    : m_child(child),
      m_control(std::move(control)),
      m_jobs(std::move(jobs)),
      m_serving(std::async(std::launch::async, [this] { serve(m_service, m_control.get()); })) {}

Engine::~Engine() {
    os::sendSignal(m_child, os::killSignal);
    os::waitForChild(m_child);
    os::hangUp(m_control.get());
}

Status Engine::run(std::string_view verb, const Source& source, const std::vector<std::string>& words,
                   const TakePart& take, const Progress& progress) {
    const std::string handle = m_service.hold(source);
    std::string job = std::string(verb) + '\0' + handle + '\0';
    for (const std::string& word : words) {
        if (word.find('\0') != std::string::npos) return fail("a query cannot hold a zero byte");
        job += word + '\0';
    }
    protocol::sendPiece(m_jobs.get(), job);  // Where the engine has gone, the reply tells.
    while (true) {
        const auto reply = protocol::receivePiece(m_jobs.get(), [&] { return progress.isCancelled(); });
        if (progress.isCancelled()) return cancelled();
        if (!reply || reply->empty())
            return fail(
                "the SQL engine ended without an answer. It needs Python 3.10 or later with DuckDB, and enough memory");
        const std::string_view text = std::string_view(*reply).substr(1);
        if (reply->front() == protocol::refused) return fail(std::string(text));
        if (reply->front() == protocol::done) break;
        if (Status taken = take(text); !taken) return taken;
    }
    m_service.release(handle);
    return source.checked(Status());
}

}  // namespace kt::query
