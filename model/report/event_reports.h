#pragma once

// Reports with one row for each event, by start.

#include <cstdint>
#include <vector>

#include "model/report/reports.h"

namespace kt {

Result<TablePtr> gpuTraceReport(const TracePtr& trace, TimeSpan span, Progress& progress);
Result<TablePtr> apiTraceReport(const TracePtr& trace, TimeSpan span, Progress& progress);
Result<TablePtr> eventsReport(const TracePtr& trace, TimeSpan span, Progress& progress);
/// Launch calls for which the GPU reported nothing. After a crash, the culprit is usually the first of them.
/// Fails for an extract that has such calls among others whose work it cut off.
Result<TablePtr> missingReport(const TracePtr& trace, TimeSpan span, Progress& progress);
/// The ordinals of the launch calls whose work the trace does not hold, for whatever reason.
Result<std::vector<std::uint32_t>> launchesWithoutWork(const Trace& trace, TimeSpan span, Progress& progress);

}  // namespace kt
