#include <algorithm>

#include "model/attribution/collectives.h"
#include "query/tables/event_relation.h"
#include "query/tables/jobs.h"

namespace kt::query {
namespace {

struct StepRow {
    std::size_t job = 0;
    const Steps* steps = nullptr;
    std::size_t index = 0;
    std::size_t kind = 0;  ///< A place among the kinds of all jobs.

    TimeSpan span() const { return steps->spans[index]; }
};

class StepsRelation final : public RowRelation<StepRow> {
public:
    explicit StepsRelation(const Source& source) : RowRelation(source) {
        integer("step", "Counts from 1 in each job.", [](const StepRow& row) { return row.index + 1; });
        integer("start_ns", "When the GPU got to it.",
                [this](const StepRow& row) { return sinceOrigin(trace(), row.span().startNs); });
        integer("end_ns", "When the next began.",
                [this](const StepRow& row) { return sinceOrigin(trace(), row.span().endNs); });
        integer("duration_ns", "The time between the two.", [](const StepRow& row) { return row.span().durationNs(); });
        labels(
            "kind", "Such as training, evaluation, prefill, decode or step.",
            [](const StepRow& row) { return row.kind; }, [this](std::size_t kind) { return m_kinds[kind]; });
        boolean("warm_up", "It is one of the slow steps at the start.",
                [](const StepRow& row) { return row.index < row.steps->warmUp; });
        boolean("slow", "It took far longer than the median of its kind.",
                [](const StepRow& row) { return isOutlier(*row.steps, row.index); });
        integer<std::int32_t>("job", "As in kernels.", [](const StepRow& row) { return row.job + 1; });
        integer<std::int32_t>("rank", "The rank whose steps these are: the job's busiest.",
                              [this](const StepRow& row) { return rankOf(trace(), row.steps->process); });
        integer("pid", "Its process.", [this](const StepRow& row) { return trace().process(row.steps->process).pid; });
        integer<std::int32_t>("device", "Its GPU.",
                              [this](const StepRow& row) { return deviceNumber(trace(), row.steps->device); });
    }

    Status prepare(Progress& progress) override {
        m_jobs = jobsOf(trace());
        return findStepsOfJobs(source(), m_jobs, progress).map([&] {
            for (const Job& job : m_jobs)
                if (job.steps)
                    for (const StepKind& kind : job.steps->kinds) m_kinds.emplace_back(kind.name);
        });
    }

private:
    Status scan(Rows& rows, Progress& /*progress*/) const override {
        for (std::size_t job = 0, firstKind = 0; job < m_jobs.size(); ++job) {
            if (!m_jobs[job].steps) continue;
            const Steps& steps = *m_jobs[job].steps;
            for (std::size_t index = 0; index < steps.spans.size(); ++index)
                rows.add({job, &steps, index, firstKind + steps.kindOf[index]});
            firstKind += steps.kinds.size();
        }
        return {};
    }

    std::vector<Job> m_jobs;
    std::vector<std::string_view> m_kinds;
};

}  // namespace

std::unique_ptr<Relation> makeSteps(const Source& source) {
    return std::make_unique<StepsRelation>(source);
}

}  // namespace kt::query
