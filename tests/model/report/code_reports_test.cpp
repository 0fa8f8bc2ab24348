#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "model/trace/trace_builder.h"
#include "tests/cli/json_rows.h"
#include "tests/support/event_list.h"
#include "tests/support/subprocess.h"
#include "tests/support/trace_contents.h"

namespace kt::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// A PyTorch trace: a product of 100 us and its backward one of 200 in a layer, 20 us outside it, and 5 with no call.
std::string oneLayer() {
    return sourcePath("tests/model/report/one_layer.json").string();
}

json rowsOf(const std::string& report, const std::string& path = oneLayer()) {
    return kerneltrailJson({"stats", path, "--report", report});
}

TEST(CodeReports, ALineHasItsForwardAndBackwardWork) {
    const json lines = rowsOf("lines");
    const json layer = rowWith(lines, "file", "model.py");
    EXPECT_EQ(layer["line"], 12);
    EXPECT_EQ(layer["function"], "forward");
    EXPECT_EQ(layer["count"], 2);
    EXPECT_EQ(layer["gpu_ns"], 300'000);
    EXPECT_EQ(layer["backward_ns"], 200'000);
    EXPECT_EQ(rowWith(lines, "file", "train.py")["gpu_ns"], 20'000);
    EXPECT_EQ(rowWith(lines, "file", "train.py")["total_gpu_ns"], 320'000);
    EXPECT_EQ(rowWith(lines, "function", "(unattributed)")["gpu_ns"], 5000);
}

TEST(CodeReports, ModulesOperatorsAndShapes) {
    const json layer = rowWith(rowsOf("modules"), "name", "Linear_0");
    EXPECT_EQ(layer["forward_ns"], 100'000);
    EXPECT_EQ(layer["backward_ns"], 200'000);

    const json linear = rowWith(rowsOf("operators"), "name", "aten::linear");
    EXPECT_EQ(linear["gpu_ns"], 100'000);
    EXPECT_EQ(linear["self_gpu_ns"], 0);
    EXPECT_EQ(linear["self_ns"], 20'000);

    const json shapes = rowsOf("shapes");
    EXPECT_DOUBLE_EQ(rowWith(shapes, "shapes", "float32[8,16], float32[16,64]")["flops_per_second"].get<double>(),
                     2 * 8 * 16 * 64 / 100e-6);
    EXPECT_TRUE(rowWith(shapes, "shapes", "float16[8,64]").at("flops_per_second").is_null());
}

TEST(CodeReports, EachAddsUpToAllGpuTime) {
    for (const std::string report : {"lines", "modules", "shapes", "operators"}) {
        std::int64_t sumNs = 0;
        for (const json& row : rowsOf(report))
            sumNs += row[report == "operators" ? "self_gpu_ns" : "gpu_ns"].get<std::int64_t>();
        EXPECT_EQ(sumNs, 325'000) << report;
    }
}

TEST(CodeReports, ASpanKeepsTheLinesOfWorkThatWasLaunchedBeforeIt) {
    const json lines = kerneltrailJson({"stats", oneLayer(), "--report", "lines", "--from", "650us", "--to", "850us"});
    EXPECT_EQ(rowWith(lines, "file", "model.py")["gpu_ns"], 200'000);
}

TEST(CodeReports, AnExtractKeepsThoseLinesToo) {
    const ScratchFolder folder;
    for (const char* name : {"a.ktrace", "a.csv", "a.json", "a.sqlite"}) {
        kerneltrail({"export", oneLayer(), "--from", "650us", "--to", "850us", "-o", folder.file(name)});
        EXPECT_EQ(rowWith(rowsOf("lines", folder.file(name)), "file", "model.py")["gpu_ns"], 200'000) << name;
    }
}

TEST(CodeReports, ASpanHasItsPartOfTheGapsAtItsEnds) {
    const auto idleNs = [](const char* from, const char* to) {
        std::int64_t sumNs = 0;
        for (const json& row : kerneltrailJson({"stats", oneLayer(), "--report", "lines", "--from", from, "--to", to}))
            sumNs += row["idle_ns"].get<std::int64_t>();
        return sumNs;
    };
    EXPECT_EQ(idleNs("300us", "500us"), 180'000);
    EXPECT_EQ(idleNs("250us", "290us"), 40'000);
}

TEST(CodeReports, TracesWithoutStacksStillHaveTheirPartsAndPasses) {
    const ScratchFolder folder;
    const std::string path = folder.write("plain.json", R"json({"schemaVersion": 1, "traceEvents": [
        {"ph": "X", "cat": "cpu_op", "name": "MmBackward", "pid": 1, "tid": 1, "ts": 0, "dur": 9, "args": {}},
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 1, "dur": 1,
         "args": {"correlation": 1}},
        {"ph": "X", "cat": "kernel", "name": "a", "pid": 0, "tid": 7, "ts": 5, "dur": 3, "args": {"correlation": 1}},
        {"ph": "X", "cat": "user_annotation", "name": "Optimizer.step#SGD.step", "pid": 1, "tid": 1, "ts": 10, "dur": 9},
        {"ph": "X", "cat": "cpu_op", "name": "aten::add_", "pid": 1, "tid": 1, "ts": 11, "dur": 5,
         "args": {"Input dims": [[8, 4], [4], []], "Input type": []}},
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 1, "tid": 1, "ts": 12, "dur": 1,
         "args": {"correlation": 2}},
        {"ph": "X", "cat": "kernel", "name": "b", "pid": 0, "tid": 7, "ts": 15, "dur": 2, "args": {"correlation": 2}}
        ]})json");
    EXPECT_EQ(rowWith(rowsOf("modules", path), "name", "(optimizer)")["gpu_ns"], 2000);
    EXPECT_EQ(rowWith(rowsOf("modules", path), "name", "(unattributed)")["backward_ns"], 3000);
    EXPECT_EQ(rowWith(rowsOf("shapes", path), "name", "aten::add_")["shapes"], "tensor[8,4], tensor[4]");
}

TEST(CodeReports, EveryExportKeepsThem) {
    const ScratchFolder folder;
    for (const char* name : {"a.ktrace", "a.csv", "a.json", "a.sqlite"}) {
        ASSERT_EQ(kerneltrail({"export", oneLayer(), "-o", folder.file(name)}).status, 0);
        for (const char* report : {"lines", "modules", "shapes", "operators"})
            EXPECT_EQ(rowsOf(report, folder.file(name)), rowsOf(report)) << name << ' ' << report;
    }
}

TEST(CodeReports, FoldedStacksEndInTheKernelAndItsNanoseconds) {
    const ScratchFolder folder;
    ASSERT_EQ(kerneltrail({"export", oneLayer(), "-o", folder.file("a.folded")}).status, 0);
    EXPECT_THAT(readFile(folder.file("a.folded")),
                testing::AllOf(HasSubstr("<module> (train.py:5);aten::relu;clamp,min 20000\n"),
                               HasSubstr("aten::mm;MmBackward0;aten::mm;gemm 200000\n")));
}

TEST(CodeReports, ACompiledKernelIsNamedByWhatWasFusedIntoIt) {
    TraceBuilder builder;
    ContextId id = builder.context({.kind = FrameKind::Operator, .name = "CompiledFunction"});
    for (const char* name : {"aten.relu", "aten.mul, aten.add"}) id = builder.context({id, FrameKind::Fused, name});
    builder.addEvent(builder.track({.device = DeviceId{0}, .stream = 7}),
                     {0, 10, builder.describe({.name = "triton_poi"}), 0, id});
    EXPECT_EQ(column(*report("shapes", builder.snapshot()), "name").front(), Cell("fused relu, mul, add"));
}

TEST(CodeReports, AnOldRecordingPairsItsCaptureWithItsGraph) {
    const auto path = corpusPath("../recordings/infer-graph.ktrace");
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "no shared recordings";
    std::int64_t replayedNs = 0;
    for (const ListedEvent& kernel : eventsOf(*openFiles({path.string()}), EventKind::Kernel))
        if (kernel.descriptor.kernel()->graphNode) replayedNs += kernel.event.durationNs();
    EXPECT_GT(replayedNs, 0);
    EXPECT_GE(rowWith(rowsOf("ranges", path.string()), "name", "captured model")["gpu_ns"], replayedNs);
}

TEST(CodeReports, JaxNamesGiveModulesAndTheBackwardPass) {
    const ScratchFolder folder;
    const std::string path = folder.write("jax.json", R"json({"traceEvents": [
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/device:GPU:0"}},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 13, "args": {"name": "Stream #13(Compute)"}},
        {"ph": "X", "name": "gemm", "pid": 1, "tid": 13, "ts": 10, "dur": 3, "args": {"hlo_module": "jit_step",
         "kernel_details": "regs:32", "name": "jit(step)/jvp(Model)/Dense_0/dot_general"}},
        {"ph": "X", "name": "gemm", "pid": 1, "tid": 13, "ts": 20, "dur": 5, "args": {"hlo_module": "jit_step",
         "kernel_details": "regs:32", "name": "jit(step)/transpose(jvp(Model))/Dense_0/dot_general"}}]})json");
    const json layer = rowWith(rowsOf("modules", path), "name", "Model.Dense_0");
    EXPECT_EQ(layer["forward_ns"], 3000);
    EXPECT_EQ(layer["backward_ns"], 5000);
    EXPECT_EQ(rowWith(rowsOf("shapes", path), "name", "dot_general")["count"], 2);
}

}  // namespace
}  // namespace kt::test
