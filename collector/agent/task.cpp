#include <cerrno>
#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collector/agent/agent.h"
#include "collector/recorder/control.h"
#include "collector/recorder/output_file.h"
#include "collector/remote/name_pattern.h"
#include "collector/wire/rank.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/posix/calls.h"
#include "model/base/shell_words.h"
#include "model/base/transient_path.h"
#include "model/session/session.h"

namespace kt::remote {
namespace {

/// Says at the start what would otherwise show only at the end of a long job.
void warnUnlessReady(const Session& session) {
    // CUPTI may lie beside the program, or where only its environment points.
    const std::filesystem::path program =
        std::filesystem::path(session.target.workingDirectory) / session.target.program;
    std::vector<std::string> command{
        "env", fmt::format("PATH={}:{}", program.parent_path().string(), environmentValue("PATH"))};
    for (const auto& [name, value] : session.target.environment) command.push_back(fmt::format("{}={}", name, value));
    command.insert(command.end(), {os::ownProgram(), "doctor", "--format", "json"});
    if (!session.settings.cupti.empty()) command.insert(command.end(), {"--cupti", session.settings.cupti});
    const Result<Captured> doctor = captureChild(command);
    const auto verdict = nlohmann::json::parse(doctor ? doctor->text : "", nullptr, false);
    if (verdict.is_object() && !verdict.value("can_record_gpu", true))
        fmt::print(stderr, "kerneltrail: on {}: {}\n", os::hostName(), verdict.value("summary", ""));
}

/// Tasks must not write one trace. Left to the command, they would advise --force, which is for the near end's file.
Status claimTrace(const RunFolder& run, const std::string& name, std::string_view remedy) {
    const OpenFile claim(open((run.claims() / name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (claim || errno != EEXIST) return {};
    return fail(fmt::format("the launcher starts several tasks, and another one writes {}: {}", name, remedy));
}

/// The flags that put the recorder's files where the agent finds them.
Result<std::vector<std::string>> recorderFlags(const RunFolder& run, const OutputNames& names) {
    const auto patternIn = [](const std::filesystem::path& folder, const std::string& name) {
        return literalPattern(folder.string()) + "/" + name;
    };
    std::vector<std::string> flags;
    for (const std::string& name : {names.trace, names.log}) {
        if (const auto expanded = recorder::expandOutputName(name); !expanded) return fail(expanded.error());
    }
    if (!names.log.empty()) flags = {"--log-file", patternIn(run.logs(), names.log)};
    if (!names.trace.empty()) {
        const Status claimed = recorder::expandOutputName(names.trace).and_then([&](const std::string& name) {
            return claimTrace(run, name,
                              wire::rankFromEnvironment() ? "put %r in the name" : "put %h and %p in the name");
        });
        if (!claimed) return fail(claimed.error());
        flags.insert(flags.end(), {"-o", patternIn(run.traces(), names.trace)});
    } else if (!names.stem.empty() && wire::rankFromEnvironment()) {
        flags.insert(flags.end(), {"-o", patternIn(run.traces(), literalPattern(names.stem) + ".%r.ktrace")});
    } else if (!names.stem.empty()) {  // A launcher may start several tasks and give them no ranks.
        auto file = recorder::OutputFile::claimFree(run.traces() / names.stem);
        if (!file) return fail(file.error());
        file->keep();
        flags.insert(flags.end(), {"--force", "-o", literalPattern(file->path())});
    }
    return flags;
}

/// Unique among a job's tasks, also where each has process ids of its own.
std::string taskName() {
    const auto rank = wire::rankFromEnvironment();
    return fmt::format("{}-{}{}", os::hostName(), getpid(), rank ? fmt::format("-rank{}", *rank) : "");
}

/// A recorder takes no commands just after its start, nor while it writes its report. False where it has ended.
bool awaitListening(pid_t child) {
    constexpr int mostTurns = 500;
    for (int turn = 0; turn < mostTurns && !recorder::isListening(child); ++turn, poll(nullptr, 0, 10)) {
        siginfo_t ended{};
        if (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0) return false;
    }
    return true;
}

Status serve(const RunFolder& run, int number, const std::string& request, pid_t child) {
    if (const int signal = os::signalNamed(request); signal != 0) {
        kill(signal == SIGINT || signal == SIGQUIT ? 0 : child, signal);  // A terminal signals the whole group.
    } else if (awaitListening(child)) {
        const Result<std::string> reply = recorder::sendCommand(request, child);
        return publishFile(run.answer(number, taskName()),
                           reply ? recorder::replyDone + *reply : recorder::replyRefused + reply.error().message);
    }
    return {};
}

}  // namespace

Result<int> runTask(const RunFolder& run) {
    Result<std::vector<std::string>> arguments = splitWords(readWholeFile(run.arguments()).value_or(""));
    if (!arguments || arguments->empty())
        return fail(fmt::format("{} cannot read {}: the launcher's nodes must share that folder", os::hostName(),
                                run.path.string()));
    Result<int> statusFile = openStatusFile(run, taskName());
    if (!statusFile) return statusFile;
    arguments->push_back(fmt::format("--status-fd={}", *statusFile));
    if (const std::string base = readWholeFile(run.base()).value_or(""); !base.empty() && chdir(base.c_str()) != 0)
        return failWithErrno(fmt::format("{} cannot enter {}", os::hostName(), base));
    const OutputNames names = OutputNames::from(wordsIn(run.outputNames()));
    if (arguments->front() == "record") {
        const Result<std::vector<std::string>> flags = recorderFlags(run, names);
        if (!flags) return fail(fmt::format("on {} ({}): {}", names.host, os::hostName(), flags.error().message));
        arguments->insert(arguments->end(), flags->begin(), flags->end());
        loadSession(run.session()).map(warnUnlessReady);
    } else if (!names.trace.empty()) {
        if (const Status claimed = claimTrace(run, names.trace, "leave out -o, or start one task"); !claimed)
            return fail(claimed.error());
        arguments->insert(arguments->end(), {"-o", run.traces() / names.trace});
    }

    os::catchEndingSignals();
    os::catchOtherSignals();  // Launchers send these to the whole group, so the program has them already.
    Status served = publishFile(run.tasks() / taskName(), "").and_then([&] { return publishFile(run.running(), ""); });
    const TransientPath leaving(run.tasks() / taskName());
    arguments->insert(arguments->begin(), os::ownProgram());
    const Result<pid_t> child =
        os::startChild({.arguments = *arguments, .prepare = [&] { fcntl(*statusFile, F_SETFD, 0); }});
    if (!child) return fail(child.error());
    for (int number = 0;; poll(nullptr, 0, 50)) {
        if (const std::optional<int> status = os::pollChild(*child)) return *status;
        if (const int signal = os::takeSignal(); signal != 0 && signal != SIGINT) kill(*child, signal);
        if (!served) fmt::print(stderr, "kerneltrail: {}\n", std::exchange(served, {}).error().message);
        if (const auto request = readWholeFile(run.request(number))) served = serve(run, number++, *request, *child);
    }
}

}  // namespace kt::remote
