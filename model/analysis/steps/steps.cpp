#include "model/analysis/steps/steps.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "model/analysis/kernel_labels.h"
#include "model/analysis/steps/process_steps.h"
#include "model/analysis/steps/step_cut.h"
#include "model/attribution/call_finder.h"
#include "model/base/median.h"
#include "model/base/name_search.h"
#include "model/base/names.h"
#include "model/base/read_ahead.h"
#include "model/base/sorting.h"
#include "model/base/text.h"

namespace kt {
namespace {

struct MainRank {
    std::vector<NodeId> kernels;
    std::size_t peers = 0;  ///< See `Steps::ranks`.
};

MainRank mainRank(const DependencyGraph& graph, std::span<const ProcessId> processes) {
    if (graph.trace->timeBase() != TimeBase::Measured) return {};
    using Launched = std::vector<std::pair<NodeId, NodeId>>;  // A call and its kernel.
    struct Work {
        Launched launched;
        std::int64_t busyNs = 0;
    };
    std::map<std::pair<ProcessId, DeviceId>, Work> ranks;
    std::vector<Work*> ofTrack(graph.trace->trackCount());
    std::vector<bool> counts(ofTrack.size(), true);
    for (std::uint32_t index = 0; !processes.empty() && index < counts.size(); ++index)
        counts[index] = std::ranges::binary_search(processes, graph.trace->track(TrackId{index}).process);
    std::vector<bool> mayBeEarly(ofTrack.size(), graph.span != TimeSpan::all() && graph.callCount > 0);
    std::size_t most = 0;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = readAhead(graph.nodes[id]);
        if (!node.computes() || !counts[indexOf(node.track)]) continue;
        Work*& own = ofTrack[indexOf(node.track)];
        if (own == nullptr) own = &ranks[{graph.trace->track(node.track).process, graph.deviceOf(node)}];
        // Where the host runs ahead, a span begins with kernels whose calls came before it.
        std::vector<bool>::reference early = mayBeEarly[indexOf(node.track)];
        early = early && node.partner == noNode && findLaunchCall(*graph.trace, graph.event(node));
        own->launched.emplace_back(early ? 0 : std::min(id, node.partner), id);
        own->busyNs += node.communication ? 0 : node.ownNs;
        most = std::max(most, own->launched.size());
    }
    if (ranks.empty()) return {};
    Launched& busiest = std::ranges::max_element(ranks, {}, [&](const auto& entry) {
                            return std::pair(10 * entry.second.launched.size() > most, entry.second.busyNs);
                        })->second.launched;
    sortNearlySorted(busiest.begin(), busiest.end(), std::less{});
    std::vector<NodeId> kernels(busiest.size());
    std::ranges::transform(busiest, kernels.begin(), [](const auto& entry) { return entry.second; });
    const auto isPeer = [&](const auto& entry) { return 2 * entry.second.launched.size() > kernels.size(); };
    const auto peers = std::size_t(std::ranges::count_if(ranks, isPeer));
    return {std::move(kernels), peers};
}

/// Each request is a prefill and the tokens after it. Empty where there are too few.
std::vector<Piece> requestsOf(std::span<const Piece> tokens) {
    std::vector<Piece> requests;
    for (const Piece& token : tokens) {
        if (token.isPrefill) requests.push_back({token.span, token.first});
        if (requests.empty()) continue;
        requests.back().span.endNs = token.span.endNs;
        requests.back().last = token.last;
    }
    if (requests.size() < fewestSteps || 3 * requests.size() > tokens.size()) requests.clear();
    return requests;
}

/// A kind's name for each step.
std::vector<std::string_view> kindsOf(const DependencyGraph& graph, MainKernels kernels, std::span<const Piece> pieces,
                                      std::span<const Piece> tokens) {
    std::vector<std::string_view> names(pieces.size(), "step");
    if (!tokens.empty()) {
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            const auto own = std::ranges::upper_bound(tokens, pieces[index].first, {}, &Piece::last);
            const bool several = own != tokens.end() && own + 1 != tokens.end() && own[1].last <= pieces[index].last;
            names[index] = several ? "request" : own != tokens.end() && own->isPrefill ? "prefill" : "decode";
        }
        return names;
    }
    std::vector<std::size_t> lengths;
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        const MainKernels step = pieces[index].of(kernels);
        const bool trains = std::ranges::any_of(step, [&](NodeId id) {
            return graph.traits(graph.nodes[id]).backward || graph.traits(graph.nodes[id]).optimizes();
        });
        if (trains) names[index] = "training";
        lengths.push_back(step.size());
    }
    const bool someTrain = std::ranges::count(names, "training") > 0;
    const std::size_t usual = *medianOf(lengths);
    for (std::size_t index = 0; index < pieces.size(); ++index) {
        if (names[index] == "training") continue;
        names[index] = someTrain                        ? "evaluation"
                       : 2 * lengths[index] > 3 * usual ? "long step"
                       : 3 * lengths[index] < 2 * usual ? "short step"
                                                        : "step";
    }
    // An odd one is an outlier, and no kind.
    std::map<std::string_view, std::size_t> counts;
    for (const std::string_view name : names) ++counts[name];
    const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    for (std::string_view& name : names)
        if (counts[name] < fewestSteps) name = commonest;
    return names;
}

/// Sets `kinds` and `kindOf`. A step of a kind that comes only in the warm-up counts as one of the main kind.
void measureKinds(std::span<const std::string_view> names, Steps& steps) {
    std::map<std::string_view, std::vector<std::int64_t>> durationsNs;
    for (std::size_t index = steps.warmUp; index < names.size(); ++index)
        durationsNs[names[index]].push_back(steps.spans[index].durationNs());
    steps.kinds.clear();
    for (auto& [name, valuesNs] : durationsNs) {
        StepKind& kind = steps.kinds.emplace_back(std::string(name), valuesNs.size());
        for (const std::int64_t ns : valuesNs) kind.totalNs += ns;
        kind.medianNs = *medianOf(valuesNs);
        kind.deviationNs = medianDeviationOf(std::move(valuesNs), kind.medianNs);
    }
    std::ranges::stable_sort(steps.kinds, std::greater{}, [](const StepKind& kind) {
        return std::pair(kind.name == "training", kind.medianNs * std::int64_t(kind.count));
    });
    steps.kindOf.resize(names.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto kind = std::ranges::find(steps.kinds, names[index], &StepKind::name);
        steps.kindOf[index] = kind == steps.kinds.end() ? 0 : std::uint8_t(kind - steps.kinds.begin());
    }
}

/// Frameworks also compile, capture or rearrange in their second and third steps, after a quick first one.
std::size_t warmUpOf(const Steps& steps) {
    constexpr std::size_t earlySteps = 3;
    std::size_t count = 0;
    for (std::size_t index = 0; 2 * index + 1 < steps.spans.size(); ++index) {
        const std::int64_t ns = steps.spans[index].durationNs();
        const std::int64_t medianNs = steps.kinds[steps.kindOf[index]].medianNs;
        // A first step that runs other kernels than the rest may have taken the start of the next for its own.
        const bool isRemnant = count > 0 && 2 * ns < medianNs;
        if ((ns > 2 * medianNs && index < earlySteps) || (index == count && (isRemnant || isOutlier(steps, index))))
            count = index + 1;
    }
    return count;
}

Steps stepsFrom(const DependencyGraph& graph, const MainRank& rank, StepCut cut, std::span<const Piece> tokens) {
    const MainKernels kernels = rank.kernels;
    const Node& kernel = graph.nodes[kernels.front()];
    Steps steps{.name = std::move(cut.name),
                .fromRanges = cut.fromRanges,
                .device = graph.deviceOf(kernel),
                .process = graph.trace->track(kernel.track).process,
                .ranks = rank.peers};
    for (const Piece& piece : cut.pieces) {
        if (!steps.spans.empty() && graph.pausedNs({steps.spans.back().endNs, piece.span.startNs}) == 0)
            steps.spans.back().endNs = piece.span.startNs;
        steps.spans.push_back(piece.span);
    }
    const std::vector<std::string_view> names = kindsOf(graph, kernels, cut.pieces, tokens);
    measureKinds(names, steps);
    steps.warmUp = warmUpOf(steps);
    measureKinds(names, steps);
    for (std::size_t index = 0; index < steps.spans.size(); ++index)
        if (isOutlier(steps, index)) steps.outliers.push_back(index);
    std::ranges::stable_sort(steps.outliers, std::greater{},
                             [&](std::size_t index) { return steps.spans[index].durationNs(); });
    addPhases(graph, kernels, cut.pieces, tokens, steps);
    return steps;
}

std::vector<Piece> tokensOf(const std::optional<StepCut>& sequence) {
    return sequence && std::ranges::any_of(sequence->pieces, &Piece::isPrefill) ? sequence->pieces
                                                                                : std::vector<Piece>();
}

StepCut cutByKernel(const DependencyGraph& graph, MainKernels kernels, std::string_view marker) {
    const std::vector<NameId> ids = kernelsOf(graph);
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const NameId id : ids) names.push_back(demangle(graph.trace->name(id)));
    const std::vector<bool> called = namesCalled(names, marker);
    if (std::ranges::count(called, true) > 1 &&
        !std::ranges::any_of(names, [&](const std::string& name) { return shortName(name) == marker; }))
        return {};
    std::vector<bool> begins(graph.trace->nameCount());
    for (std::size_t index = 0; index < ids.size(); ++index) begins[indexOf(ids[index])] = called[index];
    StepCut cut;
    for (std::size_t at = 0; at < kernels.size(); ++at) {
        if (!begins[indexOf(graph.trace->nameId(graph.nodes[kernels[at]].descriptor))]) continue;
        const std::size_t length = cut.pieces.empty() ? 1 : at - cut.pieces.back().first;
        if (!cut.pieces.empty()) cut.pieces.back().last = at;
        cut.pieces.push_back({.first = at, .last = std::min(at + length, kernels.size())});
        if (cut.name.empty()) cut.name = briefName(graph, graph.nodes[kernels[at]]);
    }
    timePieces(graph, kernels, cut.pieces);
    return cut;
}

Result<Steps> markedSteps(const DependencyGraph& graph, const MainRank& rank, std::string_view marker) {
    const MainKernels kernels = rank.kernels;
    if (kernels.empty()) return fail("steps need a timeline of kernels with measured start times, and there is none");
    StepCut cut = cutByNamedRanges(graph, kernels, marker);
    const std::optional<StepCut> sequence = cutBySequence(graph, kernels);
    // The kernel that begins each step may come again within it.
    if (cut.pieces.empty())
        cut = sequence && sequence->name == marker ? *sequence : cutByKernel(graph, kernels, marker);
    dropCutPieces(graph, kernels, cut);
    if (cut.pieces.size() < 2)
        return fail(
            fmt::format("steps need two ranges, marks or kernels called \"{}\", and there {}", printable(marker),
                        cut.pieces.empty() ? "are none; give the name of one of them, as kerneltrail stats lists it"
                                           : "is only one"));
    return stepsFrom(graph, rank, std::move(cut), tokensOf(sequence));
}

std::optional<Steps> unmarkedSteps(const DependencyGraph& graph, const MainRank& rank) {
    const MainKernels kernels = rank.kernels;
    if (kernels.empty()) return std::nullopt;
    std::optional<StepCut> sequence = cutBySequence(graph, kernels);
    const std::vector<Piece> tokens = tokensOf(sequence);
    std::optional<StepCut> cut = cutByRanges(graph, kernels, sequence ? &*sequence : nullptr);
    if (!cut && sequence) {
        cut = std::move(sequence);
        if (std::vector<Piece> requests = requestsOf(tokens); !requests.empty()) {
            cut->name = briefName(graph, graph.nodes[kernels[requests.back().first]]);
            cut->pieces = std::move(requests);
        }
    }
    if (cut) dropCutPieces(graph, kernels, *cut);
    if (!cut || cut->pieces.size() < 2) return std::nullopt;
    return stepsFrom(graph, rank, std::move(*cut), tokens);
}

}  // namespace

bool isOutlier(const Steps& steps, std::size_t index) {
    const StepKind& kind = steps.kinds[steps.kindOf[index]];
    // Six median deviations are four standard ones. Steady steps have next to none, hence the floor.
    return steps.spans[index].durationNs() > kind.medianNs + std::max(6 * kind.deviationNs, kind.medianNs / 6);
}

std::optional<Steps> findSteps(const DependencyGraph& graph) {
    return unmarkedSteps(graph, mainRank(graph, {}));
}

Result<std::optional<Steps>> stepsOf(const DependencyGraph& graph, std::string_view marker) {
    return stepsOfProcesses(graph, {}, marker);
}

Result<std::optional<Steps>> stepsOfProcesses(const DependencyGraph& graph, std::span<const ProcessId> processes,
                                              std::string_view marker) {
    const MainRank rank = mainRank(graph, processes);
    if (marker.empty()) return unmarkedSteps(graph, rank);
    return markedSteps(graph, rank, marker).map([](Steps steps) { return std::optional(std::move(steps)); });
}

}  // namespace kt
