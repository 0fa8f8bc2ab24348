#include <cerrno>
#include <csignal>
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "collector/cpu/cpu_sampler.h"
#include "collector/cpu/perf_rings.h"
#include "model/analysis/cpu/cpu_profile.h"
#include "model/load/open.h"
#include "tests/support/subprocess.h"

namespace kt::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::Field;
using testing::HasSubstr;

struct CpuSampling : testing::Test {
    void SetUp() override {
        if (const auto status = CpuSampler::probe(); !status) GTEST_SKIP() << status.error().cause;
    }

    Outcome record(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {"record", "-o", file, "--cpu-sampling"});
        Outcome outcome = kerneltrail(arguments);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        trace = openTrace({&file, 1}, {}, progress).value();
        return outcome;
    }

    /// The stack of every sample in a function.
    std::vector<std::string> stacksIn(std::string_view function) const {
        std::vector<std::string> stacks;
        trace->forEachEvent(TrackKind::CpuSamples, TimeSpan::all(), [&](TrackId, const Event& event) {
            if (trace->descriptor(event).name == function) stacks.emplace_back(trace->stack(event.context));
        });
        return stacks;
    }

    ScratchFolder folder;
    std::string file = folder.file("cpu.ktrace");
    std::string program = buildPath("tests/workloads/cpu_split");
    Progress progress;
    TracePtr trace;
};

TEST_F(CpuSampling, ReportsTheSplitAndUnwindsWithoutFramePointers) {
#ifdef __aarch64__
    // An emulator takes long to load the program, and the old C library's _start has no size by which to find it.
    const std::string seconds = "8", outermost = "(_start|__libc_start_main\n.cpu_split.)$";
#else
    const std::string seconds = "1", outermost = "_start$";
#endif
    record({program, seconds});
    std::map<std::string, double> percent;
    for (const auto& row : kerneltrailJson({"stats", file, "--report", "cpu"}))
        percent[row["function"]] = row["total_percent"];
    // A busy host can hold a virtual CPU up for any length of time.
    const double sampled = 1 - (percent["[not sampled]"] / 100);
    EXPECT_NEAR(percent["threeQuarters()"] / sampled, 75, 5);
    EXPECT_NEAR(percent["oneQuarter()"] / sampled, 25, 5);
    EXPECT_THAT(stacksIn("oneQuarter()"), testing::Each(ContainsRegex("^oneQuarter..\nboth..\nmain\n.*" + outermost)));
}

TEST_F(CpuSampling, MarksTheStacksThatAreTooDeepToCopy) {
    record({"bash", "-c",
            "f() { if (($1)); then f $(($1 - 1)); else for ((i = 0; i < 200000; ++i)); do :; done; fi; }; f 60"});
    std::size_t samples = 0;
    std::size_t marked = 0;
    trace->forEachEvent(TrackKind::CpuSamples, TimeSpan::all(), [&](TrackId, const Event& event) {
        samples += trace->stack(event.context) == "[not sampled]" ? 0 : 1;
        marked += trace->stack(event.context).ends_with("[stack too deep]") ? 1 : 0;
    });
    EXPECT_GT(marked, samples * 3 / 4);
}

TEST_F(CpuSampling, FollowsThreadsAndChildrenAndSeesSleep) {
    record({"sh", "-c", program + " 0.6 family; true"});
    EXPECT_GT(stacksIn("threeQuarters()").size(), 200U);
    EXPECT_GT(stacksIn("oneQuarter()").size(), 50U);
    EXPECT_THAT(trace->threads(), Contains(Field(&Thread::name, "helper")));

    const auto threads = cpuProfile(*trace, TimeSpan::all(), std::nullopt, progress)->threads;
    const ThreadKey helper = threads.at(0).thread;
    EXPECT_GT(threads[0].runningNs, 400'000'000);
    EXPECT_EQ(trace->process(helper.process).name, "cpu_split");
    const auto main =
        std::ranges::find(threads, ThreadKey{helper.process, indexOf(helper.process)}, &ThreadActivity::thread);
    ASSERT_NE(main, threads.end());
    EXPECT_LT(main->runningNs.value() * 3, main->aliveNs.value());
}

TEST_F(CpuSampling, NamesGeneratedCodeFromAMapWrittenAtExit) {
    std::filesystem::remove(record({program, "0.3", "jit"}).out);
    EXPECT_THAT(stacksIn("threeQuarters()"), Contains(ContainsRegex("both..\nvoid Script.run.int, int.\n.*main\n")));
}

TEST_F(CpuSampling, AForkedChildHasTheNamesOfItsParentsGeneratedCode) {
    std::filesystem::remove(record({program, "0.3", "heir"}).out);
    EXPECT_THAT(stacksIn("threeQuarters()"),
                testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(HasSubstr("Script.run"))));
}

TEST_F(CpuSampling, SamplesWithoutNamesSurviveASnapshotAndAKill) {
    for (const char* keepLast : {"0", "1000s"}) {
        Subprocess recorder({buildPath("bin/kerneltrail"), "record", "--force", "-o", file, "--cpu-sampling",
                             "--keep-last", keepLast, program, "0.4", "stay"});
        ASSERT_TRUE(recorder.waitForOutput("done"));
        std::string snapshot = kerneltrail({"control", "snapshot", std::to_string(recorder.pid())}).out;
        snapshot.erase(snapshot.find('\n'));
        trace = openTrace({&snapshot, 1}, {}, progress).value();
        EXPECT_GT(stacksIn("threeQuarters()").size(), 200U);
        EXPECT_THAT(trace->notices(), Contains(Field(&Notice::message, HasSubstr("Compiler.perfmap"))));
        kill(-recorder.pid(), SIGKILL);
        recorder.wait();
    }
    std::filesystem::remove(file);
    Subprocess recorder({buildPath("bin/kerneltrail"), "record", "-o", file, "--cpu-sampling", program, "0.4", "stay"});
    ASSERT_TRUE(recorder.waitForOutput("done"));
    for (int turn = 0; turn < 600; ++turn) {
        trace = openTrace({&file, 1}, {}, progress).value();
        if (stacksIn("threeQuarters()").size() > 200) break;
        usleep(100'000);
    }
    kill(-recorder.pid(), SIGKILL);
    recorder.wait();
    trace = openTrace({&file, 1}, {}, progress).value();
    EXPECT_THAT(stacksIn("threeQuarters()"),
                testing::AllOf(testing::SizeIs(testing::Gt(200U)), testing::Each(HasSubstr("[generated code at 0x"))));
}

TEST_F(CpuSampling, TheFlightRecordersWindowGetsItsNames) {
    // The last quarter of the work is longer than the window.
    std::filesystem::remove(record({"--keep-last", "200ms", program, "1.6", "jit"}).out);
    EXPECT_THAT(stacksIn("threeQuarters()"), testing::IsEmpty());
    EXPECT_THAT(stacksIn("oneQuarter()"),
                testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(HasSubstr("Script.run"))));
}

TEST_F(CpuSampling, KeepsNothingWhilePaused) {
    record({"--start-paused", program, "0.1"});
    EXPECT_EQ(trace->eventCount(), 0U) << kerneltrail({"stats", file, "--report", "cpu"}).out;
}

TEST_F(CpuSampling, ARefusalCostsOnlyANotice) {
    record({"--cpu-rate", "0", program, "0"});
    EXPECT_THAT(trace->notices(), Contains(Field(&Notice::message, HasSubstr("--cpu-rate from 1"))));
    EXPECT_FALSE(trace->collected(Feature::CpuSamples));
}

TEST(CpuRefusal, TellsItsCausesApart) {
    EXPECT_THAT(perf::explainRefusal(EACCES, 4).remedy, HasSubstr("sysctl kernel.perf_event_paranoid=2"));
    EXPECT_THAT(perf::explainRefusal(EPERM, 2).remedy, HasSubstr("seccomp"));
    EXPECT_THAT(perf::explainRefusal(ENOMEM, 2).remedy, HasSubstr("ulimit -l"));
    EXPECT_THAT(perf::explainRefusal(ENOSYS, 2).cause, HasSubstr("offers no CPU sampling"));
}

}  // namespace
}  // namespace kt::test
