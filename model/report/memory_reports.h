#pragma once

#include <cstdint>
#include <vector>

#include "model/report/reports.h"

namespace kt {

/// One row for each process, device and kind of memory. The peak includes what was allocated before `span`.
Result<TablePtr> memoryReport(const TracePtr& trace, TimeSpan span, Progress& progress);
/// The allocations in `span` that the trace shows no release of, but for those that an extract left `unfinished`.
Result<TablePtr> neverFreedReport(const TracePtr& trace, TimeSpan span, Progress& progress);

/// The memory that is held across the ends of a span.
struct MemoryAcross {
    bool heldBefore = false;
    std::vector<std::uint32_t> freedAfter;  ///< The ordinals of such allocations in the span, sorted.
};
Result<MemoryAcross> memoryAcross(const Trace& trace, TimeSpan span, Progress& progress);

}  // namespace kt
