#pragma once

#include <string>
#include <unordered_map>

#include "model/base/distinct_labels.h"
#include "model/trace/trace.h"

namespace kt::gui {

/// For each name of a kernel, a short label that tells it from the trace's other kernels. O(descriptors).
std::unordered_map<NameId, std::string> kernelLabels(const Trace& trace, Shorten shorten);

}  // namespace kt::gui
