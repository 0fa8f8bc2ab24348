#include <algorithm>

#include "model/analysis/steps/step_cut.h"
#include "model/base/median.h"

namespace kt {
namespace {

/// When the last kernel of the same process and device ended that the graph's span leaves out before `kernel`.
std::optional<std::int64_t> doneBeforeSpan(const DependencyGraph& graph, const Node& kernel) {
    constexpr std::size_t mostCopies = 1000;
    const Trace& trace = *graph.trace;
    const Track& own = trace.track(kernel.track);
    std::optional<std::int64_t> doneNs;
    for (std::uint32_t index = 0; index < trace.trackCount(); ++index) {
        const Track& track = trace.track(TrackId{index});
        if (track.kind != TrackKind::Stream || track.process != own.process || track.device != own.device) continue;
        for (const Lane& lane : trace.lanes(TrackId{index})) {
            const std::size_t first = lane.find(graph.span).first;
            for (std::size_t back = 1; back <= std::min(first, mostCopies); ++back) {
                const Event event = lane.at(first - back);
                if (trace.descriptor(event).kind != EventKind::Kernel) continue;
                doneNs = std::max(doneNs.value_or(event.endNs), event.endNs);
                break;
            }
        }
    }
    return doneNs;
}

}  // namespace

void dropCutPieces(const DependencyGraph& graph, MainKernels kernels, StepCut& cut) {
    std::vector<Piece>& pieces = cut.pieces;
    const std::optional<TimeSpan> work = graph.trace->gpuSpan();
    if (graph.span == TimeSpan::all() || !work || pieces.size() < 2) return;
    const auto lengthOf = [](const Piece& piece) { return piece.last - piece.first; };
    std::vector<std::size_t> inner;
    for (const Piece& piece : std::span(pieces).subspan(1, pieces.size() - 2)) inner.push_back(lengthOf(piece));
    const std::size_t usual = medianOf(inner).value_or(std::max(lengthOf(pieces.front()), lengthOf(pieces.back())));

    const bool lastIsCut =
        graph.span.endNs < work->endNs && pieces.back().last == kernels.size() && lengthOf(pieces.back()) < usual;
    Piece& first = pieces.front();
    const bool beginsAtEdge = graph.span.startNs > work->startNs && first.first == 0;
    bool firstIsCut = beginsAtEdge && lengthOf(first) < usual;
    // A step includes the wait before its first kernel.
    if (first.first > 0 && graph.span.startNs > work->startNs && !cut.fromRanges) {
        const std::int64_t doneNs = graph.nodes[kernels[first.first - 1]].endNs;
        if (graph.pausedNs({doneNs, first.span.startNs}) == 0)
            first.span.startNs = std::min(first.span.startNs, doneNs);
    } else if (beginsAtEdge && !firstIsCut && !cut.fromRanges) {
        // A hand selects no better than to a hundredth of a step.
        const std::optional<std::int64_t> doneNs = doneBeforeSpan(graph, graph.nodes[kernels.front()]);
        if (doneNs && graph.pausedNs({*doneNs, first.span.startNs}) == 0) {
            firstIsCut = graph.span.startNs - *doneNs > (first.span.endNs - *doneNs) / 100;
            first.span.startNs = std::min(first.span.startNs, graph.span.startNs);
        }
    }
    if (lastIsCut) pieces.pop_back();
    if (firstIsCut) pieces.erase(pieces.begin());
}

}  // namespace kt
