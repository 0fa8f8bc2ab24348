#include "model/analysis/rules/memory_rule.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "model/analysis/memory/memory_pool.h"
#include "model/report/reports.h"
#include "model/schema/tensor_events.h"
#include "model/tables/table_writer.h"
#include "tests/model/analysis/analyzed.h"
#include "tests/support/event_list.h"
#include "tests/support/memory_program.h"
#include "tests/support/paths.h"
#include "tests/support/trace_contents.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

nlohmann::json tensorRows(std::string_view name, const TracePtr& trace, TimeSpan span = TimeSpan::all()) {
    return nlohmann::json::parse(tableText(*report(name, trace, span), {OutputFormat::Json}));
}

TEST(OutOfMemory, GrowthIsBlamedOnWhatTheStepsLeftBehind) {
    MemoryProgram program;
    program.tensor(700 * mib, 1);
    program.repeat(20, [&](int) {
        program.tensor(10 * mib, 2, "head");
        program.drop(program.tensor(100 * mib, 3));
    });
    program.giveUp(100 * mib, 3);
    const Finding finding = program.outOfMemory().value();
    EXPECT_EQ(finding.rule.id, "out-of-memory");
    EXPECT_EQ(finding.line, "train.py:2");
    EXPECT_EQ(finding.module, "head");
    EXPECT_THAT(finding.evidence, HasSubstr("PyTorch could not get 100 MiB at train.py:3. Tensors held 900 MiB of"));
    EXPECT_THAT(finding.evidence, HasSubstr("10 MiB a step"));
    EXPECT_THAT(finding.advice, HasSubstr("detach()"));
}

TEST(OutOfMemory, WithoutGrowthTheAdviceFollowsWhereTheRestOfTheGpuWent) {
    const auto adviceFor = [](std::uint64_t allocatedMib, std::uint64_t reservedMib, std::uint64_t wantedMib) {
        MemoryProgram program;
        program.reserved = reservedMib * mib;
        program.tensor(allocatedMib * mib, 1);
        program.giveUp(wantedMib * mib, 2);
        const Finding finding = program.outOfMemory().value();
        EXPECT_EQ(finding.line, wantedMib > 1024 ? "train.py:2" : "train.py:1");
        return finding.advice;
    };
    EXPECT_THAT(adviceFor(980, 1000, 10), testing::StartsWith("Use a smaller batch"));
    EXPECT_THAT(adviceFor(600, 1000, 100), HasSubstr("expandable_segments"));
    EXPECT_THAT(adviceFor(200, 200, 100), HasSubstr("other processes"));
    EXPECT_THAT(adviceFor(200, 200, 5000), HasSubstr("more than the whole GPU"));
}

TEST(OutOfMemory, GrowthIsNotBlamedForWhatWouldNeverHaveFitted) {
    MemoryProgram program;
    program.tensor(500 * mib, 1);
    program.repeat(10, [&](int) { program.tensor(10 * mib, 2); });
    program.giveUp(800 * mib, 3);
    EXPECT_THAT(program.outOfMemory().value().advice, testing::StartsWith("Use a smaller batch"));
}

TEST(TensorReports, FragmentationIsThatOfAFailureWhereItIsWorse) {
    MemoryProgram program;
    program.tensor(400 * mib, 1);
    program.drop(program.tensor(600 * mib, 2));
    program.giveUp(500 * mib, 3);
    EXPECT_EQ(tensorRows("tensors", program.exit(1)).at(0)["fragmentation_percent"], 60);
}

TEST(OutOfMemory, FailuresThatAProgramSurvivesAreNone) {
    const auto fires = [](std::string_view name, bool retries, int launches, std::int32_t status) {
        MemoryProgram program;
        program.call(name, 900 * mib, 2);
        if (retries) program.call("cudaMalloc", 810 * mib, 0);
        program.launch(launches);
        return program.outOfMemory(status).has_value();
    };
    EXPECT_TRUE(fires("cudaMalloc", false, 0, 1));
    EXPECT_TRUE(fires("cudaMalloc", false, 0, 0)) << "it caught the error, and stopped";
    EXPECT_TRUE(fires("cudaMalloc", false, 3, 1)) << "it cleaned up";
    EXPECT_FALSE(fires("cudaMalloc", true, 0, 0));
    EXPECT_FALSE(fires("cudaMalloc", true, 3, 1)) << "something else ended it";
    EXPECT_FALSE(fires("cudaMalloc", false, 1, 0)) << "a probe";
    EXPECT_FALSE(fires("cudaMalloc", false, 500, 1)) << "a probe, and something else ended it";
    EXPECT_FALSE(fires("cudaHostAlloc", false, 0, 1));
}

TEST(OutOfMemory, WithoutTensorsItGoesByCudasAllocationsInTheUsersFramework) {
    for (const auto& [kernel, remedy] :
         {std::pair("work", "before the loop"), {"cupy_add", "asnumpy"}, {"_ZN2at6native3addEv", "detach()"}}) {
        MemoryProgram program;
        program.launch(1, kernel);
        program.repeat(10, [&](int) { program.call("cudaMalloc", 100 * mib, 0); });
        program.call("cudaMalloc", 100 * mib, 2);
        const Finding finding = program.outOfMemory().value();
        EXPECT_EQ(finding.evidence,
                  "cudaMalloc could not get 100 MiB. The process held 1000 MiB of the GPU's 1 GiB. That had grown by "
                  "100 MiB a step.");
        EXPECT_THAT(finding.advice, HasSubstr(remedy));
    }
}

TEST(OutOfMemory, OfRealModelsOnlyTheOneThatFailedHasIt) {
    if (!std::filesystem::exists(corpusPath("../recordings")))
        GTEST_SKIP() << "there are no recordings beside the checkout";
    for (const std::string name : {"resnet-workers", "ddp", "oom"}) {
        const TracePtr trace = openFiles({corpusPath("../recordings/" + name + ".ktrace").string()});
        EXPECT_EQ(findOutOfMemory(*trace, TimeSpan::all(), {}).has_value(), name == "oom") << name;
    }
}

TEST(OutOfMemory, PyTorchsOwnTracesHaveItToo) {
    const ScratchFolder folder;
    const TracePtr trace = openFiles({folder.write("trace.json", R"json({"traceEvents":[
      {"ph":"X","cat":"python_function","name":"train.py(7): build","pid":4,"tid":4,"ts":1,"dur":4},
      {"ph":"i","name":"[memory]","pid":4,"tid":4,"ts":2,"args":{"Bytes":4096,"Addr":9,"Device Id":0,"Device Type":1,
       "Total Allocated":5120,"Total Reserved":8192}},
      {"ph":"i","name":"[OutOfMemory]","pid":4,"tid":4,"ts":8,"args":{"Bytes":4096,"Device Id":0,"Device Type":1,
       "Total Allocated":5120,"Total Reserved":8192}}]})json")});
    EXPECT_EQ(findOutOfMemory(*trace, TimeSpan::all(), {}).value().line, "train.py:7");
    EXPECT_EQ(tensorRows("tensors", trace).at(0)["peak_bytes"], 5120);
    EXPECT_EQ(tensorRows("memory", trace).at(0)["peak_bytes"], 4096);
}

TEST(GrowingTensors, ALeakIsFoundAmongBatchesOfChangingSize) {
    MemoryProgram program;
    auto batch = program.tensor(mib, 1);
    program.repeat(52, [&](int step) {
        program.drop(std::exchange(batch, program.tensor((1 + (step % 2 * 30)) * mib, 1)));
        program.tensor(2 * mib, 2);
    });
    const Finding finding = findGrowingTensors(*program.exit(0), program.steps).value();
    EXPECT_EQ(finding.line, "train.py:2");
    EXPECT_THAT(finding.evidence, HasSubstr("2 MiB a step over 50 steps"));
}

TEST(GrowingTensors, WarmUpAndACacheThatIsReplacedAreNoLeak) {
    MemoryProgram warming;
    warming.repeat(20, [&](int step) { step < 3 ? (void)warming.tensor(100 * mib, 1) : warming.launch(); });
    const TracePtr warm = warming.exit(0);
    EXPECT_FALSE(growthPerStep(*warm, memoryPools(*warm).at(0), warming.steps));

    MemoryProgram decoding;
    auto cache = decoding.tensor(100 * mib, 1);
    decoding.repeat(20, [&](int) { decoding.drop(std::exchange(cache, decoding.tensor(cache.bytes + (5 * mib), 1))); });
    const TracePtr decoded = decoding.exit(0);
    EXPECT_EQ(growthPerStep(*decoded, memoryPools(*decoded).at(0), decoding.steps).value().bytesPerStep, 5 * mib);
    EXPECT_FALSE(findGrowingTensors(*decoded, decoding.steps));
}

TEST(TensorReports, APeakIncludesWhatIsOlderThanTheSpanAndItsRowsAddUp) {
    MemoryProgram program;
    program.call("cudaMalloc", 400 * mib, 0);
    program.allocated = 10 * mib;
    program.tensor(100 * mib, 1, "encoder");
    program.drop(program.tensor(290 * mib, 2));
    const TimeSpan later{program.nowNs + 1, program.nowNs + ms};
    program.drop(program.tensor(190 * mib, 3, "decoder"));
    const TracePtr trace = program.exit(0);

    EXPECT_EQ(tensorRows("tensors", trace).at(0)["peak_bytes"], 400 * mib);
    const nlohmann::json row = tensorRows("tensors", trace, later).at(0);
    EXPECT_EQ(row["peak_bytes"], 300 * mib);
    EXPECT_EQ(row["capacity_bytes"], 1024 * mib);
    EXPECT_EQ(row["fragmentation_percent"], 25);
    std::vector<std::pair<std::string, std::uint64_t>> modules;
    for (const nlohmann::json& module : tensorRows("tensor-modules", trace, later))
        modules.emplace_back(module["name"], module["bytes"]);
    EXPECT_THAT(modules, testing::ElementsAre(std::pair("decoder", 190 * mib), std::pair("encoder", 100 * mib),
                                              std::pair("(small or unrecorded)", 10 * mib)));
    EXPECT_EQ(tensorRows("memory", trace).size(), 1U) << "tensors lie within the one allocation";
}

}  // namespace
}  // namespace kt::test
