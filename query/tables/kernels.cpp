#include <algorithm>
#include <map>

#include "model/attribution/attribution.h"
#include "model/base/names.h"
#include "query/tables/event_relation.h"
#include "query/tables/jobs.h"

namespace kt::query {
namespace {

/// One more than the descriptor of the innermost range around a call; 0 for none.
std::uint32_t innermostRange(const EnclosingRanges::Sweep& ranges) {
    std::optional<Event> inner;
    for (const EnclosingRanges::Sweep::OpenRange& open : ranges.open()) {
        const Event range = open.ref().event;
        if (!inner || std::pair(range.startNs, inner->endNs) >= std::pair(inner->startNs, range.endNs)) inner = range;
    }
    return inner ? static_cast<std::uint32_t>(inner->descriptor) + 1 : 0;
}

/// A row's `related` is one more than the ordinal of its call, or 0. Its `key` is its `innermostRange`.
class KernelsRelation final : public EventRelation {
public:
    explicit KernelsRelation(const Source& source) : EventRelation(source) {
        addIdAndStart();
        addEndAndDuration();
        addName();
        labels(
            "short_name", "Without namespaces, parameters and most template arguments.",
            [this](const EventRow& row) { return trace().nameId(row.event.descriptor); },
            [this](NameId id) { return shortName(trace().name(id)); });
        addRankAndDevice();
        addStream();
        integer<std::int32_t>(
            "job", "Tells separate runs apart, from 1 in the order of the files. Ranks that ran together are one job.",
            [this](const EventRow& row) { return jobOf(row) + 1; });
        integer("step", "The step of its job in which it started.",
                [this](const EventRow& row) { return stepAt(row); });
        labels(
            "range", "The innermost NVTX range around its launch.", [](const EventRow& row) { return row.key; },
            [this](std::uint32_t key) {
                return key == 0 ? std::string_view() : trace().descriptor(DescriptorId{key - 1}).name;
            });
        addCode();
        integer("call_id", "The event_id of the call that launched it.",
                [](const EventRow& row) { return row.related == 0 ? std::nullopt : std::optional(row.related - 1); });
        addSize("grid", "In blocks.", &KernelDetail::grid);
        addSize("block", "In threads.", &KernelDetail::block);
        addCount("registers", "For each thread.", &KernelDetail::registers);
        addCount("static_shared_bytes", "For each block.", &KernelDetail::staticSharedBytes);
        addCount("dynamic_shared_bytes", "For each block.", &KernelDetail::dynamicSharedBytes);
        integer("graph_node", "Its node, where a CUDA graph launched it.",
                [this](const EventRow& row) { return detailOf(row).graphNode; });
    }

    Status prepare(Progress& progress) override {
        splitByName(trace().eventCount(EventKind::Kernel), 1);
        m_jobs = jobsOf(trace());
        m_jobOfTrack.resize(trace().trackCount());
        std::map<ProcessId, std::size_t> jobOfProcess;
        for (std::size_t job = 0; job < m_jobs.size(); ++job)
            for (const ProcessId process : m_jobs[job].processes) jobOfProcess[process] = job;
        for (std::uint32_t index = 0; index < m_jobOfTrack.size(); ++index)
            m_jobOfTrack[index] = jobOfProcess[trace().track(TrackId{index}).process];
        const Status found = has("step") ? findStepsOfJobs(source(), m_jobs, progress) : Status();
        return found.and_then([&] { return EventRelation::prepare(progress); });
    }

private:
    const KernelDetail& detailOf(const EventRow& row) const {
        static constexpr KernelDetail nothing;
        const KernelDetail* detail = trace().descriptor(row.event).kernel();
        return detail != nullptr ? *detail : nothing;
    }

    void addSize(const std::string& name, std::string_view meaning, std::optional<Dim3> KernelDetail::* size) {
        for (const auto& [suffix, axis] : {std::pair("_x", &Dim3::x), {"_y", &Dim3::y}, {"_z", &Dim3::z}}) {
            integer(name + suffix, meaning, [this, size, along = axis](const EventRow& row) {
                const std::optional<Dim3>& known = detailOf(row).*size;
                return known ? std::optional((*known).*along) : std::nullopt;
            });
        }
    }

    void addCount(std::string name, std::string_view meaning, std::optional<std::uint32_t> KernelDetail::* count) {
        integer(std::move(name), meaning, [this, count](const EventRow& row) { return detailOf(row).*count; });
    }

    std::size_t jobOf(const EventRow& row) const { return m_jobOfTrack[indexOf(row.track)]; }

    std::optional<std::int64_t> stepAt(const EventRow& row) const {
        const std::optional<Steps>& steps = m_jobs[jobOf(row)].steps;
        if (!steps) return std::nullopt;
        const auto after = std::ranges::upper_bound(steps->spans, row.event.startNs, {}, &TimeSpan::startNs);
        if (after == steps->spans.begin() || !after[-1].contains(row.event.startNs)) return std::nullopt;
        return after - steps->spans.begin();
    }

    Status scan(Rows& rows, Progress& progress) const override {
        const bool wantsRanges = has("range");
        std::uint32_t range = 0;
        return LaunchSweep::ofWorkIn(trace(), source().span).forEach(progress, [&](const Launch& launch) {
            if (trace().descriptor(launch.work.event).kind != EventKind::Kernel) return;
            if (wantsRanges && launch.call)
                if (const EnclosingRanges::Sweep& ranges = launch.ranges(); ranges.changed())
                    range = innermostRange(ranges);
            rows.add({.event = launch.work.event,
                      .track = launch.work.track,
                      .context = launch.context(),
                      .ordinal = launch.workOrdinal,
                      .related = launch.call ? launch.callOrdinal + 1 : 0,
                      .key = launch.call ? range : 0},
                     bucketOf(launch.work.event));
        });
    }

    std::vector<Job> m_jobs;
    std::vector<std::size_t> m_jobOfTrack;
};

}  // namespace

std::unique_ptr<Relation> makeKernels(const Source& source) {
    return std::make_unique<KernelsRelation>(source);
}

}  // namespace kt::query
