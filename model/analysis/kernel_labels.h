#pragma once

// What sentences call the kernels of a graph: the labels that tables give them.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/analysis/graph/dependency_graph.h"

namespace kt {

/// The names of the kernels among the nodes. O(nodes).
std::vector<NameId> kernelsOf(const DependencyGraph& graph);

/// For `DependencyGraph::kernelLabels`: those kernels, and the ones that only metrics or summaries name.
std::map<std::string_view, std::string> labelKernels(const DependencyGraph& graph);

/// `kernel` is spelled as in the trace. Different kernels get different labels, cut to length where they stay so.
std::string briefKernelName(const DependencyGraph& graph, std::string_view kernel);
/// That for a kernel; for any other node, the `briefName` of its descriptor.
std::string briefName(const DependencyGraph& graph, const Node& node);

}  // namespace kt
