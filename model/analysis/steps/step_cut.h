#pragma once

// What the parts of step detection pass to each other.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/analysis/steps/steps.h"

namespace kt {

inline constexpr std::size_t fewestSteps = 3;

/// The kernels of the busiest process and device, in the order of their launches, which repeats even
/// where streams run side by side.
using MainKernels = std::span<const NodeId>;

/// A step, or a pass through a model.
struct Piece {
    TimeSpan span;
    std::size_t first = 0;  ///< Its part of the `MainKernels`.
    std::size_t last = 0;
    bool isPrefill = false;

    MainKernels of(MainKernels kernels) const { return kernels.subspan(first, last - first); }
};

struct StepCut {
    std::string name;
    bool fromRanges = false;
    std::vector<Piece> pieces;  ///< In order.
};

// step_ranges.cpp
/// The best of the ranges that repeat around most launches. `sequence` tells those apart that repeat within a step.
std::optional<StepCut> cutByRanges(const DependencyGraph& graph, MainKernels kernels, const StepCut* sequence);
/// By the ranges, or else the marks, with this name. Without pieces where there are none.
StepCut cutByNamedRanges(const DependencyGraph& graph, MainKernels kernels, std::string_view name);

// step_sequence.cpp
/// Where a language model generates text, each piece makes one token.
std::optional<StepCut> cutBySequence(const DependencyGraph& graph, MainKernels kernels);
/// Gives pieces their spans. Each begins when the kernels before it are done.
void timePieces(const DependencyGraph& graph, MainKernels kernels, std::vector<Piece>& pieces);

// step_edges.cpp
/// Where the graph is of a span, leaves out a first or last piece of which that span holds only a part.
void dropCutPieces(const DependencyGraph& graph, MainKernels kernels, StepCut& cut);

// step_phases.cpp
/// Sets `phases`, `phaseSpans` and `idleNs`. `tokens` may be empty.
void addPhases(const DependencyGraph& graph, MainKernels kernels, std::span<const Piece> pieces,
               std::span<const Piece> tokens, Steps& steps);

}  // namespace kt
