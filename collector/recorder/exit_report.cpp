#include "collector/recorder/exit_report.h"

#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "model/analysis/kernel/metric_catalog.h"
#include "model/base/text.h"
#include "model/import/open.h"
#include "model/report/reports.h"
#include "model/report/table_writer.h"
#include "model/session/session.h"
#include "model/session/shell_words.h"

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

}  // namespace

void printMessage(std::string_view message) {
    writeToDescriptor(STDERR_FILENO, "standard error")(fmt::format("kerneltrail: {}\n", printable(message)));
}

Status checkOldLog(const std::string& path) {
    if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
    std::string head(512, '\0');
    head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
    if (head.find('\0') == std::string::npos && !head.starts_with("#!") && !isSessionFile(path)) return {};
    return fail(fmt::format(
        "{} is a trace, a session or a program: give --log-file another name, or --force to replace it.", path));
}

ExitReport::ExitReport(const RecordRequest& request) : m_options(request.report) {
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
    if (const Status old = request.mayReplace ? Status() : checkOldLog(*path); !old) return fail(old.error());
    return OutputFile::claim(*path, true).map([&](OutputFile log) {
        report.m_log.emplace(std::move(log));
        return std::move(report);
    });
}

Status ExitReport::printTables(const Digest& digest, const std::string& recording) {
    if (m_log) m_log->begin();
    const WriteBytes write = m_log ? writeToDescriptor(m_log->descriptor(), m_log->path())
                                   : writeToDescriptor(STDERR_FILENO, "standard error");
    std::vector<std::string_view> names;
    if (m_options.gpuTrace) names.emplace_back("gpu-trace");
    if (m_options.apiTrace) names.emplace_back("api-trace");
    const bool summarised = names.empty() && !m_options.csv;
    if (summarised) {
        const Status status = write(digest.summaryText());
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
    if (!m_options.quiet || m_log || m_options.gpuTrace || m_options.apiTrace || m_options.csv)
        if (const Status status = printTables(digest, recording); !status) printMessage(status.error().message);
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
