#include "collector/recorder/exit_report.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "model/analysis/kernel/metric_catalog.h"
#include "model/base/shell_words.h"
#include "model/base/text.h"
#include "model/load/open.h"
#include "model/report/code_reports.h"
#include "model/report/reports.h"
#include "model/session/session.h"
#include "model/tables/table_writer.h"

namespace kt::recorder {
namespace {

void printFault(const Fault& fault) {
    const bool certain = fault.tool == "sync-launches";
    printMessage(certain ? fmt::format("GPU fault: {} in {}", fault.message, fault.kernel)
                         : "GPU fault: " + fault.message);
    if (!certain)
        return printMessage("  --sync-launches names the very launch, if recorded, and `kerneltrail check` the line.");
    if (!fault.launch.empty()) printMessage("  launched with " + fault.launch);
    if (!fault.range.empty()) printMessage("  in the range " + fault.range);
    std::istringstream frames(fault.stack);
    for (std::string frame; std::getline(frames, frame);) printMessage("  from " + frame);
}

std::string linesText(const Digest& digest, const std::string& recording) {
    std::error_code ignored;
    if (!digest.hasContexts || !std::filesystem::is_regular_file(recording, ignored)) return {};
    Progress progress;
    const Result<TracePtr> trace = openTrace({&recording, 1}, {.use = EventUse::TotalsOrPart}, progress);
    const std::string text = trace ? topLinesText(**trace) : "";
    return text.empty() ? text : "\n" + text;
}

}  // namespace

ExitReport::ExitReport(const RecordRequest& request) : m_options(request.report), m_mayReplace(request.mayReplace) {
    if (request.settings.metrics.empty()) return;
    // A set has dozens of values for each launch, which its verdicts sum up.
    const MetricRequest metrics = resolveMetrics(request.settings.metrics);
    const bool onlySets = metrics.named.empty() && metrics.nvprof.empty();
    m_metricsReport = onlySets && !m_options.csv ? "verdicts" : "metrics";
}

Result<ExitReport> ExitReport::prepare(const RecordRequest& request, const OutputFile& trace) {
    ExitReport report(request);
    if (request.report.logFile.empty()) return report;
    const Result<std::string> path = expandOutputName(request.report.logFile);
    if (!path) return fail(path.error());
    if (std::error_code absent; std::filesystem::equivalent(*path, trace.path(), absent))
        return fail(fmt::format("--log-file and the trace are both {}: give them different names.", *path));
    return OutputFile::claim(*path, {request.mayReplace, isEarlierLog}).map([&](OutputFile log) {
        report.m_log.emplace(std::move(log));
        return std::move(report);
    });
}

Status ExitReport::saveLog(const Digest& digest, const std::string& recording) {
    // The program may have put a file of its own there.
    if (Status usable = checkOutput(m_log->path(), {m_mayReplace, isEarlierLog}); !usable) return usable;
    Result<DraftFile> draft = DraftFile::create(m_log->path());
    if (!draft) return fail(draft.error());
    return printTables(digest, recording, [&](std::string_view bytes) { return draft->write(bytes); }).and_then([&] {
        return draft->commit();
    });
}

Status ExitReport::printTables(const Digest& digest, const std::string& recording, const WriteBytes& write) const {
    std::vector<std::string_view> names;
    if (m_options.gpuTrace) names.emplace_back("gpu-trace");
    if (m_options.apiTrace) names.emplace_back("api-trace");
    const bool summarised = names.empty() && !m_options.csv;
    if (summarised) {
        const Status status = write(digest.summaryText() + linesText(digest, recording));
        if (!status || m_metricsReport.empty()) return status;
    } else if (names.empty()) {
        names = {"kernels", "copies", "api"};
    }
    if (!m_metricsReport.empty()) names.push_back(m_metricsReport);

    Progress progress;
    const Result<TracePtr> trace = openTrace({&recording, 1}, {}, progress);
    if (!trace) return fail(trace.error());
    const TableStyle style{.format = m_options.csv ? OutputFormat::Csv : OutputFormat::Table};
    for (const std::string_view name : names) {
        if (name == m_metricsReport && (*trace)->metrics().empty()) continue;
        if (summarised || name != names.front()) write("\n");
        const Status status = makeReport(name, *trace, TimeSpan::all(), progress).and_then([&](const TablePtr& table) {
            return writeTable(*table, style, write, progress);
        });
        if (!status) return status;
    }
    return {};
}

void ExitReport::printResults(const Digest& digest, const std::string& recording) {
    const Status logged = m_log ? saveLog(digest, recording) : Status();
    const bool wanted = !m_options.quiet || m_options.gpuTrace || m_options.apiTrace || m_options.csv;
    if (m_log ? !logged : wanted)
        if (const Status status = printTables(digest, recording, writeToDescriptor(STDERR_FILENO, "standard error"));
            !status)
            printMessage(status.error().message);
    if (!logged) printMessage(logged.error().message + ". The tables are above instead.");
    for (const Fault& fault : digest.faults) printFault(fault);
    for (const Notice& notice : digest.notices)
        if (notice.severity == Severity::Warning || !m_options.quiet) printMessage(notice.message);
}

void ExitReport::printDestination(const std::string& path, const Ending& ending) const {
    if (m_options.quiet) return;
    printMessage(
        fmt::format("{}; wrote {}{}", ending.description, quoteWord(path), ending.complete ? "" : " (incomplete)"));
}

}  // namespace kt::recorder
