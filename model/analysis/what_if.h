#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/analysis/graph/dependency_graph.h"

namespace kt {

/// The run, with some kernels made faster.
struct WhatIf {
    std::vector<std::string> kernels;  ///< Demangled.
    std::string subject;               ///< The kernel's label, or how many there are.
    double speedUp = 2;
    std::uint64_t launches = 0;
    std::int64_t kernelNs = 0;  ///< As recorded.
    std::int64_t runNs = 0;     ///< From the first to the last GPU work.
    std::int64_t newRunNs = 0;

    std::string sentence() const;
};

/// `kernel` is a mangled name, or anything that `namesCalled` takes. A speed-up under 1 slows down.
Result<WhatIf> whatIf(const DependencyGraph& graph, std::string_view kernel, double speedUp);
/// The same from "NAME", which means twice as fast, or "NAME=FACTOR".
Result<WhatIf> whatIf(const DependencyGraph& graph, std::string_view question);

}  // namespace kt
