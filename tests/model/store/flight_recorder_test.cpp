#include "model/store/flight_recorder.h"

#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "model/import/common/byte_source.h"
#include "model/store/ktrace_reader.h"
#include "model/trace/trace_builder.h"

namespace kt::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Pair;

TracePtr openRecorded(std::string_view bytes) {
    TraceBuilder builder;
    Progress progress;
    MemorySource source(bytes);
    const ImportOptions options;
    ImportContext context{"run.ktrace", options, builder, progress};
    EXPECT_TRUE(readKtrace(source, context));
    return builder.snapshot();
}

/// A window of 1,000 ns. Process 1 and its thread 1 run on, and all others have ended.
struct FlightWindow : testing::Test {
    void SetUp() override { recorder.add(kt::Run{.startNs = 0}); }

    void addKernels(std::int64_t fromNs, std::int64_t toNs) {
        std::vector<Event> events;
        for (std::int64_t timeNs = fromNs; timeNs < toNs; timeNs += 10)
            events.push_back({timeNs, timeNs + 5, recorder.describe({.name = "step"})});
        recorder.addEvents(recorder.track({.process = ProcessId{1}, .device = DeviceId{0}}), events, {});
    }
    void addMemory(EventKind kind, std::uint64_t address, std::int64_t timeNs, ProcessId process = ProcessId{1}) {
        const Descriptor change{.kind = kind, .detail = MemoryDetail{}};
        recorder.addEvent(recorder.track({.kind = TrackKind::Memory, .process = process}),
                          {timeNs, timeNs, recorder.describe(change)}, {.bytes = 100, .address = address});
    }
    void addMark(ProcessId process, std::uint64_t tid, std::int64_t timeNs) {
        recorder.addEvent(recorder.track({.kind = TrackKind::Ranges, .process = process, .tid = tid}),
                          {timeNs, timeNs, recorder.describe({.kind = EventKind::Mark})});
    }
    TracePtr saved() {
        std::string bytes;
        EXPECT_TRUE(recorder.save([&](std::string_view more) {
            bytes += more;
            return Status();
        }));
        return openRecorded(bytes);
    }

    std::string grown;
    FlightRecorder recorder{
        {.keepNs = 1000,
         .isRunning = [](ProcessId process, auto tid) { return process == ProcessId{1} && tid.value_or(1) == 1; },
         .onGrowth = [this](std::string_view bytes) { grown += bytes; }}};
};

TEST_F(FlightWindow, BeginsWithTheMemoryThatWasStillHeld) {
    recorder.add(Process{.id = ProcessId{2}});
    addMemory(EventKind::Allocation, 1, 0);
    addMemory(EventKind::Allocation, 2, 1);
    addMemory(EventKind::Allocation, 3, 2);
    addMemory(EventKind::Release, 3, 3);
    addMemory(EventKind::Release, 4, 5);
    addMemory(EventKind::Allocation, 5, 6, ProcessId{2});
    addKernels(10, 2000);
    addMemory(EventKind::Allocation, 4, 4);
    addKernels(2000, 5000);
    addMemory(EventKind::Release, 2, 5000);

    const TracePtr trace = saved();
    std::map<std::uint64_t, std::int64_t> allocatedNs;
    trace->forEachEvent(TrackKind::Memory, TimeSpan::all(), [&](TrackId, const Event& event) {
        const DescriptorView descriptor = trace->descriptor(event);
        if (descriptor.kind == EventKind::Allocation) allocatedNs[*trace->arguments(event).address] = event.startNs;
    });
    const std::int64_t startNs = trace->gpuSpan()->startNs + 4;
    EXPECT_THAT(allocatedNs, ElementsAre(Pair(1, startNs), Pair(2, startNs)));
    EXPECT_LE(trace->span().durationNs(), 1150);
    EXPECT_EQ(trace->runs().size(), 1);
    EXPECT_EQ(trace->eventCount() + trace->notices().back().count, 499 + 8);
    EXPECT_THAT(trace->notices().back().message, HasSubstr("2 earlier allocations"));
}

TEST_F(FlightWindow, NeitherALongBatchNorALateEventStretchesIt) {
    addKernels(0, 100'000);
    addKernels(500, 600);
    const TracePtr trace = saved();
    EXPECT_THAT(trace->span().durationNs(), testing::AllOf(testing::Ge(1000), testing::Le(1150)));
    EXPECT_EQ(trace->originNs(), trace->span().startNs);
    EXPECT_EQ(trace->eventCount() + trace->notices().back().count, 10'010);
    EXPECT_THAT(trace->notices().back().message, testing::ContainsRegex("begins 98..+ us into the run"));
}

TEST_F(FlightWindow, WhatHasEndedLeavesWithItsEvents) {
    recorder.add(Process{.id = ProcessId{1}, .name = "server"});
    recorder.add(Thread{ProcessId{1}, 1, "idle"});
    std::size_t earlyBytes = 0;
    for (std::uint32_t id = 2; id < 2000; ++id) {
        recorder.add(Process{.id = ProcessId{id}, .name = "child"});
        recorder.add(Thread{ProcessId{1}, id, "request"});
        addMark(ProcessId{id}, id, id * 10L);
        addMark(ProcessId{1}, id, id * 10L);
        if (id % 50 == 0) recorder.forgetDescriptors();
        if (id % 5 == 0) recorder.flush();
        if (id == 499) earlyBytes = recorder.bytesKept();
    }
    EXPECT_LT(recorder.bytesKept(), earlyBytes * 3 / 2);
    EXPECT_LE(indexOf(recorder.track({})), 100);
    addMark(ProcessId{1}, 1950, 20'000);

    const TracePtr trace = saved();
    EXPECT_THAT(trace->processes().size(), testing::AllOf(testing::Gt(100), testing::Lt(120)));
    EXPECT_THAT(trace->threads().size(), testing::AllOf(testing::Gt(100), testing::Lt(120)));
    EXPECT_THAT(trace->threads(), Contains(Field(&Thread::name, "idle")));
    for (const Process& process : trace->processes()) EXPECT_NE(process.name, "");
}

TEST_F(FlightWindow, WhatGrowsOnFromASaveOpensAsIncomplete) {
    addMemory(EventKind::Allocation, 1, 0);
    recorder.add(Notice{.message = "early"});
    addKernels(0, 5000);
    std::string trimmed;
    ASSERT_TRUE(recorder.saveSoFar([&](std::string_view more) {
        trimmed += more;
        return Status();
    }));
    grown = trimmed;
    const std::size_t before = openRecorded(grown)->eventCount();
    for (const std::int64_t timeNs : {5000, 5010, 5020}) {
        if (timeNs == 5010) recorder.add(Notice{.message = "late"});
        addKernels(timeNs, timeNs + 10);
        recorder.flush();
    }
    const TracePtr trace = openRecorded(grown);
    EXPECT_EQ(trace->eventCount(), before + 3);
    EXPECT_EQ(trace->eventCount(EventKind::Allocation), 1);
    EXPECT_FALSE(trace->complete());
    const auto saying = [](const char* text) { return Field(&Notice::message, HasSubstr(text)); };
    EXPECT_THAT(trace->notices(),
                ElementsAre(saying("early"), saying("kept the last"), saying("late"), saying("no end marker")));
}

}  // namespace
}  // namespace kt::test
