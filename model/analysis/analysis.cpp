#include "model/analysis/analysis.h"

#include <algorithm>
#include <future>
#include <utility>

#include "model/base/names.h"
#include "model/base/os/processes.h"
#include "model/base/out_of_memory.h"
#include "model/base/parallel.h"
#include "model/base/read_ahead.h"

namespace kt {
namespace {

std::vector<KernelShare> rankKernels(const DependencyGraph& graph, const CriticalPath& path) {
    const Trace& trace = *graph.trace;
    std::vector<KernelShare> kernels;
    std::vector<std::uint32_t> rowOfName(trace.nameCount(), noNode);
    for (const Node& node : graph.nodes) {
        if (readAhead(node).kind != EventKind::Kernel) continue;
        const NameId name = trace.nameId(node.descriptor);
        std::uint32_t& row = rowOfName[indexOf(name)];
        if (row == noNode) {
            row = static_cast<std::uint32_t>(kernels.size());
            kernels.push_back({.name = demangle(trace.name(name)), .longest = graph.event(node)});
            if (!path.rows.empty()) kernels.back().criticalNs = 0;
        }
        KernelShare& kernel = kernels[row];
        ++kernel.launches;
        kernel.totalNs += node.ownNs;
        if (node.ownNs > kernel.longest.event.durationNs()) kernel.longest = graph.event(node);
    }
    for (const PathRow& row : path.rows) {
        if (row.kind != SegmentKind::Work || trace.descriptor(row.longest->event).kind != EventKind::Kernel) continue;
        kernels[rowOfName[indexOf(trace.nameId(row.longest->event.descriptor))]].criticalNs = row.criticalNs;
    }
    std::ranges::stable_sort(kernels, std::greater{}, [](const KernelShare& kernel) {
        return std::pair(kernel.criticalNs.value_or(0), kernel.totalNs);
    });
    return kernels;
}

/// The parts that the findings don't depend on.
Status describeRun(Analysis& analysis, std::span<const MeasuredLaunch> launches, const Progress& progress) {
    const DependencyGraph& graph = *analysis.graph;
    analysis.missingData = findMissingData(graph, launches);
    analysis.judgesCoalescing = std::ranges::any_of(launches, &MeasuredLaunch::tellsCoalescing);
    if (graph.trace->timeBase() == TimeBase::Measured) {
        analysis.path = findCriticalPath(graph);
        if (progress.isCancelled()) return cancelled();
        analysis.idle = summarizeIdleGaps(graph);
    }
    analysis.kernels = rankKernels(graph, analysis.path);
    return {};
}

Result<AnalysisPtr> runAnalysis(const TracePtr& trace, TimeSpan span, Progress& progress, std::string_view stepMarker) {
    // The breakdown needs no graph, so it takes the time in which building that leaves a core idle.
    Progress aside;
    auto brokenDown = std::async(std::launch::async, [&] {
        os::lowerThreadPriority();
        // It fails only when cancelled, and then nobody asks for the result.
        return breakDown(*trace, span, aside).value_or(std::vector<DeviceBreakdown>());
    });
    Progress building(progress, 0, 0.5);
    auto built = buildDependencyGraph(trace, span, building);
    if (!built) {
        aside.cancel();
        return fail(built.error());
    }
    auto analysis = std::make_shared<Analysis>(Analysis{.graph = *built});
    const DependencyGraph& graph = **built;
    if (trace->timeBase() == TimeBase::Measured) analysis->run = graph.run;

    const std::vector<MeasuredLaunch> launches = measuredLaunches(*trace);
    auto described = std::async(std::launch::async, [&] { return describeRun(*analysis, launches, progress); });
    auto found = stepsOf(graph, stepMarker);
    if (!found) return fail(found.error());
    analysis->steps = std::move(*found);
    const Steps* steps = analysis->steps ? &*analysis->steps : nullptr;
    Progress finding(progress, 0.5, 1);
    auto findings = findProblems(graph, launches, steps, finding);
    if (steps != nullptr) {
        analysis->stepWork = workOfStep(graph, *steps);
        analysis->stepShares = sharesOfStep(graph, *steps);
    }
    // A pause would pass for idle time.
    if (steps != nullptr && trace->contextCount() > 0 && graph.pausedNs(steps->steady()) == 0) {
        Progress counting(progress, 1, 1);
        analysis->stepFlops = modelFlops(*trace, steps->steady(), counting).value_or(std::nullopt);
    }
    if (analysis->run)
        analysis->startUp = findPathUpTo(
            graph, std::max(steps != nullptr ? steps->steady().startNs : graph.run->startNs, graph.run->startNs));
    if (const Status status = described.get(); !status) return fail(status.error());
    if (!findings) return fail(findings.error());
    analysis->devices = brokenDown.get();
    analysis->findings = std::move(*findings);
    return analysis;
}

}  // namespace

Result<AnalysisPtr> analyze(const TracePtr& trace, TimeSpan span, Progress& progress, std::string_view stepMarker) {
    return withinMemory("analyse the trace", [&] { return runAnalysis(trace, span, progress, stepMarker); });
}

}  // namespace kt
