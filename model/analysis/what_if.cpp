#include "model/analysis/what_if.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include "model/analysis/graph/rendezvous.h"
#include "model/analysis/graph/replayer.h"
#include "model/analysis/kernel_labels.h"
#include "model/base/name_search.h"
#include "model/base/names.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace kt {
namespace {

std::vector<NameId> kernelsCalled(const DependencyGraph& graph, std::string_view wanted) {
    const std::vector<NameId> ids = kernelsOf(graph);
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const NameId id : ids) names.push_back(demangle(graph.trace->name(id)));
    const std::vector<bool> called = namesCalled(names, demangle(wanted));
    std::vector<NameId> chosen;
    for (std::size_t index = 0; index < ids.size(); ++index)
        if (called[index]) chosen.push_back(ids[index]);
    return chosen;
}

}  // namespace

std::string WhatIf::sentence() const {
    const std::int64_t changeNs = std::abs(runNs - newRunNs);
    return fmt::format("If {} ({}, {}) ran {} times as fast, the run would take {} instead of {}: {} ({}) {}.", subject,
                       countOf(launches, "launch", "launches"), formatDuration(kernelNs), formatNumber(speedUp),
                       formatDuration(newRunNs), formatDuration(runNs), formatDuration(changeNs),
                       formatPercent(100.0 * double(changeNs) / double(std::max<std::int64_t>(runNs, 1))),
                       newRunNs > runNs ? "more" : "less");
}

Result<WhatIf> whatIf(const DependencyGraph& graph, std::string_view kernel, double speedUp) {
    constexpr double smallestFactor = 0.001;
    const Trace& trace = *graph.trace;
    if (!std::isfinite(speedUp) || speedUp < smallestFactor)
        return fail(fmt::format("a speed-up must be a number from {} up, such as 2 for twice as fast", smallestFactor));
    if (graph.missesAllWork()) return fail("a what-if needs GPU work, and the chosen span has none");
    if (!graph.run || trace.timeBase() != TimeBase::Measured)
        return fail("a what-if needs a timeline of GPU work with measured start times, and this trace has none");
    WhatIf answer{.speedUp = speedUp, .runNs = graph.run->durationNs()};
    std::vector<bool> chosen(trace.nameCount());
    for (const NameId name : kernelsCalled(graph, kernel)) {
        chosen[indexOf(name)] = true;
        answer.kernels.push_back(demangle(trace.name(name)));
        answer.subject = briefKernelName(graph, trace.name(name));
    }
    if (answer.kernels.size() > 1) answer.subject = countOf(answer.kernels.size(), "kernel");
    if (answer.kernels.empty())
        return fail(
            fmt::format("no kernel's name holds \"{}\"; kerneltrail stats lists the kernels", printable(kernel)));
    std::vector<Edit> edits;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        if (node.kind != EventKind::Kernel || !chosen[indexOf(trace.nameId(node.descriptor))]) continue;
        const std::int64_t waitNs = lastArrival(graph, id).startNs - node.startNs;
        edits.push_back({.node = id, .ownNs = waitNs + std::llround(double(node.ownNs - waitNs) / speedUp)});
        answer.kernelNs += node.ownNs;
    }
    answer.launches = edits.size();
    answer.newRunNs = answer.runNs - Replayer(graph).savingInStepNs(edits);
    return answer;
}

Result<WhatIf> whatIf(const DependencyGraph& graph, std::string_view question) {
    const std::size_t cut = question.rfind('=');
    // Some tools write a template's argument as "int=4", but then the name goes on.
    if (cut == std::string_view::npos || question.find_first_of(">)", cut) != std::string_view::npos ||
        question.ends_with("..."))
        return whatIf(graph, question, 2);
    std::string_view factor = question.substr(cut + 1);
    if (factor.ends_with('x')) factor.remove_suffix(1);
    double speedUp = 0;
    const auto [end, error] = std::from_chars(factor.data(), factor.data() + factor.size(), speedUp);
    const bool isNumber = error == std::errc{} && end == factor.data() + factor.size();
    return whatIf(graph, question.substr(0, cut), isNumber ? speedUp : 0);
}

}  // namespace kt
