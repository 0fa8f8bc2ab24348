#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/analysis/steps/steps.h"

namespace kt {

/// `stepsOf`, as if only these processes had run. They are sorted, and none stands for all. O(nodes).
Result<std::optional<Steps>> stepsOfProcesses(const DependencyGraph& graph, std::span<const ProcessId> processes,
                                              std::string_view marker);

}  // namespace kt
