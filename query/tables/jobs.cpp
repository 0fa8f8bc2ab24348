#include "query/tables/jobs.h"

#include <algorithm>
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
    std::vector<RankedJob> ranked;  // The latest comes first.
    for (const auto& [process, span] : gpuSpansOf(trace)) {
        const std::optional<std::uint32_t> rank = rankOf(trace, process);
        if (!rank) {
            jobs.push_back({{process}});
            continue;
        }
        // The files of one job usually come together, so the latest job that fits is the one.
        auto own = std::ranges::find_if(ranked, [&, during = span](const RankedJob& job) {
            return !job.ranks.contains(*rank) && job.span.startNs < during.endNs && during.startNs < job.span.endNs;
        });
        if (own == ranked.end()) {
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
