#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "model/analysis/memory/memory_holders.h"
#include "model/schema/tensor_events.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

void appendPickled(const nlohmann::json& value, std::string& bytes) {
    const auto append = [&](std::string_view opcode, auto number) {
        bytes.append(opcode).append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    if (value.is_number()) return append("\x8a\x08", value.get<std::int64_t>());
    if (value.is_string()) {
        append("X", static_cast<std::uint32_t>(value.get<std::string>().size()));
        bytes += value.get<std::string>();
        return;
    }
    bytes += value.is_array() ? "](" : "}(";
    for (const auto& member : value.items()) {
        if (value.is_object()) appendPickled(member.key(), bytes);
        appendPickled(member.value(), bytes);
    }
    bytes += value.is_array() ? 'e' : 'u';
}

class MemorySnapshot : public testing::Test {
protected:
    TracePtr read(std::string_view json) const {
        std::string bytes = "\x80\x02";
        appendPickled(nlohmann::json::parse(json), bytes);
        return openFiles({m_folder.write("snapshot", bytes + '.')});
    }
    std::string error(std::string_view bytes) const {
        return openError({m_folder.write(std::to_string(bytes.size()), bytes)});
    }

    /// Allocated and reserved bytes after each event.
    using Levels = std::vector<std::pair<std::uint64_t, std::uint64_t>>;
    static Levels levelsOf(const Trace& trace) {
        Levels levels;
        Progress progress;
        forEachLevel(trace, memoryPools(trace).at(0), TimeSpan::all(), progress, [&](const PoolLevel& level) {
            levels.emplace_back(level.allocatedBytes, level.reservedBytes.value_or(0));
        });
        return levels;
    }
    static std::vector<MemoryHolder> linesAtEnd(const Trace& trace) {
        Progress progress;
        return holdersOf(trace, survivorsOf(trace, memoryPools(trace).at(0), TimeSpan::all(), progress),
                         HolderKind::Line);
    }

private:
    ScratchFolder m_folder;
};

TEST_F(MemorySnapshot, ReadsWhatPythonWrote) {
    for (const std::string name : {"snapshot.pickle", "snapshot-protocol-2.pickle"}) {
        const TracePtr trace = openFiles({sourcePath("tests/fuzz/seeds/" + name).string()});
        EXPECT_TRUE(trace->complete());
        EXPECT_EQ(noticesOf(*trace), "");
        Levels expected;
        for (const std::uint64_t mebibytes : {4, 12, 14, 6, 12, 10, 4})
            expected.emplace_back(mebibytes << 20, 20 << 20);
        EXPECT_EQ(levelsOf(*trace), expected);
        EXPECT_EQ(eventsOf(*trace, EventKind::Allocation).size(), 4);
        EXPECT_EQ(eventsOf(*trace, EventKind::Release).at(0).event.startNs, 1'700'000'000'000'400'000);
        EXPECT_EQ(linesAtEnd(*trace).at(0).name, "train.py:10");
    }
}

TEST_F(MemorySnapshot, CountsWhatWasAllocatedBeforeItsHistory) {
    const TracePtr trace = read(R"({"segments": [{"device": 1, "address": 1000, "total_size": 300, "blocks": [
            {"size": 100, "requested_size": 90, "state": "active_allocated",
             "frames": [{"name": "load", "filename": "model.py", "line": 3}]},
            {"size": 100, "requested_size": 5, "state": "active_allocated"}, {"size": 100, "state": "inactive"}]}],
        "device_traces": [[], [
            {"action": "free_completed", "addr": 1200, "size": 7, "time_us": 9},
            {"action": "free_requested", "addr": 1100, "size": 20, "time_us": 9},
            {"action": "free_completed", "addr": 1100, "size": 20, "time_us": 9},
            {"action": "segment_unmap", "addr": 2000, "size": 50, "time_us": 9},
            {"action": "alloc", "addr": 1100, "size": 5, "time_us": 9}]]})");
    EXPECT_EQ(memoryPools(*trace).at(0).device, DeviceId{1});
    EXPECT_EQ(levelsOf(*trace), (Levels{{20, 350}, {110, 350}, {90, 350}, {95, 300}}));
    EXPECT_EQ(linesAtEnd(*trace).at(0).name, "model.py:3");
    EXPECT_THAT(noticesOf(*trace), HasSubstr("2 tensors were allocated before"));
}

TEST_F(MemorySnapshot, KeepsPythonFramesFailuresAndAnnotations) {
    const TracePtr trace = read(R"json({"segments": [], "device_traces": [[
            {"action": "alloc", "addr": 1, "size": 9, "time_us": 5, "frames": [
                {"name": "at::empty()", "filename": "RegisterCUDA.cpp", "line": 12},
                {"name": "forward", "filename": "model.py", "line": 8}, {"name": "main", "filename": "run.py", "line": 2}]},
            {"action": "alloc", "addr": 2, "size": 4, "time_us": 6, "frames": [
                {"name": "torch::autograd::generated::MulBackward0::apply(int)", "filename": "??", "line": 0}]},
            {"action": "oom", "size": 1000, "device_free": 3, "time_us": 7}]],
        "external_annotations": [{"stage": "START", "name": "step", "time_us": 4},
                                 {"stage": "END", "name": "step", "time_us": 8}]})json");
    const auto lines = linesAtEnd(*trace);
    ASSERT_EQ(lines.size(), 2);
    EXPECT_EQ(lines[0].name, "model.py:8");
    EXPECT_EQ(lines[1].backwardBytes, 4);
    const ListedEvent failure = eventsOf(*trace, EventKind::Allocation).at(2);
    EXPECT_EQ(failure.descriptor.name, tensorFailureName);
    EXPECT_EQ(failure.arguments.bytes, 1000);
    EXPECT_EQ(eventsOf(*trace, EventKind::Range).at(0).event.span(), (TimeSpan{4000, 8000}));
    EXPECT_THAT(noticesOf(*trace), HasSubstr("does not lead to the tensors that the snapshot lists"));
}

TEST_F(MemorySnapshot, SegmentsAloneGiveWhatWasAlive) {
    const TracePtr trace =
        read(R"([{"address": 0, "total_size": 64, "blocks": [{"size": 32, "state": "active_allocated",
        "history": [{"real_size": 30, "frames": [{"name": "f", "filename": "a.py", "line": 1}]}]}]}])");
    EXPECT_EQ(levelsOf(*trace), (Levels{{30, 64}}));
    EXPECT_EQ(linesAtEnd(*trace).at(0).name, "a.py:1");
    EXPECT_EQ(trace->runs().front().run.timeBase, TimeBase::OrderOnly);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("has no history"));
}

TEST_F(MemorySnapshot, RefusesOtherPickles) {
    EXPECT_THAT(error("\x80\x02\x63\x63ollections\nOrderedDict\n)R."), HasSubstr("holds Python objects"));
    EXPECT_THAT(error("\x80\x04]K\x01\x61."), HasSubstr("no memory snapshot"));
    using namespace std::string_literals;
    EXPECT_THAT(error("\x80\x05]\x96\2\0\0\0\0\0\0\0xya."s), HasSubstr("no memory snapshot"));
    for (const std::string& old : {"(dp0\nVsegments\np1\n(lp2\ns."s, "}q\0X\1\0\0\0aq\1]q\2s."s})
        EXPECT_THAT(error(old), HasSubstr("is a pickle of protocol 0 or 1"));
    EXPECT_THAT(error("\x80\x04h\x07."), HasSubstr("is damaged at byte 4"));
    EXPECT_THAT(error("\x80\x04X\xff\xff\xff\x7f"), HasSubstr("over 16 MiB, which is the limit"));
}

TEST_F(MemorySnapshot, ACutCopyIsAnError) {
    const std::string bytes = readFile(sourcePath("tests/fuzz/seeds/snapshot.pickle"));
    for (std::size_t size = 2; size < bytes.size(); ++size)
        EXPECT_THAT(error(bytes.substr(0, size)), HasSubstr("is cut off")) << size;
}

}  // namespace
}  // namespace kt::test
