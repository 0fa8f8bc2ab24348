#include <array>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>

#include <fmt/format.h>

#include "collector/process/child.h"
#include "model/analysis/kernel/kernel_profile.h"
#include "model/analysis/kernel/metric_catalog.h"
#include "model/analysis/kernel/metric_names.h"
#include "model/analysis/kernel/source_profile.h"
#include "model/base/names.h"
#include "tests/collector/recording.h"

namespace kt::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* fourKernels = "fill|strided_copy|narrow_grid|tiled_matmul";
constexpr std::string_view l2SectorsFromSms = "lts__t_sectors_srcunit_tex.sum";

class GpuCounters : public RecordingTest {
protected:
    void SetUp() override {
        RecordingTest::SetUp();
        if (!IsSkipped() && !std::filesystem::exists(workload("tour"))) GTEST_SKIP() << "the workloads were not built";
    }

    /// Reads `metrics` with both tools, and compares those that `compared` picks. Gives our trace.
    TracePtr compareWithNcu(const std::string& metrics, const std::function<bool(const Metric&)>& compared) {
        using Seconds = std::chrono::duration<double>;
        const auto start = std::chrono::steady_clock::now();
        const Recording ours =
            record({"--metrics", metrics, "--kernels", fourKernels, "--metric-launches", "2"}, {workload("tour")});
        const auto between = std::chrono::steady_clock::now();
        for (const Notice& notice : ours.trace->notices()) EXPECT_EQ(notice.severity, Severity::Info) << notice.message;
        EXPECT_EQ(ours.timedKernels(), 473U);
        if (!findExecutable("ncu", environmentValue("PATH"))) return ours.trace;

        std::vector<std::string> names = resolveMetrics(metrics).hardware;
        const Outcome ncu = run({"ncu", "--clock-control", "none", "--cache-control", "none", "--csv", "--print-units",
                                 "base", "--metrics", fmt::to_string(fmt::join(names, ",")), "-k",
                                 fmt::format("regex:{}", fourKernels), "-c", "6", workload("tour")});
        std::cout << fmt::format("{} metrics of 6 launches: {:.2f} s with the timeline, ncu {:.2f} s\n", names.size(),
                                 Seconds(between - start).count(),
                                 Seconds(std::chrono::steady_clock::now() - between).count());
        const TracePtr theirs = openRecording(folder.write("ncu.csv", ncu.out));
        compare(*ours.trace, *theirs, compared);
        return ours.trace;
    }

private:
    static void compare(const Trace& ours, const Trace& theirs, const std::function<bool(const Metric&)>& compared) {
        const auto keyOf = [](const Metric& metric) {
            return fmt::format("{} {} {}", shortName(metric.kernel), metric.launch.value(), metric.name);
        };
        std::map<std::string, double> values;
        for (const Metric& metric : ours.metrics()) values[keyOf(metric)] = metric.value.value_or(std::nan(""));
        EXPECT_FALSE(theirs.metrics().empty());
        for (const Metric& metric : theirs.metrics()) {
            if (!metric.value) continue;
            // These include traffic that isn't the kernel's own, which varies from run to run in ncu too.
            const bool noisy = metric.name == metric::l2Sectors;
            const double tolerance = metric.unit == "%" ? 5 : (noisy ? 0.05 : 0.01) * *metric.value;
            const double own = values.at(keyOf(metric));
            if (compared(metric))
                EXPECT_NEAR(own, *metric.value, tolerance) << keyOf(metric);
            else if (std::abs(own - *metric.value) > tolerance && metric.name.find("stalled") == std::string_view::npos)
                std::cout << fmt::format("  differs: {}: {:.4g}, ncu {:.4g}\n", keyOf(metric), own, *metric.value);
        }
    }
};

/// Every percentage, and every count that the kernel decides. Times and rates vary from run to run, and DRAM bytes
/// include the write-back of whatever a tool's own restoring left in L2.
bool repeatable(const Metric& metric) {
    using namespace metric;
    constexpr std::array counts{loadRequests,       storeRequests,       loadSectors,     storeSectors,
                                loadBytesPerSector, storeBytesPerSector, l1Sectors,       l2Sectors,
                                sharedWavefronts,   instructions,        activeThreads,   floatAdds,
                                floatMultiplies,    floatFused,          l2SectorsFromSms};
    return metric.unit == "%" || std::ranges::find(counts, metric.name) != counts.end();
}

TEST_F(GpuCounters, AgreeWithNsightComputeAndGiveTheVerdicts) {
    const TracePtr trace = compareWithNcu(fmt::format("full,{}", l2SectorsFromSms), repeatable);
    Progress progress;
    std::map<std::string, std::string> verdicts;
    const auto subjects = kernelSubjects(*trace, progress).value();
    for (const KernelSubject& subject : subjects)
        if (subject.launch)
            verdicts[fmt::format("{} {}", shortName(subject.kernel), *subject.launch)] =
                kernelProfile(*trace, subject).verdict.sentence;
    EXPECT_EQ(verdicts.size(), 6U);
    EXPECT_THAT(verdicts["strided_copy 0"], Not(HasSubstr("uncoalesced")));
    EXPECT_THAT(verdicts["strided_copy 1"], HasSubstr("loads are uncoalesced"));
    EXPECT_THAT(verdicts["narrow_grid 0"], HasSubstr("grid is too small"));
}

TEST_F(GpuCounters, AgreeOnDeviceMemoryWhereNothingIsReplayed) {
    compareWithNcu(fmt::format("{},{},{}", metric::dramUse, metric::dramReadBytes, metric::l2Sectors),
                   [](const Metric& read) { return read.name == metric::dramUse; });
}

TEST_F(GpuCounters, AreReadInAProgramThatHoldsAnOlderCupti) {
    const std::string library = environmentValue("KERNELTRAIL_TEST_CUPTI");
    if (library.empty()) GTEST_SKIP() << "set KERNELTRAIL_TEST_CUPTI to another CUPTI, such as version 12";
    const Recording run =
        record({"--metrics", "memory", "--kernels", "fill"}, {"env", "LD_PRELOAD=" + library, workload("tour")});
    const auto& metrics = run.trace->metrics();
    const auto stored = std::ranges::find(metrics, metric::storeSectors, &Metric::name);
    ASSERT_NE(stored, metrics.end()) << run.notices();
    EXPECT_EQ((*stored).value, (1 << 22) * sizeof(float) / 32);
}

TEST_F(GpuCounters, PcSamplesFallInTheLoopOfTheMatrixProduct) {
    const Recording run = record({"--pc-sampling"}, {workload("tour")});
    EXPECT_EQ(run.timedKernels(), 473U);
    double inLoopPercent = 0;
    for (const SourceLine& line : sourceLines(*run.trace, "_Z12tiled_matmulPKfS0_Pfi"))
        if (line.file.ends_with("tour.cu") && line.line >= 47U && line.line <= 53U) inLoopPercent += line.percent;
    EXPECT_GT(inLoopPercent, 95) << run.notices();
}

TEST_F(GpuCounters, SampledActivityLinesUpWithTheKernels) {
    const Recording run = record({"--gpu-sampling", "--pc-sampling"}, {workload("tour")});
    EXPECT_FALSE(run.trace->sourceSamples().empty());
    ASSERT_EQ(run.trace->counterCount(), 4U) << run.notices();
    const auto activityInMiddleOf = [&](std::string_view kernel) {
        const Event event = run.events(EventKind::Kernel, kernel).at(0).event;
        const auto samples = run.trace->samples(CounterId{0});
        const auto after =
            std::ranges::upper_bound(samples, event.startNs + event.durationNs() / 2, {}, &CounterSample::timeNs);
        return after == samples.begin() ? -1 : std::prev(after)->value;
    };
    EXPECT_GT(activityInMiddleOf("_Z12tiled_matmulPKfS0_Pfi"), 95);
    EXPECT_NEAR(activityInMiddleOf("_Z11narrow_gridPfi"), 400.0 / run.trace->devices()[0].smCount.value(), 1);
}

TEST_F(GpuCounters, DoctorFindsThemAvailable) {
    const std::string text = kerneltrail({"doctor"}).out;
    EXPECT_THAT(text, testing::ContainsRegex("ok +GPU counters"));
    EXPECT_THAT(text, testing::ContainsRegex("ok +GPU sampling"));
}

}  // namespace
}  // namespace kt::test
