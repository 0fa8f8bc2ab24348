#pragma once

#include <vector>

#include "model/analysis/analysis.h"

namespace kt {

std::vector<Lack> findLacks(const DependencyGraph& graph);

/// Whether the metrics of some kernel tell how well its accesses coalesce.
bool judgesCoalescing(const Trace& trace);

}  // namespace kt
