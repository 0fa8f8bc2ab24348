#include "collector/check/check.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <functional>

#include <fmt/format.h>
#include <unistd.h>

#include "collector/check/debugger.h"
#include "collector/check/repeated_input.h"
#include "collector/check/tool_search.h"
#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/schema/notices.h"

namespace kt {
namespace {

namespace fs = std::filesystem;

Result<CheckReport> runSanitizer(const CheckRequest& request, os::ChildSpec spec, const fs::path& scratch,
                                 const std::function<void()>& meanwhile = {}) {
    const Result<fs::path> sanitizer = findCudaTool(request.target, "compute-sanitizer", "cuda-sanitizer-api");
    if (!sanitizer) return fail(sanitizer.error());
    const fs::path logFile = scratch / "log";
    // With no time limit, a wrapper script or a JVM may take as long as it likes to reach CUDA.
    spec.arguments.insert(spec.arguments.begin(),
                          {*sanitizer, "--tool", request.tool, "--log-file", logFile, "--target-processes", "all",
                           "--launch-timeout", "0", "--strip-paths", "no", "--print-limit", "1000"});
    const Result<Finished> finished = runChild(spec, meanwhile);
    if (!finished) return fail(finished.error());
    CheckReport report{.tool = request.tool,
                       .log = readWholeFile(logFile).value_or(""),
                       .exitStatus = finished->status,
                       .interrupted = finished->interrupted};
    report.findings = readSanitizerLog(report.log, request.tool);
    return report;
}

bool wasKilled(int status) {
    return status == 128 + SIGINT || status == 128 + SIGTERM || status == 128 + SIGHUP || status == 128 + SIGKILL;
}

Result<CheckReport> runDebugger(CheckRequest request, os::ChildSpec spec, const fs::path& scratch) {
    const Result<fs::path> debugger = findCudaTool(request.target, "cuda-gdb", "cuda-gdb");
    if (!debugger) return fail(debugger.error());
    RepeatedInput input;
    const auto feed = [&input] { input.feed(); };
    Result<CheckReport> report = input.beginRun().and_then([&](int descriptor) {
        spec.input = descriptor;
        return runUnderDebugger(*debugger, spec, feed);
    });
    if (!report || !report->findings.faults.empty() || !report->findings.failure.empty()) return report;
    if (report->interrupted || wasKilled(report->exitStatus)) return report;

    // While a debugger may attach, the GPU tells a warp of its bad store instead of failing the context. A warp that
    // has exited by then is never told, so the program can even succeed.
    constexpr std::string_view doubt =
        "cuda-gdb saw no exception, but it misses a bad store just before a thread's end";
    request.tool = "memcheck";
    Result<CheckReport> second = input.beginRun().and_then([&](int descriptor) {
        fmt::print(stderr, "kerneltrail: {}. Running the program again, under memcheck.\n", doubt);
        spec.input = descriptor;
        return runSanitizer(request, spec, scratch, feed);
    });
    if (second) return second;
    report->findings.failure = fmt::format("{}, and {}", doubt, second.error().message);
    return report;
}

}  // namespace

Result<CheckReport> runCheck(const CheckRequest& request) {
    Result<os::ChildSpec> spec = targetSpec(request.target);
    if (!spec) return fail(spec.error());
    if (!request.keepsStandardOutput) spec->output = STDERR_FILENO;
    const Result<TemporaryFolder> scratch = TemporaryFolder::create();
    if (!scratch) return fail(scratch.error());

    Result<CheckReport> report = request.tool == "debugger" ? runDebugger(request, *spec, scratch->path())
                                                            : runSanitizer(request, *spec, scratch->path());
    if (!report) return report;
    ToolFindings& findings = report->findings;
    if (findings.failure.empty() && findings.faults.empty() && report->interrupted)
        findings.failure = "it was interrupted, and had found nothing until then";
    if (findings.failure.empty() && findings.faults.empty() && report->exitStatus != 0)
        findings.failure =
            fmt::format("the program ended with status {}, and no GPU error explains it", report->exitStatus);
    if (!findings.failure.empty())
        findings.notices.push_back(makeNotice("check-incomplete", {{"cause", findings.failure}}));
    const auto lacksLine = [](const Fault& fault) { return !fault.kernel.empty() && !fault.line; };
    if (std::ranges::any_of(findings.faults, lacksLine)) findings.notices.push_back(makeNotice("check-without-lines"));
    return report;
}

}  // namespace kt
