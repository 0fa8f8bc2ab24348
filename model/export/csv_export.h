#pragma once

#include <functional>
#include <string_view>

#include "model/base/progress.h"
#include "model/base/result.h"
#include "model/trace/trace.h"

namespace kt {

/// Writes the trace's events, summaries and metrics as one table that `importText` reads back.
/// No cell can become a spreadsheet formula. `write` is given the text in large pieces.
Status exportCsv(const Trace& trace, const std::function<void(std::string_view)>& write, Progress& progress);

}  // namespace kt
