#include <gmock/gmock.h>

#include "tests/model/analysis/analyzed.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

bool leaks(const TracePtr& trace) {
    return std::ranges::any_of(rulesOf(*analyzed(trace)),
                               [](std::string_view rule) { return rule == "never-freed" || rule == "out-of-memory"; });
}

/// A hundred launches after a long start-up, with a new block before each one that `allocates` picks.
void train(TraceMaker& make, std::string_view kernel, bool (*allocates)(int step)) {
    make.kernel(kernel, 0, us);
    for (int step = 0; step < 100; ++step) {
        const std::int64_t timeNs = (120 + step) * ms;
        if (allocates(step)) make.allocate(step + 1, 1 << 21, timeNs);
        make.kernel(kernel, timeNs + (10 * us), timeNs + (900 * us),
                    make.call("cudaLaunchKernel", timeNs + us, timeNs + (5 * us)));
    }
}

TEST(Leaks, ACacheThatFillsLateIsNoLeakButOneThatNeverStopsIs) {
    TraceMaker healthy;
    for (int block = 0; block < 10; ++block) healthy.allocate(1000 + block, 1 << 21, 0);
    train(healthy, "at::native::add", [](int step) { return step < 20 || step == 80; });
    EXPECT_FALSE(leaks(healthy.finish()));

    TraceMaker leaking;
    train(leaking, "at::native::add", [](int step) { return step % 5 == 0; });
    const AnalysisPtr analysis = analyzed(leaking.finish());
    EXPECT_EQ(findingOf(*analysis, "never-freed").count, 20);
    EXPECT_THAT(findingOf(*analysis, "never-freed").evidence, testing::HasSubstr("still growing"));
}

TEST(Leaks, WhatAFrameworkKeepsAfterEmptyingItsCacheIsNoLeak) {
    for (const auto& [kernel, releaseNs, isLeak] :
         {std::tuple("_ZN2at6native3addEv", 300 * ms, false), std::tuple("loop_add_fusion", 300 * ms, false),
          std::tuple("add", 130 * ms, false), std::tuple("add", 300 * ms, true)}) {
        TraceMaker make;
        train(make, kernel, [](int step) { return step < 5; });
        for (int block = 1; block < 5; ++block) make.release(block, releaseNs);
        EXPECT_EQ(leaks(make.finish()), isLeak) << kernel;
    }
}

TEST(Leaks, OfRealModelsOnlyTheOneThatKeepsItsGraphsLeaks) {
    if (!std::filesystem::exists(corpusPath("../recordings")))
        GTEST_SKIP() << "there are no recordings beside the checkout";
    for (const std::string name : {"infer-graph", "gpt-compile", "resnet-workers", "ddp", "oom"})
        EXPECT_EQ(leaks(openFiles({corpusPath("../recordings/" + name + ".ktrace").string()})), name == "oom") << name;
}

}  // namespace
}  // namespace kt::test
