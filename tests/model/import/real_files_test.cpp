// Files that real profilers wrote, against those profilers' own summaries.

#include <gmock/gmock.h>

#include "model/import/common/byte_source.h"
#include "model/schema/notices.h"
#include "tests/model/analysis/analyzed.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

std::string producedFile(const std::string& name) {
    return sourcePath("tests/data/producers/" + name).string();
}

/// The number and the nanoseconds of such events.
std::pair<std::size_t, std::int64_t> totalsOfKinds(const Trace& trace, std::initializer_list<EventKind> kinds) {
    std::pair<std::size_t, std::int64_t> totals;
    for (const EventKind kind : kinds)
        for (const ListedEvent& it : eventsOf(trace, kind))
            totals = {totals.first + 1, totals.second + it.event.durationNs()};
    return totals;
}

TEST(RealFiles, AgreeWithTheirProducersAndRaiseNoFalseAlarm) {
    const std::map<std::string, std::pair<std::size_t, std::int64_t>> summaries{
        {"pytorch-graphs.json.gz", {202, 2'270'239}},  // From key_averages()
        {"pytorch-nested-graphs.json.gz", {123, 2'997'307}},
        {"pytorch-switched-nodes.json.gz", {67, 1'681'979}},
        {"jax.xplane.pb.gz", {156, 384'892}},  // From jax.profiler.ProfileData
        {"jax.trace.json.gz", {156, 384'892}}};
    for (const auto& [name, totals] : summaries) {
        const TracePtr trace = openFiles({producedFile(name)});
        EXPECT_EQ(totalsOfKinds(*trace, {EventKind::Kernel, EventKind::Copy, EventKind::Memset}), totals) << name;
        EXPECT_TRUE(trace->complete()) << noticesOf(*trace);
    }
}

TEST(RealFiles, JaxsMarkedStepsAreSteps) {
    for (const char* name : {"jax.xplane.pb.gz", "jax.trace.json.gz"}) {
        const AnalysisPtr analysis = analyzed(openFiles({producedFile(name)}));
        ASSERT_TRUE(analysis->steps) << name;
        EXPECT_EQ(analysis->steps->name, "train");
        EXPECT_EQ(analysis->steps->spans.size(), 4U);
    }
}

TEST(RealFiles, ProtonsStreamsShareOneClock) {
    const std::vector<ListedEvent> kernels =
        eventsOf(*openFiles({producedFile("proton.chrome_trace")}), EventKind::Kernel);
    std::vector<std::uint32_t> streams;
    streams.reserve(kernels.size());
    for (const ListedEvent& kernel : kernels) streams.push_back(*kernel.track.stream);
    EXPECT_THAT(streams, testing::ElementsAre(7, 13, 13, 7, 13, 13, 7, 13, 13));
}

TEST(RealFiles, NsightsGraphsAreWholeUntilAKernelIsTakenOut) {
    const std::string path = producedFile("nsys-graphs.sqlite.gz");
    const TracePtr whole = openFiles({path});
    EXPECT_EQ(totalsOfKinds(*whole, {EventKind::Kernel}), std::pair(std::size_t{472}, std::int64_t{12'482'827}));
    EXPECT_TRUE(whole->complete()) << noticesOf(*whole);

    const ScratchFolder folder;
    const std::string copy = folder.write("run.sqlite", Input::open(path).value()->peek(std::size_t{1} << 20));
    runSql(copy, "DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE correlationId = 361 AND graphNodeId % 2 = 1");
    const TracePtr lost = openFiles({copy});
    ASSERT_NE(findNotice(lost->notices(), "imported-work-lost"), nullptr);
    EXPECT_EQ(findNotice(lost->notices(), "imported-work-lost")->count, 3U);
}

TEST(RealFiles, NsightsGpuMetricsAreCounters) {
    const TracePtr trace = openFiles({producedFile("nsys-metrics.sqlite.gz")});
    ASSERT_EQ(trace->counterCount(), 2U);
    const auto peakOf = [&](CounterId id) {
        return std::ranges::max(trace->samples(id), {}, &CounterSample::value).value;
    };
    EXPECT_EQ(trace->counter(CounterId{0}).unit, "MHz");
    EXPECT_NEAR(peakOf(CounterId{0}), 1980, 0.01);
    EXPECT_EQ(trace->counter(CounterId{1}).device, DeviceId{0});
    EXPECT_EQ(trace->samples(CounterId{1}).size(), 181U);
    EXPECT_EQ(peakOf(CounterId{1}), 3);
}

}  // namespace
}  // namespace kt::test
