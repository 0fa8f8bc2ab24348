#include "query/tables/jobs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "model/analysis/steps/process_steps.h"
#include "model/attribution/collectives.h"

namespace kt::query {
namespace {

TimeSpan spanOfBoth(TimeSpan one, TimeSpan other) {
    return {std::min(one.startNs, other.startNs), std::max(one.endNs, other.endNs)};
}

std::map<ProcessId, TimeSpan> gpuSpansOf(const Trace& trace) {
    std::map<ProcessId, TimeSpan> spans;
    for (std::uint32_t index = 0; index < trace.trackCount(); ++index) {
        const Track& track = trace.track(TrackId{index});
        if (track.kind != TrackKind::Stream) continue;
        for (const Lane& lane : trace.lanes(TrackId{index})) {
            if (lane.empty()) continue;
            const TimeSpan own{lane.at(0).startNs, lane.at(lane.size() - 1).endNs};
            TimeSpan& whole = spans.try_emplace(track.process, own).first->second;
            whole = spanOfBoth(whole, own);
        }
    }
    return spans;
}

}  // namespace

std::vector<Job> jobsOf(const Trace& trace) {
    struct RankedJob {
        std::size_t place = 0;
        TimeSpan span;
        std::set<std::uint32_t> ranks;
    };
    std::vector<Job> jobs;
    std::vector<RankedJob> ranked;  // The latest comes first, and wins a tie.
    for (const auto& [process, span] : gpuSpansOf(trace)) {
        const std::optional<std::uint32_t> rank = rankOf(trace, process);
        if (!rank) {
            jobs.push_back({{process}});
            continue;
        }
        // A rank's child has its rank too, and so begins a job. Ranks work in step, so the nearest in time is the one.
        constexpr double unfit = std::numeric_limits<double>::infinity();
        const auto distance = [&, during = span](const RankedJob& job) {
            if (job.ranks.contains(*rank) || job.span.startNs >= during.endNs || during.startNs >= job.span.endNs)
                return unfit;
            return std::abs(static_cast<double>(job.span.startNs) - static_cast<double>(during.startNs)) +
                   std::abs(static_cast<double>(job.span.endNs) - static_cast<double>(during.endNs));
        };
        auto own = std::ranges::min_element(ranked, {}, distance);
        if (own == ranked.end() || distance(*own) == unfit) {
            own = ranked.insert(ranked.begin(), {jobs.size(), span});
            jobs.emplace_back();
        }
        own->span = spanOfBoth(own->span, span);
        own->ranks.insert(*rank);
        jobs[own->place].processes.push_back(process);
    }
    return jobs;
}

Status findStepsOfJobs(const Source& source, std::span<Job> jobs, Progress& progress) {
    const Result<DependencyGraphPtr> graph = buildDependencyGraph(source.trace, source.span, progress);
    if (!graph) return fail(graph.error());
    for (Job& job : jobs) {
        if (progress.isCancelled()) return cancelled();
        job.steps = stepsOfProcesses(**graph, job.processes, source.stepMarker).value_or(std::nullopt);
    }
    if (source.stepMarker.empty() || std::ranges::any_of(jobs, [](const Job& job) { return job.steps.has_value(); }))
        return {};
    return stepsOf(**graph, source.stepMarker).map([](const std::optional<Steps>&) {});
}

}  // namespace kt::query
