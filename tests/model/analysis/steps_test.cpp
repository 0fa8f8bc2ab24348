#include "model/analysis/steps/steps.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/model/analysis/simulated_model.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

void runStep(SimulatedProgram& program, int step) {
    program.host(step == 7 ? 5 * ms : 10 * us);
    for (const char* kernel : {"embed", "embed", "layer", "norm", "layer", "norm", "layer", "norm", "loss", "loss"})
        program.launch(kernel, 100 * us);
    program.syncDevice();
}

TEST(Steps, ComeFromTheFinestRangeThatCoversTheRun) {
    SimulatedProgram program;
    for (int epoch = 0; epoch < 3; ++epoch) {
        program.range("epoch", [&] {
            for (int step = 4 * epoch; step < 4 * epoch + 4; ++step)
                program.range(fmt::format("step {}", step), [&] { runStep(program, step); });
        });
    }
    const Steps steps = analyzed(program.finish())->steps.value();
    EXPECT_EQ(steps.name, "step #");
    EXPECT_EQ(steps.spans.size(), 12U);
    EXPECT_THAT(steps.outliers, ElementsAre(7));
    EXPECT_EQ(steps.warmUp, 0U);
}

TEST(Steps, LastAsLongAsTheirGpuWorkWhereTheHostRunsAhead) {
    for (const int syncEvery : {10, 1000}) {
        SimulatedProgram program;
        program.launch("background", 500 * ms, 9);
        for (int step = 0; step < 30; ++step) {
            program.range("step", [&] {
                program.launch("gemm", step == 13 ? 50 * ms : 5 * ms);
                program.host(100 * us);
                if (step % syncEvery == 9) program.syncStream();
            });
        }
        const Steps steps = analyzed(program.finish())->steps.value();
        EXPECT_NEAR(double(steps.medianNs()), 5e6, 1e4);
        EXPECT_THAT(steps.outliers, ElementsAre(13));
        EXPECT_NEAR(double(steps.spans[13].durationNs()), 50e6, 1e4);
    }
}

TEST(Steps, ComeFromTheKernelsWithoutRanges) {
    SimulatedProgram program;
    program.launch("initialize", 300 * us);
    for (int step = 0; step < 12; ++step) runStep(program, step);
    const Steps steps = analyzed(program.finish())->steps.value();
    EXPECT_FALSE(steps.fromRanges);
    EXPECT_EQ(steps.name, "embed");
    EXPECT_EQ(steps.spans.size(), 12U);
    EXPECT_THAT(steps.outliers, ElementsAre(7));
}

TEST(Steps, ASpanGivesOnlyThoseThatItHoldsWhole) {
    for (const char* name : {"resnet", "resnet-workers", "gpt"}) {
        const TracePtr trace = openFiles({sourcePath(fmt::format("tests/data/models/{}.ktrace", name)).string()});
        const std::vector<TimeSpan> all = analyzed(trace)->steps.value().spans;
        const auto within = [&](std::size_t step, int percent) {
            return all[step].startNs + all[step].durationNs() * percent / 100;
        };
        const std::vector<ListedEvent> kernels = eventsOf(*trace, EventKind::Kernel);
        const auto kernelsIn = [&](TimeSpan span) {
            return std::ranges::count_if(kernels, [&](const ListedEvent& it) {
                return it.event.startNs >= span.startNs && it.event.startNs < span.endNs;
            });
        };
        for (const int percent : {0, 3, 10, 50, 90, 97}) {
            Progress progress;
            const TimeSpan span{within(2, percent), within(6, percent)};
            const Steps steps = analyze(trace, span, progress).value()->steps.value();
            // A span may shift where steps begin by a few kernels, but each has all of a step's work and time.
            EXPECT_GE(steps.spans.size(), percent == 0 ? 4 : 3) << name << ' ' << percent;
            for (const TimeSpan step : steps.spans) {
                const TimeSpan twin =
                    *std::ranges::lower_bound(all, step.startNs + step.durationNs() / 2, {}, &TimeSpan::endNs);
                EXPECT_EQ(kernelsIn(step), kernelsIn(twin)) << name << ' ' << percent;
                EXPECT_NEAR(double(step.durationNs()) / double(twin.durationNs()), 1, 0.05) << name << ' ' << percent;
            }
        }
    }
}

Steps stepsIn(SimulatedProgram& program) {
    return analyzed(program.finish())->steps.value();
}

auto phaseCalled(std::string_view name) {
    return Field(&StepPhase::name, name);
}

TEST(Steps, AreNotLayersEvenWhereEveryKernelAlsoOccursInThem) {
    for (const int layers : {8, 80}) {
        SimulatedProgram program;
        for (int step = 0; step < 4; ++step) {
            program.launch("gather", 6 * us);
            for (int layer = 0; layer < layers; ++layer)
                for (const char* kernel : {"norm", "gemm", "gather", "softmax", "gemm", "add"})
                    program.launch(kernel, 50 * us);
            for (const char* kernel : {"norm", "gemm"}) program.launch(kernel, 50 * us);
        }
        EXPECT_EQ(stepsIn(program).spans.size(), 4U);
    }
}

TEST(Steps, AreNotTheRangesOfLayersOrOfACompiler) {
    for (const char* inner : {"layer {}", "Torch-Compiled Region: {}/0", "attend {}"}) {
        SimulatedProgram program;
        for (int step = 0; step < 3; ++step) {
            program.range(fmt::format("step {}", step), [&] {
                for (int layer = 0; layer < 4; ++layer)
                    program.range(fmt::format(fmt::runtime(inner), layer), [&] { program.launch("gemm", ms); });
            });
        }
        EXPECT_EQ(stepsIn(program).spans.size(), 3U) << inner;
    }
}

TEST(Steps, AreNotAShortLoopWithinEach) {
    SimulatedProgram program;
    const SimulatedModel model{.productNs = 10 * us};
    for (int step = 0; step < 15; ++step) {
        model.train(program);
        for (int parameter = 0; parameter < 364; ++parameter) {
            program.launch("reduce", 10 * us);
            readValue(program);
        }
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 15U);
}

TEST(Steps, AreNotTheIntervalsOfLogging) {
    SimulatedProgram program;
    for (int step = 0; step < 40; ++step) {
        SimulatedModel{}.forward(program);
        if (step % 10 != 9) continue;
        program.launch("mean", 5 * us);
        readValue(program);
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 40U);
}

TEST(Steps, HoldAllMicroBatchesOfOneUpdate) {
    SimulatedProgram program;
    const SimulatedModel model;
    for (int batch = 0; batch < 20; ++batch) {
        program.copy(CopyDirection::HostToDevice, 4096, 5 * us, MemoryKind::Pinned);
        model.forward(program);
        model.backward(program);
        if (batch % 4 == 3) program.launch(adamKernel, 500 * us);
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 5U);
}

TEST(Steps, BeginAfterACompilersTrials) {
    SimulatedProgram program;
    for (int variant = 0; variant < 20; ++variant) {
        for (int trial = 0; trial < 30; ++trial) {
            program.launch("fill", 15 * us);
            program.launch(fmt::format("triton_poi_fused_{}", variant), ms);
        }
    }
    for (int step = 0; step < 9; ++step) SimulatedModel{.productNs = 100 * us}.train(program);
    EXPECT_EQ(stepsIn(program).spans.size(), 9U);
}

TEST(Steps, AreTheReplaysOfAGraph) {
    SimulatedProgram program;
    for (int pass = 0; pass < 3; ++pass) SimulatedModel{.productNs = 10 * us}.forward(program);
    for (std::int64_t startNs = 10 * ms; startNs < 60 * ms; startNs += ms) {
        const EventRef call = program.maker().call("cudaGraphLaunch", startNs, startNs + 10 * us);
        for (int node = 1; node <= 30; ++node)
            program.maker().kernel(halfProduct, startNs + node * 20 * us, startNs + (node + 1) * 20 * us, call);
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 50U);
}

TEST(Steps, OfTrainingHavePhasesAndAWarmUp) {
    SimulatedProgram program;
    for (int step = 0; step < 10; ++step) {
        program.host(step == 1 ? 900 * ms : 30 * ms);
        program.copy(CopyDirection::HostToDevice, 1 << 20, 100 * us, MemoryKind::Pinned);
        SimulatedModel{}.train(program);
        program.syncDevice();
    }
    const Steps steps = stepsIn(program);
    EXPECT_EQ(steps.warmUp, 2U);
    ASSERT_THAT(steps.phases, ElementsAre(phaseCalled("data"), phaseCalled("forward"), phaseCalled("backward"),
                                          phaseCalled("optimizer")));
    const std::array expectedMs{30.1, 6.3, 12.2, 0.5};
    for (std::size_t index = 0; index < expectedMs.size(); ++index)
        EXPECT_NEAR(double(steps.phases[index].durationNs) / 1e6, expectedMs.at(index), 0.1);
    EXPECT_NEAR(double(steps.idleNs) / 1e6, 30, 0.2);

    // Each step is cut into its own phases, in the warm-up too.
    for (const TimeSpan step : std::span(steps.spans).subspan(1)) {
        auto part =
            std::ranges::find(steps.phaseSpans, step.startNs, [](const PhaseSpan& it) { return it.span.startNs; });
        std::int64_t reachedNs = step.startNs;
        for (const PhaseKind phase : {PhaseKind::Data, PhaseKind::Forward, PhaseKind::Backward, PhaseKind::Optimizer}) {
            ASSERT_NE(part, steps.phaseSpans.end());
            EXPECT_EQ(std::pair(part->phase, part->span.startNs), std::pair(phase, reachedNs));
            reachedNs = part++->span.endNs;
        }
        EXPECT_EQ(reachedNs, step.endNs);
    }
}

TEST(Steps, OfEvaluationAreAKindWithItsOwnOutliers) {
    SimulatedProgram program;
    for (int epoch = 0; epoch < 3; ++epoch) {
        for (int step = 0; step < 10; ++step) SimulatedModel{}.train(program);
        for (int step = 0; step < 4; ++step)
            SimulatedModel{.productNs = epoch == 1 && step == 2 ? 2 * ms : ms}.forward(program);
    }
    const Steps steps = stepsIn(program);
    ASSERT_THAT(steps.kinds, ElementsAre(Field(&StepKind::name, "training"), Field(&StepKind::name, "evaluation")));
    EXPECT_EQ(steps.kinds[0].count, 30U);
    EXPECT_EQ(steps.kinds[1].count, 12U);
    EXPECT_THAT(steps.outliers, ElementsAre(14 + 10 + 2));
}

void generate(SimulatedProgram& program, int tokens) {
    for (int token = 0; token < tokens; ++token) {
        SimulatedModel{token == 0 ? halfProduct : "gemv2T_kernel_val<half>", token == 0 ? ms : 100 * us}.forward(
            program);
        program.launch("at::native::reduce_kernel<ArgMaxOps<float>>", 10 * us);
        readValue(program);
    }
}

TEST(Steps, OfALanguageModelAreItsRequestsOrElseItsTokens) {
    SimulatedProgram requests;
    for (int request = 0; request < 11; ++request) generate(requests, 16);
    const Steps steps = stepsIn(requests);
    EXPECT_EQ(steps.spans.size(), 11U);
    ASSERT_THAT(steps.phases, ElementsAre(phaseCalled("prefill"), phaseCalled("decode")));
    EXPECT_EQ(steps.phases[1].passes, 15);

    SimulatedProgram one;
    generate(one, 50);
    EXPECT_EQ(stepsIn(one).kinds.front().name, "decode");
    EXPECT_EQ(stepsIn(one).kinds.front().count, 49U);
}

TEST(Steps, AreNotTheLayersOfALastStepThatWasCutOff) {
    SimulatedProgram program;
    for (int layers : {8, 8, 8, 8, 8, 8, 4}) {
        program.launch("randn", 100 * us);
        for (; layers > 0; --layers) program.launch(halfProduct, ms);
        if (program.gpuEndNs() > 50 * ms) break;
        program.launch("mean", 50 * us);
        program.syncDevice();
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 6U);
}

TEST(Steps, HoldBothUpdatesOfAGan) {
    SimulatedProgram program;
    for (int step = 0; step < 20; ++step)
        for (const int layers : {4, 9}) SimulatedModel{.layers = layers}.train(program);
    EXPECT_EQ(stepsIn(program).spans.size(), 20U);
}

TEST(Steps, AreNotLayersThatAskTheHost) {
    SimulatedProgram program;
    for (int step = 0; step < 20; ++step) {
        program.launch(embeddingKernel, 20 * us);
        for (int layer = 0; layer < 12; ++layer) {
            for (const std::string_view kernel : {normKernel, halfProduct, addKernel}) program.launch(kernel, 200 * us);
            readValue(program);
        }
        program.launch(lossKernel, 20 * us);
    }
    EXPECT_EQ(stepsIn(program).spans.size(), 20U);
}

TEST(Steps, OfTheWarmUpIncludeOneThatLostItsStartToTheFirst) {
    SimulatedProgram program;
    for (const std::int64_t ns : {900 * ms, ms, 30 * ms, 30 * ms, 30 * ms, 30 * ms, 30 * ms})
        program.range("step", [&] { program.launch("k", ns); });
    EXPECT_EQ(stepsIn(program).warmUp, 2U);
}

TEST(Steps, AreNoneInAProgramOfSeveralUnlikeParts) {
    SimulatedProgram program;
    for (const char* kernel : {"fill", "sort", "scan", "copy"})
        for (int index = 0; index < 20; ++index) program.launch(kernel, ms);
    EXPECT_FALSE(analyzed(program.finish())->steps);
}

TEST(Steps, FollowTheUsersMarker) {
    SimulatedProgram program;
    for (int step = 0; step < 12; ++step) {
        if (step % 2 == 0) program.range(fmt::format("pair {}", step / 2), [&] { program.host(us); });
        if (step % 4 == 0) program.launch("ns::reset<float>(int)", us);
        runStep(program, 0);
    }
    const TracePtr trace = program.finish();
    Progress progress;
    const auto marked = [&](std::string_view marker) { return analyze(trace, TimeSpan::all(), progress, marker); };
    for (const auto& [marker, count] : {std::pair("pair", 6U), {"pair 0", 6U}, {"reset", 3U}}) {
        const Steps steps = marked(marker).value()->steps.value();
        EXPECT_EQ(steps.spans.size(), count) << marker;
        EXPECT_NEAR(double(steps.spans.back().durationNs()), double(steps.medianNs()), 0.1 * double(steps.medianNs()));
    }
    EXPECT_THAT(marked("epoch").error().message, HasSubstr("called \"epoch\", and there are none"));
}

}  // namespace
}  // namespace kt::test
