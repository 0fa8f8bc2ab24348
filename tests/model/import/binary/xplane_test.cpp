#include <gmock/gmock.h>
#include <protozero/pbf_writer.hpp>

#include "model/attribution/code_index.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

/// Two kernels and a copy on GPU 1, their three calls within a step, and a row that repeats a kernel.
std::string jaxRun() {
    return readFile(sourcePath("tests/fuzz/seeds/jax.xplane.pb"));
}

/// Field 4 of a plane names events, and field 5 stats.
void addName(protozero::pbf_writer& plane, std::uint32_t field, std::int64_t id, const std::string& name) {
    protozero::pbf_writer entry(plane, field);
    entry.add_int64(1, id);
    protozero::pbf_writer(entry, 2).add_string(2, name);
}

struct StreamEvent {
    std::string name;
    std::int64_t durationPs = 0;
    std::string stat;
    std::string text;
};

/// A file with one stream. Its events start a microsecond apart.
std::string streamOf(const std::vector<StreamEvent>& events) {
    std::string bytes;
    protozero::pbf_writer space(bytes);
    {
        protozero::pbf_writer plane(space, 1);
        plane.add_string(2, "/device:GPU:0");
        for (std::int64_t id = 1; const StreamEvent& event : events) {
            {
                protozero::pbf_writer line(plane, 3);
                line.add_string(2, "Stream #7");
                protozero::pbf_writer entry(line, 4);
                entry.add_int64(1, id);
                entry.add_int64(2, id * 1'000'000);
                entry.add_int64(3, event.durationPs);
                protozero::pbf_writer stat(entry, 4);
                stat.add_int64(1, id);
                stat.add_string(5, event.text);
            }
            addName(plane, 4, id, event.name);
            addName(plane, 5, id, event.stat);
            ++id;
        }
    }
    return bytes;
}

TEST(Xplane, ReadsWorkCallsAndDevices) {
    const ScratchFolder folder;
    const TracePtr trace = openFiles({folder.write("run", jaxRun())});
    EXPECT_TRUE(trace->complete());
    EXPECT_EQ(trace->runs().front().run.host, "node1");
    EXPECT_EQ(trace->runs().front().run.wallClockOffsetNs, 1'700'000'000'000'000'000);
    EXPECT_EQ(trace->device(DeviceId{1}).smCount, 132);
    EXPECT_EQ(trace->device(DeviceId{1}).computeMajor, 9);

    const auto kernels = eventsOf(*trace, EventKind::Kernel), calls = eventsOf(*trace, EventKind::ApiCall);
    ASSERT_EQ(kernels.size(), 2);
    ASSERT_EQ(calls.size(), 3);
    EXPECT_EQ(kernels[0].event.span(), (TimeSpan{21'000, 26'000}));
    EXPECT_EQ(kernels[1].event.span(), (TimeSpan{31'000, 38'000}));
    for (const std::uint32_t index : {0, 1}) {
        const ListedEvent& kernel = kernels[index];
        EXPECT_EQ(kernel.event.correlation, index + 1);
        EXPECT_EQ(calls[index].event.correlation, index + 1);
        EXPECT_EQ(calls[index].descriptor.name, "cuLaunchKernel");
        EXPECT_EQ(kernel.track.stream, 14);
        EXPECT_EQ(*kernel.descriptor.kernel(), (KernelDetail{Dim3{8, 2, 1}, Dim3{128, 1, 1}, 32, 16, 64}));
        EXPECT_THAT(kernel.arguments.named, testing::Contains(NamedValue{"theoretical_occupancy_pct", 37.5}));
        const CodePlace place = placeOf(*trace, kernel.event.context);
        EXPECT_EQ(trace->frame(place.module).name, "Dense_0");
        EXPECT_EQ(trace->frame(place.frameworkOperator).name, "dot_general");
    }
    const ListedEvent copy = eventsOf(*trace, EventKind::Copy).at(0);
    EXPECT_EQ(copy.arguments.bytes, 4096);
    EXPECT_EQ(copy.descriptor.memory()->direction, CopyDirection::HostToDevice);
    const auto steps = eventsOf(*trace, EventKind::Range);
    ASSERT_EQ(steps.size(), 1);
    EXPECT_EQ(steps[0].arguments.named, (std::vector<NamedValue>{{"step_num", std::int64_t{1}}}));
}

TEST(Xplane, ReadsRocmsSpellings) {
    const ScratchFolder folder;
    const TracePtr trace = openFiles({folder.write(
        "run", streamOf({{"CopyDeviceToDevice", 1499, "memcpy_details", "kind:Unknown size:640 dest:2 async:1"},
                         {"add.kd", 1500, "kernel_details", "regs:2191500840 static_shared:32462 grid:9,1,1"}}))});
    const ListedEvent copy = eventsOf(*trace, EventKind::Copy).at(0),
                      kernel = eventsOf(*trace, EventKind::Kernel).at(0);
    EXPECT_EQ(copy.descriptor.memory()->direction, CopyDirection::DeviceToDevice);
    EXPECT_EQ(copy.arguments.bytes, 640);
    EXPECT_EQ(copy.event.durationNs(), 1);
    EXPECT_EQ(kernel.descriptor.name, "add");
    EXPECT_EQ(kernel.event.durationNs(), 2);
    EXPECT_EQ(*kernel.descriptor.kernel(), (KernelDetail{.grid = Dim3{9, 1, 1}}));
}

TEST(Xplane, EachEventOfALongStreamKeepsItsOwnValues) {
    constexpr std::int64_t count = 150'000, sizes = 70'000;  // Enough for a second thread, and to forget shapes.
    std::string line, plane = "\x12\x0d/device:GPU:0", bytes;
    for (std::int64_t index = 0; index < count; ++index) {
        protozero::pbf_writer events(line), event(events, 4);
        event.add_int64(1, 1);
        event.add_int64(2, index * 1000);
        for (const std::int64_t id : {1, 2}) {
            protozero::pbf_writer stat(event, 4);
            stat.add_int64(1, id);
            if (id == 1) stat.add_string(5, "size:" + std::to_string(index / 2 % sizes));
            if (id == 2) stat.add_int64(4, index + 1);
        }
    }
    protozero::pbf_writer writer(plane);
    writer.add_message(3, line);
    addName(writer, 4, 1, "MemcpyD2H");
    addName(writer, 5, 1, "memcpy_details");
    addName(writer, 5, 2, "correlation_id");
    protozero::pbf_writer(bytes).add_message(1, plane);

    const ScratchFolder folder;
    const TracePtr trace = openFiles({folder.write("run", bytes)});
    const auto copies = eventsOf(*trace, EventKind::Copy);
    ASSERT_EQ(copies.size(), count);
    for (std::int64_t index = 0; index < count; ++index) {
        ASSERT_EQ(copies[index].arguments.bytes, index / 2 % sizes);
        ASSERT_EQ(copies[index].event.correlation, index + 1);
    }
}

TEST(Xplane, LossesMakeItIncomplete) {
    const ScratchFolder folder;
    const auto warnedOf = [&](const std::string& warning) {
        std::string bytes = jaxRun();
        protozero::pbf_writer(bytes).add_string(3, warning);
        const TracePtr trace = openFiles({folder.write("run", bytes)});
        EXPECT_THAT(noticesOf(*trace), HasSubstr(warning));
        return trace;
    };
    EXPECT_FALSE(warnedOf("Detected GPU events dropped on node1")->complete());
    EXPECT_TRUE(warnedOf("No step marker observed")->complete());
    EXPECT_FALSE(openFiles({folder.write("run", streamOf({{"k", -1, "a", "b"}}))})->complete());
}

TEST(Xplane, ACutCopyNeverOpensAsComplete) {
    const ScratchFolder folder;
    const std::string bytes = jaxRun();
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        const std::vector path{folder.write(std::to_string(size), bytes.substr(0, size))};
        EXPECT_TRUE(!openError(path).empty() || !openFiles(path)->complete()) << size;
    }
    EXPECT_THAT(openError({folder.write("cut", bytes.substr(0, 100))}), HasSubstr("is cut off"));
    const TracePtr most = openFiles({folder.write("cut", bytes.substr(0, bytes.size() - 200))});
    EXPECT_EQ(eventsOf(*most, EventKind::Kernel).size(), 2);
    EXPECT_THAT(noticesOf(*most), HasSubstr("is cut off"));
}

TEST(Xplane, RefusesAnOversizedPlane) {
    const ScratchFolder folder;
    EXPECT_THAT(openError({folder.write("huge", "\x0a\xff\xff\xff\xff\x7f\x12\x09/host:CPU")}),
                HasSubstr("longer than 2 GiB"));
}

TEST(Xplane, ItsExcerptsInAFolderAreNotRead) {
    const ScratchFolder folder;
    folder.write("node1.xplane.pb", jaxRun());
    folder.write("node1.op_stats.pb", "\x0a\x01");
    for (const char* name : {"node1.trace.json.gz", "perfetto_trace.json.gz"})
        folder.write(name, R"([{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":1}])");
    const TracePtr trace = openFiles({folder.path().generic_string()});
    EXPECT_EQ(trace->runs().size(), 1);
    EXPECT_EQ(eventsOf(*trace, EventKind::Kernel).size(), 2);

    folder.write("node2.xplane.pb", jaxRun().substr(0, 100));
    EXPECT_FALSE(openFiles({folder.path().generic_string()})->complete());
}

}  // namespace
}  // namespace kt::test
