#include <sstream>

#include <fmt/format.h>
#include <re2/re2.h>

#include "collector/check/check.h"
#include "model/base/child_process.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/base/version.h"

namespace kt {
namespace {

std::string coordinatesText(const Dim3& position) {
    return fmt::format("({},{},{})", position.x, position.y, position.z);
}

std::string describeFault(const Fault& fault) {
    std::string text = printable(fault.message) + "\n";
    const auto addLine = [&text](std::string_view label, std::string_view value) {
        if (!value.empty()) text += fmt::format("  {:8}{}\n", label, printable(value));
    };
    addLine("kernel", fault.kernel + fault.launch);
    if (fault.line) addLine("source", fmt::format("{}:{}", fault.file, *fault.line));
    if (fault.thread && fault.block)
        addLine("thread", fmt::format("{} of block {}", coordinatesText(*fault.thread), coordinatesText(*fault.block)));
    if (fault.count > 1) addLine("seen", countOf(fault.count, "time"));
    // The user's own line can be anywhere among Python's frames, so all of those are shown.
    static const RE2 inPython(R"( in (.*\.pyx?|<.*>):\d+$)", RE2::Latin1);
    constexpr int shownNativeFrames = 8;
    constexpr std::size_t longestFrame = 160;
    std::istringstream stack(fault.stack);
    int nativeFrames = 0;
    int pythonFrames = 0;
    for (std::string frame; std::getline(stack, frame);) {
        if (RE2::PartialMatch(frame, inPython))
            addLine(pythonFrames++ == 0 ? "python" : "", frame);
        else if (nativeFrames < shownNativeFrames)
            addLine(nativeFrames++ == 0 ? "host" : "", elide(frame, longestFrame));
    }
    return text;
}

}  // namespace

void addCheckRun(EventSink& sink, const CheckRequest& request, const CheckReport& report) {
    Run run{.format = "KernelTrail check",
            .host = os::hostName(),
            .commandLine = request.target.arguments,
            .versions = {{"KernelTrail", std::string(version())}}};
    run.commandLine.insert(run.commandLine.begin(), request.target.program);

    sink.add(run);
    for (const Fault& fault : report.findings.faults) sink.add(fault);
    for (const Notice& notice : report.findings.notices) sink.add(notice);
    sink.add(Ending{.complete = report.findings.failure.empty(),
                    .exitCode = report.exitStatus,
                    .description = fmt::format("exit status {} under {}", report.exitStatus, report.tool)});
}

std::string describeCheck(const CheckReport& report) {
    const ToolFindings& findings = report.findings;
    if (findings.faults.empty()) return findings.failure.empty() ? report.tool + " found no errors\n" : "";
    std::string text;
    std::uint64_t listed = 0;
    for (const Fault& fault : findings.faults) {
        text += "\n" + describeFault(fault);
        listed += fault.count;
    }
    text += fmt::format("\n{} found {}", report.tool, countOf(listed + findings.unlistedCount, "error"));
    const std::string places = countOf(findings.faults.size(), "place");
    if (findings.unlistedCount > 0)
        text += fmt::format(", and listed the first {}, at {}", formatCount(listed), places);
    else if (listed > findings.faults.size())
        text += " at " + places;
    return text + '\n';
}

}  // namespace kt
