#include <algorithm>
#include <fstream>
#include <functional>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "model/base/os/paths.h"
#include "model/import/common/byte_source.h"
#include "model/store/chunks.h"
#include "model/store/flight_recorder.h"
#include "model/store/ktrace_reader.h"
#include "model/store/ktrace_writer.h"
#include "model/store/paged_reader.h"
#include "model/store/trace_follower.h"
#include "model/trace/trace_builder.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_contents.h"
#include "tests/support/trace_generator.h"

namespace kt::test {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

WriteBytes appendTo(std::string& bytes) {
    return [&bytes](std::string_view more) {
        bytes += more;
        return Status();
    };
}

std::string written(const std::function<void(KtraceWriter&)>& fill) {
    std::string bytes;
    KtraceWriter writer(appendTo(bytes));
    fill(writer);
    EXPECT_TRUE(writer.finish());
    return bytes;
}

Result<TracePtr> read(std::string_view bytes, const ImportOptions& options = {}) {
    TraceBuilder builder;
    Progress progress;
    MemorySource source(bytes);
    ImportContext context{"run.ktrace", options, builder, progress};
    return readKtrace(source, context).map([&] { return builder.snapshot(); });
}

void addKernel(EventSink& sink, std::string_view name, std::int64_t startNs) {
    sink.addEvent(sink.track({.device = DeviceId{0}, .stream = 7}),
                  {startNs, startNs + 5, sink.describe({.name = name})});
}

void openRange(EventSink& sink, std::string_view name) {
    const EventRef open{sink.track({.kind = TrackKind::Ranges, .tid = 1}),
                        {0, 9, sink.describe({.kind = EventKind::Range, .name = name, .unfinished = true})}};
    sink.setOpenEvents({&open, 1}, {});
}

/// One of everything, with every field set. tests/model/store/version1.ktrace was written from this, so never change
/// it.
void addEverything(EventSink& sink) {
    const ProcessId process{3};
    sink.add(kt::Run{"test",
                     "a.ktrace",
                     "node1",
                     2,
                     {"./app", "\xff"},
                     {{"CUPTI", "13.0"}},
                     TimeBase::Measured,
                     Features{0x1ff},
                     -5,
                     1'700'000'000'000'000'000,
                     -7,
                     8});
    sink.add(Process{process, 4711, "app", "node1", 2, {{"driver", "580"}}});
    sink.add(Thread{process, 1, "main"});
    sink.add(Device{DeviceId{0}, 1, "H100", "GPU-1", "node1", 9, 0, 132, 1024, 64, 32, 65536, 233472, 50, 80, 3000,
                    1980, 3});
    sink.add(Stream{process, 7, "upload", StreamKind::NonBlocking, -1});
    const TrackId stream = sink.track({TrackKind::Stream, process, DeviceId{0}, 1, 7});
    const TrackId thread = sink.track({.kind = TrackKind::Ranges, .process = process, .tid = 1, .domain = "io"});
    sink.addEvent(
        stream,
        {10, 20,
         sink.describe({.name = "_Z1kv", .detail = KernelDetail{Dim3{1, 2, 3}, Dim3{4, 5, 6}, 32, 0, 1024, 8, 77}}),
         0xffffffff});
    const MemoryDetail peer{CopyDirection::Peer, MemoryKind::Device, MemoryKind::Managed, 1, 3};
    sink.addEvent(stream, {-5, 4'000'000'000'000, sink.describe({.kind = EventKind::Copy, .detail = peer}), 1},
                  {.bytes = 1ULL << 40U, .address = ~0ULL, .count = 2});
    sink.forgetDescriptors();
    sink.addEvent(sink.track({.kind = TrackKind::Api, .process = process, .tid = 1}),
                  {1, 1, sink.describe({EventKind::ApiCall, "cudaMemcpy", ApiDetail{-2, 7, 1, true}, false, true}), 1,
                   sink.contextOfStack("main\n_start")},
                  {.bytes = 8, .address = 6, .sourceAddress = 7, .cudaEvent = 5});
    sink.addEvent(
        thread,
        {2, 30, sink.describe({.kind = EventKind::Range, .name = "step", .detail = RangeDetail{0xff00ff00, 2, true}})});
    openRange(sink, "open");
    const std::array<CounterSample, 2> samples{{{9, 0.1}, {-3, -1e300}}};
    sink.addSamples(sink.counter({"Power", "W", DeviceId{0}}), samples);
    sink.add(Notice{Severity::Info, "note", 2, "f", 3});
    sink.add(Summary{EventKind::Copy, "sum", CopyDirection::HostToDevice, 1, 2, 3, 4, 5, 6});
    sink.add(SourceSample{"k", "k.cu", 12, "stall", 9});
    sink.add(Fault{"memcheck", "bad write", "k", "k.cu", 12, Dim3{1, 0, 0}, Dim3{2, 0, 0}, "<<<1, 1>>>", "step", "main",
                   15, 4});
    sink.add(Ending{true, 99, 139, 11, "killed by SIGSEGV"});
    sink.add(kt::Run{.format = "test", .file = "a.ktrace", .timeBase = TimeBase::Replayed});
    sink.add(Metric{"k", 0, "Memory", "dram", 1.5, "%", "text"});
    sink.add(Ending{});
}

void expectEverything(const Trace& trace) {
    TraceBuilder builder;
    addEverything(builder);
    const TracePtr expected = builder.snapshot();
    EXPECT_EQ(eventContents(trace), eventContents(*expected));
    ASSERT_EQ(trace.runs().size(), 2);
    for (std::size_t run = 0; run < 2; ++run) {
        EXPECT_EQ(trace.runs()[run].run, expected->runs()[run].run);
        EXPECT_EQ(trace.runs()[run].ending, expected->runs()[run].ending);
    }
    const auto expectEqual = [&](auto part) {
        EXPECT_TRUE(std::ranges::equal((trace.*part)(), (*expected.*part)())) << typeid(part).name();
    };
    std::apply([&](auto... parts) { (expectEqual(parts), ...); },
               std::tuple(&Trace::processes, &Trace::threads, &Trace::devices, &Trace::streams, &Trace::notices,
                          &Trace::summaries, &Trace::metrics, &Trace::sourceSamples, &Trace::faults));
    EXPECT_EQ(trace.counter(CounterId{0}), expected->counter(CounterId{0}));
    EXPECT_TRUE(std::ranges::equal(trace.samples(CounterId{0}), expected->samples(CounterId{0})));
}

TEST(Ktrace, KeepsEveryField) {
    expectEverything(*read(written(addEverything)).value());
}

TEST(Ktrace, StillReadsVersionOne) {
    expectEverything(*read(readFile(sourcePath("tests/model/store/version1.ktrace"))).value());
}

/// What version 2 added. tests/model/store/version2.ktrace was written from `addEverything` and then this.
void addVersionTwo(EventSink& sink) {
    sink.add(kt::Run{.format = "test", .file = "a.ktrace", .uuid = "0b9c1d52-6f0e-4a51-9a43-7d1f6c2e8b10"});
    const ContextId caller = sink.context({.kind = FrameKind::Python, .name = "train", .file = "train.py", .line = 41});
    const Arguments payload{
        .named = {{"rank", std::int64_t{-1}}, {"size", ~std::uint64_t{0}}, {"loss", 0.5}, {"op", "Sum"}}};
    sink.addEvent(sink.track({.kind = TrackKind::CpuSamples, .tid = 9}),
                  {40, 50, sink.describe({EventKind::CpuSample, "unnamed"}), 0, sink.context({caller, {}, "unnamed"})},
                  payload);
    sink.addEvent(
        sink.track({.device = DeviceId{0}, .stream = 7}),
        {9'000'000'000, 9'000'000'001, sink.describe({.name = "replayed", .detail = KernelDetail{}}), 0,
         sink.context({.parent = caller, .kind = FrameKind::Fused, .name = "aten.add", .detail = "float32[8]"})});
    sink.add(SourceFile{"train.py", "step()\n"});
    sink.add(Pause{DeviceId{0}, 60, 70});
    sink.add(GraphNode{ProcessId{3}, 77, 4});
    sink.add(Notice{.message = "coded", .code = "some-code", .fields = {{"name", "value"}}});
    sink.add(Rename{"unnamed", "Script.run"});
    sink.add(Ending{});
}

void expectVersionTwo(const Trace& trace) {
    TraceBuilder builder;
    addEverything(builder);
    addVersionTwo(builder);
    EXPECT_EQ(eventContents(trace), eventContents(*builder.snapshot()));
    const Event replayed = eventsOf(trace, EventKind::Kernel).back().event;

    EXPECT_EQ(trace.frame(replayed.context).kind, FrameKind::Fused);
    EXPECT_EQ(trace.frame(replayed.context).detail, "float32[8]");
    EXPECT_EQ(trace.sourceFiles().front().text, "step()\n");
    const Event sample = eventsOf(trace, EventKind::CpuSample).back().event;
    EXPECT_EQ(trace.descriptor(sample).name, "Script.run");
    EXPECT_EQ(trace.stack(sample.context), "Script.run\ntrain");
    EXPECT_EQ(trace.frame(trace.frame(sample.context).parent), (Frame{{}, FrameKind::Python, "train", "train.py", 41}));
    EXPECT_EQ(trace.arguments(sample).named.size(), 4);
    EXPECT_THAT(trace.pauses(), testing::ElementsAre(Pause{DeviceId{0}, 60, 70}));
    EXPECT_EQ(trace.graphNode(ProcessId{3}, 77)->graph, 4);
    EXPECT_EQ(trace.runs()[2].run.uuid, "0b9c1d52-6f0e-4a51-9a43-7d1f6c2e8b10");
    EXPECT_EQ(trace.notices().back().fields.at(0).second, "value");
    EXPECT_TRUE(trace.complete());
}

TEST(Ktrace, ReadsVersionTwoFromStartToEndAndByItsIndex) {
    const ScratchFolder folder;
    const std::string fresh = folder.write("fresh.ktrace", written([](EventSink& sink) {
                                               addEverything(sink);
                                               addVersionTwo(sink);
                                           }));
    for (const std::string& path : {fresh, sourcePath("tests/model/store/version2.ktrace").string()}) {
        expectVersionTwo(*read(readFile(path)).value());
        Progress progress;
        const TracePtr paged = openPagedKtrace(path, {}, progress);
        ASSERT_NE(paged, nullptr);
        expectVersionTwo(*paged);
    }
}

// An extract of a two-rank job, as the release that wrote version 1 recorded them.
TEST(Ktrace, RangesWhoseEndsAnOldRecorderMissedHaveNoDuration) {
    const TracePtr trace = read(readFile(sourcePath("tests/model/store/version1-nccl.ktrace"))).value();
    const std::vector<ListedEvent> ranges = eventsOf(*trace, EventKind::Range);
    ASSERT_EQ(ranges.size(), 2);
    for (const ListedEvent& range : ranges) {
        EXPECT_EQ(range.descriptor.name, "ncclCommInitRankConfig");
        EXPECT_TRUE(range.descriptor.durationUnknown);
        EXPECT_EQ(range.event.durationNs(), 0);
    }
    EXPECT_THAT(noticesOf(*trace), HasSubstr("the duration of 2 ranges is unknown"));
}

TEST(Ktrace, KindsOfALaterReleaseAreSkippedWithANoticeAndAreNoDamage) {
    std::string bytes = written([](EventSink& sink) {
        sink.add(kt::Run{});
        addKernel(sink, "known", 0);
        sink.addEvent(sink.track({.device = DeviceId{0}}), {9, 10, sink.describe({EventKind{200}, "new"})});
        sink.add(Ending{});
    });
    ktrace::ChunkPacker packer;
    bytes.insert(bytes.rfind(ktrace::chunkMagic),
                 packer.pack({.type = ktrace::ChunkType::Records}, "\x02\x63\x01").value());
    const TracePtr trace = read(bytes).value();
    EXPECT_EQ(trace->eventCount(), 1);
    EXPECT_TRUE(trace->complete());
    EXPECT_THAT(noticesOf(*trace), testing::AllOf(HasSubstr("1 event of a kind"), HasSubstr("1 record of a kind"),
                                                  testing::Not(HasSubstr("damaged"))));
}

TEST(Ktrace, KeepsEventsAcrossChunksInUnderTwelveBytesALaunch) {
    const GeneratorOptions options{.events = 140'000, .kernelNames = 300};
    const std::string bytes = written([&](EventSink& sink) { generateTrace(sink, options); });
    const TracePtr trace = read(bytes).value();
    EXPECT_TRUE(eventContents(*trace) == eventContents(*generateTrace(options)));
    EXPECT_LE(bytes.size(), 12 * trace->eventCount(EventKind::Kernel));
}

TEST(Ktrace, EveryPrefixOpensAsIncomplete) {
    const std::string bytes = written(addEverything);
    for (std::size_t size = 1; size < bytes.size(); ++size) {
        const std::string_view prefix = std::string_view(bytes).substr(0, size);
        ASSERT_TRUE(isKtrace(prefix));
        const TracePtr trace = read(prefix).value();
        ASSERT_FALSE(trace->complete()) << size;
        ASSERT_THAT(noticesOf(*trace), HasSubstr("no end marker"));
        ASSERT_FALSE(read(prefix, {.strict = true}));
    }
}

TEST(Ktrace, NoChangedByteGoesUnnoticedOrInventsAnEvent) {
    const std::string bytes = written(addEverything);
    const auto all = eventContents(*read(bytes).value());
    for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
        std::string damaged = bytes;
        damaged[offset] ^= 0x10;
        const Result<TracePtr> trace = read(damaged);
        ASSERT_EQ(trace.has_value(), offset >= ktrace::fileHeaderSize) << offset;
        if (!trace) continue;
        ASSERT_FALSE((*trace)->complete()) << offset;
        ASSERT_THAT(noticesOf(**trace), HasSubstr("is damaged"));
        ASSERT_TRUE(std::ranges::includes(all, eventContents(**trace)));
        ASSERT_GE((*trace)->eventCount(), 2) << "one of the two segments is whole";
    }
}

TEST(Ktrace, RefusesANewerVersionAndSkipsUnknownChunks) {
    std::string bytes = written([](EventSink& sink) { addKernel(sink, "k", 0); });
    ktrace::ChunkPacker packer;
    bytes.insert(ktrace::fileHeaderSize, packer.pack({.type = ktrace::ChunkType{99}}, "from the future").value());
    const TracePtr trace = read(bytes).value();
    EXPECT_EQ(trace->eventCount(), 1);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("1 chunk that only a newer KernelTrail can read"));
    bytes[ktrace::fileMagic.size()] = 3;
    EXPECT_THAT(read(bytes).error().message, HasSubstr("format version 3"));
}

// Checksums stop a fuzzer at the door, so this one changes payloads and packs them again.
TEST(Ktrace, NonsenseWithRightChecksumsIsSkipped) {
    const std::string bytes = written(addEverything);
    std::mt19937_64 random(1);
    ktrace::ChunkPacker packer;
    ktrace::ChunkUnpacker unpacker;
    for (int round = 0; round < 2000; ++round) {
        std::string changed = ktrace::fileHeader();
        for (std::string_view rest = std::string_view(bytes).substr(changed.size()); !rest.empty();) {
            const auto header = ktrace::parseChunkHeader(rest).value();
            std::string payload(
                unpacker.unpack(header, rest.substr(ktrace::chunkHeaderSize, header.storedBytes)).value());
            if (!payload.empty() && random() % 3 == 0)
                payload.replace(random() % payload.size(), 1, random() % 2 == 0 ? 1 : random() % 10,
                                static_cast<char>(random()));
            changed += packer.pack(header, payload).value();
            rest.remove_prefix(ktrace::chunkHeaderSize + header.storedBytes);
        }
        ASSERT_LE(eventContents(*read(changed).value()).size(), 5);
    }
}

TEST(Ktrace, ASecondWriterAppendsARun) {
    const auto run = [](const char* name) {
        return written([&](EventSink& sink) {
            sink.add(kt::Run{});
            addKernel(sink, name, 0);
            openRange(sink, name);
            sink.add(Ending{});
        });
    };
    const std::string first = run("first");
    const TracePtr both = read(first + run("second")).value();
    EXPECT_EQ(both->runs().size(), 2);
    EXPECT_EQ(both->eventCount(), 4);
    EXPECT_EQ(both->nameCount(), 2);
    EXPECT_TRUE(both->complete());
    EXPECT_FALSE(read(first + first.substr(0, 20)).value()->complete());
}

TEST(KtraceWriter, OnAFullDiskWhatWasWrittenOpensAndTheRestIsCounted) {
    std::string bytes;
    KtraceWriter writer([&](std::string_view more) -> Status {
        const std::size_t room = 3000 - bytes.size();
        bytes += more.substr(0, room);
        return more.size() <= room ? Status() : fail("disk full");
    });
    Status status;
    for (std::int64_t index = 0; index < 1000; ++index) {
        addKernel(writer, "k", index * index);
        if (index % 10 == 9) status = writer.flush();
    }
    EXPECT_EQ(status.error().message, "disk full");
    EXPECT_FALSE(writer.finish());
    const TracePtr trace = read(bytes).value();
    EXPECT_GT(trace->eventCount(), 0);
    EXPECT_EQ(trace->eventCount() + writer.lostEvents(), 1000);
}

TEST(TraceFollower, ShowsAFileAsItGrows) {
    const ScratchFolder folder;
    TraceFollower follower(folder.file("live.ktrace"));
    Progress progress;
    EXPECT_EQ(follower.poll(progress).value(), nullptr);

    std::ofstream file(folder.file("live.ktrace"), std::ios::binary);
    const std::string bytes = written(addEverything);
    std::set<std::size_t> counts;
    for (std::size_t offset = 0; offset < bytes.size(); offset += 7) {
        file << bytes.substr(offset, 7) << std::flush;
        if (const TracePtr trace = follower.poll(progress).value()) counts.insert(trace->eventCount());
    }
    EXPECT_THAT(counts, ElementsAreArray({0, 2, 5}));
    EXPECT_EQ(follower.poll(progress).value(), nullptr);
    expectEverything(*follower.finish(progress).value());
}

TEST(TraceFollower, BeginsAgainWhenTheFileIsReplacedOrRewritten) {
    const ScratchFolder folder;
    const auto kernels = [](int count) {
        return written([&](KtraceWriter& writer) {
            for (int index = 0; index < count; ++index) addKernel(writer, "step " + std::to_string(index), index);
        });
    };
    TraceFollower follower(folder.file("live.ktrace"));
    Progress progress;
    folder.write("live.ktrace", kernels(5));
    EXPECT_EQ(follower.poll(progress).value()->eventCount(), 5);
    folder.write("next", kernels(2));
    ASSERT_TRUE(os::moveOver(folder.file("next"), folder.file("live.ktrace")));
    EXPECT_EQ(follower.poll(progress).value()->eventCount(), 2);
    folder.write("live.ktrace", kernels(90));
    const TracePtr last = follower.finish(progress).value();
    EXPECT_EQ(last->eventCount(), 90);
    EXPECT_EQ(noticesOf(*last), "");
    EXPECT_EQ(follower.restarts(), 2);
}

TracePtr saved(FlightRecorder& recorder) {
    std::string bytes;
    EXPECT_TRUE(recorder.save(appendTo(bytes)));
    return read(bytes).value();
}

TEST(FlightRecorder, KeepsTheLastStretchWithAllThatItNeeds) {
    FlightRecorder recorder({.keepNs = 10'000});
    recorder.add(kt::Run{.host = "node1"});
    recorder.add(Device{.name = "H100"});
    recorder.add(Notice{.message = "early warning"});
    openRange(recorder, "whole run");
    for (std::int64_t timeNs = 0; timeNs < 200'000; timeNs += 10) {
        addKernel(recorder, "step " + std::to_string(timeNs / 100), timeNs);
        if (timeNs % 7000 == 0) recorder.forgetDescriptors();
    }
    const TracePtr trace = saved(recorder);
    EXPECT_EQ(trace->gpuSpan()->endNs, 199'995);
    EXPECT_THAT(trace->gpuSpan()->durationNs(), testing::AllOf(testing::Ge(10'000), testing::Le(13'000)));
    EXPECT_EQ(trace->eventCount(EventKind::Kernel) + trace->notices().back().count, 20'000);
    EXPECT_EQ(trace->eventCount(EventKind::Range), 1);
    EXPECT_EQ(trace->device(DeviceId{0}).name, "H100");
    ASSERT_EQ(trace->runs().size(), 1);
    EXPECT_EQ(trace->runs()[0].run.host, "node1");
    EXPECT_THAT(noticesOf(*trace), HasSubstr("early warning"));
    EXPECT_TRUE(trace->complete());

    recorder.add(Ending{.exitCode = 3});
    EXPECT_EQ(saved(recorder)->runs()[0].ending->exitCode, 3);
}

TEST(FlightRecorder, StaysWithinItsMemoryAndSaysSo) {
    constexpr std::size_t limit = 6U << 20U;
    FlightRecorder recorder({.keepNs = 1'000'000'000'000'000, .maxBytes = limit});
    generateTrace(recorder, {.events = 2'500'000, .kernelNames = 50});
    EXPECT_LE(recorder.bytesKept(), limit);
    EXPECT_THAT(noticesOf(*saved(recorder)), HasSubstr("what fits in 6 MiB"));
}

}  // namespace
}  // namespace kt::test
