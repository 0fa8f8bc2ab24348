#include "model/analysis/kernel/kernel_profile.h"

#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/analysis/kernel/metric_catalog.h"
#include "model/analysis/kernel/metric_names.h"
#include "model/analysis/kernel/source_profile.h"
#include "model/load/open.h"
#include "tests/support/paths.h"
#include "tests/support/trace_maker.h"

namespace kt {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Metric value(std::string_view name, double number, std::optional<std::uint64_t> launch = 0) {
    return {.kernel = "k", .launch = launch, .name = name, .value = number};
}

Verdict verdictFor(std::vector<Metric> metrics) {
    return judgeKernel(kernelFacts(metrics));
}

/// The profiles of an imported file, for each kernel whose name holds `word`. Empty where the corpus is absent.
std::vector<KernelProfile> profilesIn(std::string_view file, std::string_view word) {
    const std::string path = test::corpusPath(file).string();
    if (!std::filesystem::exists(path)) return {};
    Progress progress;
    static std::vector<TracePtr> kept;
    const TracePtr trace = kept.emplace_back(openTrace({&path, 1}, {}, progress).value());
    std::vector<KernelProfile> profiles;
    const auto subjects = kernelSubjects(*trace, progress).value();
    for (const KernelSubject& subject : subjects)
        if (subject.kernel.find(word) != std::string_view::npos) profiles.push_back(kernelProfile(*trace, subject));
    EXPECT_FALSE(profiles.empty()) << word;
    return profiles;
}

TEST(Verdict, NamesTheBusierSideOrLatency) {
    EXPECT_EQ(verdictFor({value(metric::computeUse, 85), value(metric::memoryUse, 30)}).bound, Bound::Compute);
    EXPECT_EQ(verdictFor({value(metric::computeUse, 20), value(metric::memoryUse, 30)}).bound, Bound::Latency);
    EXPECT_EQ(verdictFor({value(metric::computeUse, 20), value(metric::memoryUse, 90), value(metric::dramUse, 90),
                          value(metric::l2Use, 92)})
                  .sentence,
              "Bound by memory (device memory): it runs at 90% of its peak, and compute at 20%.");
}

TEST(Verdict, SharedMemoryThatFeedsBusyTensorCoresIsNotTheLimit) {
    const auto verdictAt = [](double tensorPercent, double dramPercent) {
        return verdictFor({value(metric::computeUse, tensorPercent), value(metric::tensorUse, tensorPercent),
                           value(metric::memoryUse, 94), value(metric::dramUse, dramPercent)});
    };
    EXPECT_EQ(verdictAt(93, 20).sentence, "Bound by compute (tensor cores): they run at 93% of their peak.");
    EXPECT_EQ(verdictAt(93, 94).bound, Bound::Memory);
    EXPECT_EQ(verdictAt(50, 20).bound, Bound::Memory);
    const std::vector withoutTheirCounter{value(metric::computeUse, 93), value(metric::memoryUse, 94)};
    EXPECT_EQ(judgeKernel(kernelFacts(withoutTheirCounter, "nvjet_tst_64x64")).bound, Bound::Compute);
    EXPECT_EQ(judgeKernel(kernelFacts(withoutTheirCounter, "volta_sgemm_64x64")).bound, Bound::Memory);
}

TEST(KernelProfile, ARecordedProductIsAtTheTensorCoresRoof) {
    const auto profiles = profilesIn("../recordings/gemm.ktrace", "nvjet");
    if (profiles.empty()) GTEST_SKIP() << "no shared recordings";
    EXPECT_EQ(profiles[0].verdict.bound, Bound::Compute);
    const KernelFacts& facts = profiles[0].facts;
    const RooflinePoint& point = facts.roofline.at(0);
    EXPECT_EQ(point.roof.label(), "fp16/bf16 tensor cores");
    EXPECT_TRUE(point.estimated);
    EXPECT_NEAR(point.flopsPerSecond * *facts.durationNs / 1e9 / (2.0 * 8192 * 8192 * 8192), 1, 0.02);
}

TEST(KernelFacts, CountsEachOperationOfTheTensorCoresOnce) {
    const std::vector metrics{value(metric::duration, 1e9),
                              value(metric::dramBytes, 10),
                              value(metric::smClock, 1000),
                              value(metric::tensorHalves, 300),
                              value("sm__ops_path_tensor_src_fp16_dst_fp32.sum", 300),
                              value("sm__ops_path_tensor_src_bf16_dst_fp32.sum", 200)};
    const KernelFacts facts = kernelFacts(metrics, "k", {.computeMajor = 8, .computeMinor = 0, .smCount = 2});
    ASSERT_EQ(facts.roofline.size(), 1U);
    EXPECT_EQ(facts.roofline[0].flopsPerSecond, 500);
    EXPECT_EQ(facts.roofline[0].roof.peakFlopsPerSecond, 2 * 2048 * 1000);
    EXPECT_EQ(facts.roofs.size(), 4U);
}

TEST(Verdict, GuessesNothingFromHalfTheFigures) {
    EXPECT_EQ(verdictFor({}).bound, Bound::Unknown);
    EXPECT_EQ(verdictFor({value(metric::computeUse, 20)}).bound, Bound::Unknown);
    const std::string oneStall = stallMetric(stallReasons().front());
    EXPECT_TRUE(kernelFacts(std::vector{value(oneStall, 3)}).stalls.empty());
}

TEST(Verdict, ASmallGridThatKeepsTheGpuBusyIsNoFault) {
    std::vector metrics{value(metric::gridSize, 100), value("launch__sm_count", 132)};
    EXPECT_EQ(verdictFor(metrics).bound, Bound::Grid);
    metrics.insert(metrics.end(), {value(metric::computeUse, 70), value(metric::memoryUse, 30)});
    EXPECT_EQ(verdictFor(metrics).bound, Bound::Compute);
}

TEST(Verdict, AKernelWithoutLoadsIsNotUncoalesced) {
    EXPECT_THAT(verdictFor({value(metric::loadBytesPerSector, 0)}).sentence, Not(HasSubstr("uncoalesced")));
    EXPECT_THAT(verdictFor({value(metric::loadBytesPerSector, 8)}).sentence,
                HasSubstr("loads are uncoalesced, using 25%"));
}

TEST(Verdict, ARuleCountsOnlyWhereItsWasteMatters) {
    const auto waste = [](std::string_view text) { return Metric{.name = "UncoalescedGlobalAccess", .text = text}; };
    const Metric stores{.name = "MemoryCacheAccessPattern", .text = "global stores: 4.0 of the 32 bytes"};
    const Metric much = waste("has 6000 excessive sectors, total 8000 sectors");
    EXPECT_THAT(verdictFor({much}).sentence, HasSubstr("accesses are uncoalesced, using 25%"));
    EXPECT_THAT(verdictFor({much, stores}).sentence, HasSubstr("stores are uncoalesced, using 12%"));
    for (const Metric& other : {stores, waste("has 60 excessive sectors, total 8000 sectors"),
                                waste("has 60 excessive sectors, total 80 sectors"), waste("in other words")})
        EXPECT_THAT(verdictFor({stores, other}).sentence, Not(HasSubstr("uncoalesced"))) << other.text;
    EXPECT_THAT(verdictFor({much, value(metric::loadBytesPerSector, 32)}).sentence, Not(HasSubstr("uncoalesced")));
}

TEST(Verdict, RoundedWavesBlameNoGridThatMayFillTheGpu) {
    const auto boundAt = [](double waves) {
        return verdictFor({value(metric::gridSize, 80), value("Waves Per SM", waves), value("Block Limit SM", 32)})
            .bound;
    };
    EXPECT_EQ(boundAt(0), Bound::Grid);
    EXPECT_EQ(boundAt(0.02), Bound::Unknown);
}

TEST(Verdict, AFewWastefulSectorsAreNoFault) {
    const auto profiles = profilesIn("ncu/raw-1699-columns-nan.csv", "probe_dependent_ffma");
    if (profiles.empty()) GTEST_SKIP() << "the corpus is absent";
    EXPECT_LT(profiles[0].facts.storeEfficiencyPercent.value(), 20);
    EXPECT_THAT(profiles[0].verdict.sentence, Not(HasSubstr("uncoalesced")));
}

TEST(Verdict, TheGridOfACommunicationKernelIsNotTooSmall) {
    test::TraceMaker make;
    make.sink().add(Device{.smCount = 100});
    const EventRef collective = make.kernel("ncclKernel_AllReduce", 0, 100, {}, {.grid = Dim3{2}});
    const EventRef narrow = make.kernel("narrow", 100, 200, {}, {.grid = Dim3{2}});
    const TracePtr trace = make.finish();
    EXPECT_THAT(kernelProfile(*trace, kernelSubject(*trace, collective)).verdict.sentence, HasSubstr("communicates"));
    EXPECT_EQ(kernelProfile(*trace, kernelSubject(*trace, narrow)).verdict.bound, Bound::Grid);
}

TEST(KernelProfile, ReadsBothPagesOfNsightCompute) {
    for (const char* file : {"recorded/tour.ncu-raw.csv", "recorded/tour.ncu-details.csv"}) {
        SCOPED_TRACE(file);
        const auto copies = profilesIn(file, "strided_copy");
        if (copies.empty()) GTEST_SKIP() << "the corpus is absent";
        ASSERT_EQ(copies.size(), 2U);
        EXPECT_EQ(copies[0].verdict.bound, Bound::Latency);
        EXPECT_THAT(copies[1].verdict.sentence, HasSubstr("Bound by memory (L2 cache)"));
        EXPECT_NEAR(copies[1].facts.memoryPercent.value(), 89.21, 0.01);
        EXPECT_NEAR(copies[1].facts.levels.back().bytes.value(), 19.8e6, 0.1e6);
        EXPECT_EQ(profilesIn(file, "narrow_grid").at(0).verdict.sentence,
                  "The grid is too small: it has 4 blocks for 132 SMs.");
    }
}

TEST(KernelProfile, GivesCoalescingStallsAndTheRoofline) {
    const auto copies = profilesIn("recorded/tour.ncu-raw.csv", "strided_copy");
    if (copies.empty()) GTEST_SKIP() << "the corpus is absent";
    EXPECT_EQ(copies.at(0).facts.loadEfficiencyPercent, 100);
    EXPECT_EQ(copies.at(1).facts.loadEfficiencyPercent, 12.5);
    EXPECT_EQ(copies[1].facts.stalls.at(0).reason->name, "long_scoreboard");
    EXPECT_NEAR(copies[1].facts.stalls[0].percent, 100 * 49.76 / 62.39, 2);

    const KernelFacts matmul = profilesIn("recorded/tour.ncu-raw.csv", "tiled_matmul").at(0).facts;
    ASSERT_EQ(matmul.roofline.size(), 1U);
    EXPECT_NEAR(matmul.roofline[0].flopsPerSecond * *matmul.durationNs / 1e9 / (2.0 * 2048 * 2048 * 2048), 1, 0.01);
    EXPECT_NEAR(matmul.roofline[0].roof.peakFlopsPerSecond.value(), 66.8e12, 0.2e12);
    EXPECT_NEAR(matmul.peakBytesPerSecond.value(), 4.81e12, 0.02e12);
}

TEST(KernelProfile, ReadsNvprof) {
    const auto profiles = profilesIn("nvprof/metrics-csv-all.csv", "bpnn_layerforward");
    if (profiles.empty()) GTEST_SKIP() << "the corpus is absent";
    const KernelFacts& facts = profiles[0].facts;
    EXPECT_EQ(profiles[0].verdict.bound, Bound::Compute);
    EXPECT_NEAR(facts.achievedOccupancyPercent.value(), 94.715, 0.001);
    EXPECT_EQ(facts.loadEfficiencyPercent, 68);
    EXPECT_EQ(facts.memoryPercent, 40);
    EXPECT_EQ(facts.levels.back().bytes, (142733 + 150178) * 32.0);
    EXPECT_EQ(facts.stalls.at(0).reason->label, "Other");
    EXPECT_NEAR(facts.roofline.at(0).roof.peakFlopsPerSecond.value(), 12e12, 1e12);
}

TEST(KernelSubject, CountsLaunchesByStartAcrossStreams) {
    test::TraceMaker make;
    const EventRef second = make.kernel("k", 20, 30);
    const EventRef third = make.kernel("k", 40, 90);
    const EventRef first = make.onStream(9).kernel("k", 10, 25);
    make.kernel("other", 100, 900);
    make.sink().add(value(metric::computeUse, 11, 1));
    make.sink().add(value(metric::computeUse, 22, std::nullopt));
    const TracePtr trace = make.finish();

    EXPECT_EQ(kernelSubject(*trace, second).metrics.at(0).value, 11);
    EXPECT_EQ(kernelSubject(*trace, first).metrics.at(0).value, 22);
    Progress progress;
    const auto subjects = kernelSubjects(*trace, progress).value();
    ASSERT_EQ(subjects.size(), 3U);
    EXPECT_EQ(subjects[0].event, third);
    EXPECT_EQ(subjects[1].event, second);
    EXPECT_EQ(subjects[2].kernel, "other");
}

TEST(KernelSubject, RefusesMetricsOfAnotherGrid) {
    test::TraceMaker make;
    const EventRef launch = make.kernel("k", 0, 10, {}, {.grid = Dim3{8}});
    make.sink().add(value(metric::gridSize, 64));
    const TracePtr trace = make.finish();
    Progress progress;
    EXPECT_TRUE(kernelSubject(*trace, launch).metrics.empty());
    EXPECT_FALSE(kernelSubjects(*trace, progress)->at(0).event);
}

TEST(Occupancy, NamesItsLimiterAndKnowsWhenItCannotTell) {
    const Device hopper{.computeMajor = 9, .computeMinor = 0};
    const auto of = [&](std::uint32_t threads, std::uint32_t registers, std::uint32_t shared) {
        const Occupancy found =
            theoreticalOccupancy(hopper, {.block = Dim3{threads}, .registers = registers, .staticSharedBytes = shared})
                .value();
        return std::pair(found.percent(), found.limiter);
    };
    EXPECT_EQ(of(256, 32, 0), std::pair(100.0, OccupancyLimiter::None));
    EXPECT_EQ(of(32, 32, 0), std::pair(50.0, OccupancyLimiter::BlockSize));
    EXPECT_EQ(of(256, 128, 0), std::pair(25.0, OccupancyLimiter::Registers));
    EXPECT_EQ(of(256, 32, 100'000), std::pair(25.0, OccupancyLimiter::SharedMemory));
    EXPECT_EQ(theoreticalOccupancy(*smResources(hopper), {256, 128, 100'000}).limiters(),
              "registers and shared memory");
    EXPECT_FALSE(theoreticalOccupancy(hopper, {.block = Dim3{256}}));
    EXPECT_FALSE(smResources({.name = "Some accelerator"}));
    EXPECT_EQ(smResources({.name = "Tesla T4"})->maxWarps, 32U);

    const auto curve = occupancyCurve(*smResources(hopper), {100, 32, 0}, OccupancyAxis::BlockSize);
    EXPECT_EQ(curve.size(), 33U);
    EXPECT_EQ(curve[3].value, 100U);
}

TEST(KernelFacts, BlackwellsNamesAndPairedInstructionsReachTheRoofline) {
    const std::vector metrics{
        value(metric::duration, 1e9),  value("dram__bytes_op_read.sum", 3),  value("dram__bytes_op_write.sum", 1),
        value(metric::floatAdds, 1),   value(metric::floatMultiplies, 1),    value(metric::floatFused, 1),
        value(metric::pairedAdds, 10), value(metric::pairedMultiplies, 100), value(metric::pairedFused, 1000)};
    const KernelFacts facts = kernelFacts(metrics);
    ASSERT_EQ(facts.roofline.size(), 1U);
    EXPECT_DOUBLE_EQ(facts.roofline[0].flopsPerSecond, 4224);
    EXPECT_DOUBLE_EQ(facts.roofline[0].flopsPerByte, 1056);
    EXPECT_EQ(findMetricSpec("dram__bytes_op_read.sum"), findMetricSpec(metric::dramReadBytes));
}

TEST(MetricCatalog, ResolvesSetsOldNamesAndHardwareNames) {
    const MetricRequest request = resolveMetrics(" overview, achieved_occupancy,lts__t_bytes,,overview");
    EXPECT_TRUE(request.problems.empty());
    EXPECT_EQ(std::ranges::count(request.hardware, metric::achievedOccupancy), 1);
    EXPECT_THAT(request.named, ElementsAre(metric::achievedOccupancy, "lts__t_bytes"));
    EXPECT_EQ(resolveMetrics("all").hardware.size(), metricCatalog().size());
    EXPECT_THAT(resolveMetrics("dram_utilization").problems, Contains(HasSubstr(std::string(metric::dramUse))));
    EXPECT_THAT(resolveMetrics("speed").problems, Contains(AllOf(HasSubstr("'speed'"), HasSubstr("--list-metrics"))));
}

TEST(MetricCatalog, GivesBaseUnits) {
    EXPECT_EQ(metricUnit("byte/second"), "bytes/s");
    EXPECT_EQ(metricUnit("byte/l2_sector"), "bytes/sector");
    EXPECT_EQ(metricUnit("gpc_cycle/second"), "Hz");
    EXPECT_EQ(metricUnit("nanosecond"), "ns");
    EXPECT_EQ(metricUnit(""), "");
}

TEST(SourceProfile, SumsByLineWithinItsFunction) {
    test::TraceMaker make;
    make.sink().add(SourceSample{"k", "a.cu", 3, "wait", 10});
    make.sink().add(SourceSample{"k", "a.cu", 3, "barrier", 50});
    make.sink().add(SourceSample{"k", "a.cu", 4, "wait", 20});
    make.sink().add(SourceSample{"other", "", std::nullopt, "wait", 5});
    const TracePtr trace = make.finish();
    const auto lines = sourceLines(*trace);
    ASSERT_EQ(lines.size(), 3U);
    EXPECT_EQ(lines[0].line, 3U);
    EXPECT_EQ(lines[0].percent, 75);
    EXPECT_EQ(lines[0].stalls.front().first, "barrier");
    EXPECT_EQ(lines[2].percent, 100);
}

}  // namespace
}  // namespace kt
