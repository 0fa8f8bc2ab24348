#include "collector/remote/remote.h"

#include <fmt/format.h>

#include "collector/recorder/messages.h"
#include "collector/recorder/output_file.h"
#include "collector/remote/connection.h"
#include "collector/remote/copies.h"
#include "collector/remote/follower.h"
#include "collector/remote/name_pattern.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/paths.h"
#include "model/base/os/signals.h"
#include "model/base/shell_words.h"

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

/// A session's file for a machine on which the target is local.
std::string jobSessionText(const Session& session) {
    return session.target.program.empty() ? "" : sessionText({.target = session.target, .settings = session.settings});
}

fs::path orHere(const fs::path& folder) {
    return folder.empty() ? "." : folder;
}

Status checkExtension(const fs::path& output) {
    if (output.empty() || output.extension() == ".ktrace") return {};
    return fail("with a host, the output's name must end in .ktrace; convert it afterwards with kerneltrail export");
}

/// Says before the job starts whether its files could not arrive.
Status checkDestination(const NamePattern& pattern, Replacing replacing) {
    if (pattern.name.empty()) return {};
    if (const fs::path first = pattern.firstFile(); !first.empty()) return checkOutput(first, replacing);
    if (os::mayWrite(orHere(pattern.folder) / "")) return {};
    return failWithErrno("cannot write in " + orHere(pattern.folder).string());
}

/// With a launcher, ranks may go into the names, so that free ones can be found only as the traces arrive.
Result<std::string> defaultStem(const Target& target, const Remote& remote) {
    const std::string stem =
        fs::path(os::plainFileName(target.program.substr(target.program.rfind('/') + 1))).stem().string();
    return recorder::OutputFile::claimFree(stem).map([&](const recorder::OutputFile& unused) {
        return remote.launcher.empty() ? fs::path(unused.path()).stem().string() : stem;
    });
}

/// If the agent hangs up on us, its reason is on the way.
Error reasonFor(const Error& error, Link& link, const std::string& host) {
    for (int round = 0; round < 10 && link.wait(100); ++round) {
        const std::optional<Message> message = link.takeMessage();
        if (message && message->kind == Kind::Failure) return {fmt::format("{}: {}", host, message->field(0))};
    }
    return error;
}

Result<int> run(Session session, const std::vector<std::string>& arguments, const OutputNames& names,
                const Arrivals::Options& files) {
    const Remote& remote = session.remote;
    // The job starts in the home folder, and no shell is there to expand a tilde.
    std::string& directory = session.target.workingDirectory;
    if (directory == "~" || directory.starts_with("~/")) directory[0] = '.';

    if (const auto words = splitWords(remote.launcher); !words) return fail("the launcher: " + words.error().message);
    const Result<std::vector<Copy>> copies = listCopies(remote.files);
    if (!copies) return fail(copies.error());

    os::catchEndingSignals();
    const auto connection = Connection::open(remote.host);
    if (!connection) return fail(connection.error());
    Link& link = (*connection)->link();
    Status sent = link.send({Kind::Prepare, {directory, files.force ? "force" : ""}});
    if (sent && (os::isTerminal(os::standardOutput) || !environmentValue(os::watchedVariable).empty()))
        sent = link.send({Kind::Terminal});
    for (const Copy& copy : *copies) sent = sent.and_then([&] { return sendCopy(link, copy); });
    InputSender input;
    if (sent) sent = session.target.program.empty() ? link.send({Kind::StoreInput}) : input.begin(link);
    os::catchOtherSignals();
    if (sent)
        sent = link.send(
            {Kind::Start, {remote.launcher, joinWords(arguments), jobSessionText(session), joinWords(names.words())}});
    if (!sent) return fail(reasonFor(sent.error(), link, remote.host));
    return Follower(link, {.host = remote.host, .files = files, .ownsJob = true, .input = input}).follow();
}

}  // namespace

Result<int> runJob(const Job& job) {
    const Status usable = checkExtension(job.output).and_then([&] {
        return job.output.empty() ? Status() : checkOutput(job.output, {job.force});
    });
    if (!usable) return fail(usable.error());
    return run(job.session, job.arguments, {.host = job.session.remote.host, .trace = job.output.filename().string()},
               {.folder = orHere(job.output.parent_path()), .force = job.force, .avoidsClashes = true});
}

Result<int> record(const recorder::RecordRequest& request, const Remote& remote) {
    const recorder::ReportOptions& report = request.report;
    std::vector<std::string> arguments{"record"};
    for (const auto& [wanted, flag] :
         {std::pair(report.gpuTrace, "--print-gpu-trace"), std::pair(report.apiTrace, "--print-api-trace"),
          std::pair(report.csv, "--csv"), std::pair(report.quiet, "--quiet")}) {
        if (wanted) arguments.emplace_back(flag);
    }
    const Result<NamePattern> trace = NamePattern::parse(request.output);
    const Result<NamePattern> log = NamePattern::parse(report.logFile);
    if (!trace || !log) return fail(trace ? log.error() : trace.error());
    const auto placeOf = [](const NamePattern& file) { return os::normalPath(orHere(file.folder) / file.name); };
    if (!log->name.empty() && placeOf(*log) == placeOf(*trace))
        return fail("--log-file and -o name the same file: " + report.logFile);
    const Status usable =
        checkExtension(request.output)
            .and_then([&] { return checkDestination(*trace, {request.mayReplace}); })
            .and_then([&] { return checkDestination(*log, {request.mayReplace, recorder::isEarlierLog}); });
    if (!usable) return fail(usable.error());
    const Result<std::string> stem = request.output.empty() ? defaultStem(request.target, remote) : std::string();
    if (!stem) return fail(stem.error());
    return run({.target = request.target, .remote = remote, .settings = request.settings}, arguments,
               {.host = remote.host, .trace = trace->name, .stem = *stem, .log = log->name},
               {.folder = orHere(trace->folder), .force = request.mayReplace, .avoidsClashes = true, .log = *log});
}

Result<int> fetchRun(const Fetch& fetch) {
    os::catchEndingSignals();
    const auto connection = Connection::open(fetch.host);
    if (!connection) return fail(connection.error());
    Link& link = (*connection)->link();
    os::catchOtherSignals();
    Status sent = link.send({Kind::Attach, {fetch.run}});
    if (sent && fetch.endsJob) sent = link.send({Kind::Request, {"SIGTERM"}});
    if (!sent) return fail(reasonFor(sent.error(), link, fetch.host));
    return Follower(link, {.host = fetch.host, .files = {.folder = fetch.folder, .force = fetch.force}}).follow();
}

}  // namespace kt::remote
