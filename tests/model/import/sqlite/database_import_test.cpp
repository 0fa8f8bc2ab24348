#include <filesystem>
#include <random>

#include <gmock/gmock.h>

#include "model/base/os/system.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Global ids: process 5 is 83886080, and process 6 is 100663296.
constexpr const char* nsightSystems = R"(
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'cudaStreamWaitEvent_v3020'), (3, 'cudaEventRecord_v3020'), (4, 'loader');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, correlationId, globalPid, demangledName,
                                         registersPerThread);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 150, 0, 7, 1, 83886080, 1, 32), (200, 260, 0, 7, 1, 100663296, 1, 32);
)";

constexpr const char* nvprof = R"(
CREATE TABLE Version (version);
CREATE TABLE StringTable (_id_, value);
INSERT INTO StringTable VALUES (0, '-- null --'), (1, './app'), (2, '_Z4gemmv'), (3, 'step'), (4, 'library');
CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL (start, end, deviceId, streamId, correlationId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES (1700000000000000100, 1700000000000000150, 0, 7, 1, 2);
)";

class DatabaseImport : public testing::Test {
protected:
    std::string make(const std::string& sql) const {
        std::string path = m_folder.file(os::isWindows ? "a#c%20.db" : "a?b#c%20.db");
        runSql(path, sql);
        return path;
    }
    TracePtr read(const char* base, const char* more) const { return openFiles({make(std::string(base) + more)}); }
    const ScratchFolder& folder() const { return m_folder; }

private:
    ScratchFolder m_folder;
};

TEST_F(DatabaseImport, MapsEachProcessToItsOwnGpu) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (2, 0, 5), (3, 0, 6);
        CREATE TABLE TARGET_INFO_GPU (id, name, smCount);
        INSERT INTO TARGET_INFO_GPU VALUES (3, 'H100', 132), (0, 'Unused', 1), (2, 'A100', 108);
        CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
        INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node1'), ('DeviceEnvironment', 'TOKEN=secret');)");
    const auto kernels = eventsOf(*trace, EventKind::Kernel);
    ASSERT_EQ(kernels.size(), 2);
    EXPECT_EQ(trace->process(kernels[1].track.process).pid, 6);
    EXPECT_EQ(trace->device(*kernels[0].track.device).name, "A100");
    EXPECT_EQ(trace->device(*kernels[1].track.device).smCount, 132);
    EXPECT_EQ(trace->devices().size(), 2);
    const auto& run = trace->runs()[0].run;
    EXPECT_EQ(run.host, "node1");
    EXPECT_TRUE(run.versions.empty() && run.commandLine.empty());
}

TEST_F(DatabaseImport, AnExportInUnixTimeBeginsAtItsFirstEvent) {
    const TracePtr trace = read(nsightSystems, R"(
        UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = start + 1700000000000000000, end = end + 1700000000000000000;
        CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
        INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);)");
    EXPECT_EQ(trace->originNs(), 1'700'000'000'000'000'100);
    EXPECT_EQ(trace->runs()[0].run.wallClockOffsetNs, 0);
}

TEST_F(DatabaseImport, ALongTableGivesEachRowOnce) {
    const TracePtr trace = read(nsightSystems, R"(
        DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL;
        WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT 10 * i, 10 * i + 5, 0, 7, i, 83886080, 1, 32 FROM n;)");
    ASSERT_EQ(trace->eventCount(), 300'000U);
    for (std::size_t index = 0; index < trace->eventCount(); ++index) {
        ASSERT_EQ(trace->eventAt(index).event.correlation, index + 1);
    }
}

TEST_F(DatabaseImport, KeepsWhatDependenciesNeed) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId, returnValue);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 11, 83886089, 2, 3, 0), (12, 13, 83886089, 3, 2, 0),
                                                       (14, 15, 100663297, 3, 2, 0);
        CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (globalPid, correlationId, contextId, streamId, eventId);
        INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (83886080, 2, 1, 7, 44);
        CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (globalPid, correlationId, contextId, streamId, eventId);
        INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (83886080, 3, 4294967295, 13, 44);
        CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, priority, flag);
        INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 5, 0, 3), (13, 5, 4294967291, 2);
        CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, deviceId, address, bytes, memKind, memoryOperationType);
        INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (5, 83886080, 0, 4096, 64, 2, 0), (6, 83886080, 0, 4096, 64, 2, 1);
        CREATE TABLE ThreadNames (nameId, globalTid);
        INSERT INTO ThreadNames VALUES (4, 83886089);)");
    const auto calls = eventsOf(*trace, EventKind::ApiCall);
    ASSERT_EQ(calls.size(), 3);
    const ProcessId process = calls[0].track.process;
    EXPECT_EQ(calls[0].descriptor.name, "cudaEventRecord");
    EXPECT_EQ(*calls[0].descriptor.api(), (ApiDetail{.result = 0, .stream = 7, .context = 1}));
    EXPECT_EQ(calls[0].arguments.cudaEvent, 44);
    EXPECT_EQ(*calls[1].descriptor.api(), (ApiDetail{.result = 0, .stream = 13}));
    EXPECT_EQ(calls[1].arguments.cudaEvent, 44);
    EXPECT_EQ(*calls[2].descriptor.api(), (ApiDetail{.result = 0}));
    EXPECT_EQ(trace->stream(process, 7)->kind, StreamKind::Default);
    EXPECT_EQ(*trace->stream(process, 13), (Stream{process, 13, "", StreamKind::NonBlocking, -5}));
    EXPECT_EQ(trace->thread(process, 9)->name, "loader");
    EXPECT_EQ(eventsOf(*trace, EventKind::Allocation).at(0).event.startNs, 5);
    EXPECT_EQ(eventsOf(*trace, EventKind::Release).at(0).arguments.address, 4096);
}

TEST_F(DatabaseImport, ReadsNvtxAndTellsMigrationsFromCopies) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE NVTX_EVENTS (start, end, eventType, color, text, textId, globalTid, domainId);
        INSERT INTO NVTX_EVENTS VALUES (1, 9, 60, 4278255360, NULL, 4, 83886081, 1), (2, NULL, 59, NULL, 'open', NULL,
            83886081, 0), (3, NULL, 34, NULL, 'mark', NULL, 83886081, 0), (0, NULL, 75, NULL, 'NCCL', NULL, 83886081, 1);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, deviceId, bytes, copyKind, srcKind, dstKind);
        INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 2, 83886080, 0, 8, 1, 0, 2), (3, 4, 83886080, 0, 8, 12, 4, 4);)");
    const auto ranges = eventsOf(*trace, EventKind::Range);
    ASSERT_EQ(ranges.size(), 2);
    EXPECT_EQ(ranges[0].track.domain, "NCCL");
    EXPECT_EQ(*ranges[0].descriptor.range(), (RangeDetail{.argb = 0xff00ff00, .startEnd = true}));
    EXPECT_TRUE(ranges[1].descriptor.unfinished);
    EXPECT_EQ(ranges[1].event.endNs, 260);
    EXPECT_EQ(trace->eventCount(EventKind::Mark), 1);
    EXPECT_EQ(trace->eventCount(EventKind::Migration), 1);
    EXPECT_EQ(*eventsOf(*trace, EventKind::Copy).at(0).descriptor.memory(),
              (MemoryDetail{CopyDirection::HostToDevice, MemoryKind::Pageable, MemoryKind::Device}));
    EXPECT_EQ(eventsOf(*trace, EventKind::Copy).at(0).arguments.bytes, 8);
}

TEST_F(DatabaseImport, NamesNvprofCallsAndPairsItsMarkers) {
    const TracePtr trace = read(nvprof, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (cbid, start, end, threadId);
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (211, 1, 2, -2), (41, 3, 4, -2), (9999, 5, 6, -2);
        CREATE TABLE CUPTI_ACTIVITY_KIND_DRIVER AS SELECT 307 AS cbid, 7 AS start, 8 AS end;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, objectId, name, domain);
        INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES (4, 9, 1, x'01000000feffffff00000000', 0, 0),
                                                      (2, 1, 1, x'01000000feffffff00000000', 3, 4);
        CREATE TABLE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER (counterKind, value, start, end, srcId, dstId);
        INSERT INTO CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER VALUES (3, 93909152374960, 5, 0, 0, 0),
                                                                      (1, 4096, 6, 7, 0, 1);)");
    std::vector<std::string_view> names;
    for (const ListedEvent& call : eventsOf(*trace, EventKind::ApiCall)) names.push_back(call.descriptor.name);
    EXPECT_THAT(names,
                testing::ElementsAre("cudaLaunchKernel", "cudaMemcpyAsync", "Runtime API call 9999", "cuLaunchKernel"));
    const ListedEvent range = eventsOf(*trace, EventKind::Range).at(0);
    EXPECT_EQ(range.event.span(), (TimeSpan{1, 9}));
    EXPECT_EQ(range.track.domain, "library");
    EXPECT_EQ(range.track.tid, eventsOf(*trace, EventKind::ApiCall)[0].track.tid);
    EXPECT_EQ(eventsOf(*trace, EventKind::PageFault).at(0).arguments.bytes, std::nullopt);
    EXPECT_EQ(eventsOf(*trace, EventKind::Migration).at(0).track.device, DeviceId{1});
    EXPECT_THAT(noticesOf(*trace), HasSubstr("clocks disagree"));
}

std::vector<std::vector<NamedValue>> markArguments(const Trace& trace) {
    std::vector<std::vector<NamedValue>> lists;
    for (const ListedEvent& mark : eventsOf(trace, EventKind::Mark)) lists.push_back(mark.arguments.named);
    return lists;
}

TEST_F(DatabaseImport, KeepsTheNvtxPayloadsOfNsightSystems) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE NVTX_EVENTS (start, eventType, text, category, uint64Value, int32Value, floatValue, jsonText);
        INSERT INTO NVTX_EVENTS VALUES (1, 34, 'm', 3, -1, NULL, NULL, NULL), (2, 34, 'm', 0, NULL, -2, NULL, NULL),
            (3, 34, 'm', NULL, NULL, NULL, 0.5, NULL), (4, 34, 'm', NULL, NULL, NULL, NULL, '{"a":1}'),
            (5, 34, 'm', NULL, NULL, NULL, NULL, NULL), (0, 33, 'io', 3, NULL, NULL, NULL, NULL);)");
    const std::vector<std::vector<NamedValue>> expected{
        {{"payload", ~std::uint64_t{0}}, {"category", std::int64_t{3}}, {"category_name", "io"}},
        {NamedValue{"payload", std::int64_t{-2}}},
        {NamedValue{"payload", 0.5}},
        {NamedValue{"payload", R"({"a":1})"}},
        {}};
    EXPECT_EQ(markArguments(*trace), expected);
}

TEST_F(DatabaseImport, KeepsTheNvtxPayloadsOfNvprof) {
    const TracePtr trace = read(nvprof, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, name);
        INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES (1, 1, 1, 3), (1, 2, 2, 3), (1, 3, 3, 3), (1, 4, 4, 3);
        CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER_DATA (id, payloadKind, payload, color, category);
        INSERT INTO CUPTI_ACTIVITY_KIND_MARKER_DATA VALUES (1, 1, x'0700000000000000', 0, 2),
            (2, 4, x'feffffffffffffff', 0, 0), (3, 0, x'000000000000e03f', 0, 0), (4, 1, zeroblob(8), 255, 0);)");
    const std::vector<std::vector<NamedValue>> expected{{{"payload", std::uint64_t{7}}, {"category", std::int64_t{2}}},
                                                        {NamedValue{"payload", std::int64_t{-2}}},
                                                        {NamedValue{"payload", 0.5}},
                                                        {}};
    EXPECT_EQ(markArguments(*trace), expected);
    EXPECT_EQ(eventsOf(*trace, EventKind::Mark).at(3).descriptor.range()->argb, 255);
}

TEST_F(DatabaseImport, ReadsNvprofDevicesNamesTransfersAndSamples) {
    const TracePtr trace = read(nvprof, R"(
        INSERT INTO StringTable VALUES (5, 'Tesla V100'), (6, 'gemm.cu'), (7, '/bin/app -n 2');
        CREATE TABLE CUPTI_ACTIVITY_KIND_NAME (objectKind, objectId, name);
        INSERT INTO CUPTI_ACTIVITY_KIND_NAME VALUES (1, x'2a000000', 7), (5, x'000000000100000007000000', 4);
        CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE AS SELECT 0 AS id, 5 AS name, 80 AS numMultiprocessors,
            1530000 AS coreClockRate;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY2 AS SELECT 1 AS start, 2 AS end, 0 AS deviceId, 10 AS copyKind,
            64 AS bytes, 0 AS srcDeviceId, 1 AS dstDeviceId;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET AS SELECT 3 AS start, 4 AS end, 16 AS bytes, 3 AS memoryKind;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMORY AS SELECT 5 AS start, 6 AS end, 4096 AS address, 8 AS bytes;
        CREATE TABLE CUPTI_ACTIVITY_KIND_FUNCTION AS SELECT 1 AS id, 2 AS name;
        CREATE TABLE CUPTI_ACTIVITY_KIND_SOURCE_LOCATOR AS SELECT 1 AS id, 6 AS fileName, 12 AS lineNumber;
        CREATE TABLE CUPTI_ACTIVITY_KIND_PC_SAMPLING (functionId, sourceLocatorId, stallReason, samples);
        INSERT INTO CUPTI_ACTIVITY_KIND_PC_SAMPLING VALUES (1, 1, 4, 30), (1, 1, 4, 12);)");
    EXPECT_EQ(trace->processes()[0].pid, 42);
    EXPECT_EQ(trace->processes()[0].name, "app");
    EXPECT_EQ(trace->stream(ProcessId{}, 7)->name, "library");
    EXPECT_EQ(trace->device(DeviceId{}).name, "Tesla V100");
    EXPECT_EQ(trace->device(DeviceId{}).clockHz, 1'530'000'000);
    EXPECT_EQ(eventsOf(*trace, EventKind::Copy).at(0).descriptor.memory()->peerDevice, 1);
    EXPECT_EQ(eventsOf(*trace, EventKind::Memset).at(0).arguments.bytes, 16);
    EXPECT_EQ(eventsOf(*trace, EventKind::Release).at(0).arguments, (Arguments{.bytes = 8, .address = 4096}));
    EXPECT_THAT(trace->sourceSamples(),
                testing::ElementsAre(SourceSample{"_Z4gemmv", "gemm.cu", 12, "memory_dependency", 42}));
}

TEST_F(DatabaseImport, ReadsTheGraphsRanksAndRemarksOfNsightSystems) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT 5 AS start, 9 AS end, 83886080 AS globalPid, 2 AS graphId;
        CREATE TABLE MPI_RANKS AS SELECT 100663297 AS globalTid, 1 AS rank;
        CREATE TABLE PROCESSES AS SELECT 100663296 AS globalPid, 'solver' AS name;
        CREATE TABLE OPENMP_EVENT_KIND_TASK AS SELECT 1 AS start;
        CREATE TABLE DIAGNOSTIC_EVENT AS SELECT 'Not all CUDA events might have been collected.' AS text;)");
    EXPECT_EQ(eventsOf(*trace, EventKind::Graph).at(0).descriptor.name, "Graph 2");
    EXPECT_EQ(trace->processes()[1].rank, 1);
    EXPECT_EQ(trace->processes()[1].name, "solver");
    EXPECT_THAT(noticesOf(*trace), testing::AllOf(HasSubstr("OPENMP_EVENT"), HasSubstr("Not all CUDA events")));
}

TEST_F(DatabaseImport, CallsOfNsightSystemsKeepTheirStacksUpToCuda) {
    const TracePtr trace = read(nsightSystems, R"(
        INSERT INTO StringIds VALUES (50, 'main'), (51, 'solve()'), (52, 'cudaLaunchKernel'), (53, '/src/app');
        CREATE TABLE CUDA_CALLCHAINS (id, symbol, module, stackDepth);
        INSERT INTO CUDA_CALLCHAINS VALUES (3, 52, 53, 0), (3, 51, 53, 1), (3, 50, 53, 2);
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT 80 AS start, 90 AS end, 83886081 AS globalTid,
            1 AS correlationId, 52 AS nameId, 3 AS callchainId;)");
    EXPECT_EQ(eventsOf(*trace, EventKind::ApiCall).at(0).stack, "solve()\nmain");
}

TEST_F(DatabaseImport, TheHighestVersionOfATableStandsForIt) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL_V10 AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL;
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL_V3 AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL LIMIT 1;
        DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL;
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME_V2 AS SELECT 5 AS start, 9 AS end, 83886081 AS globalTid, 2 AS nameId;)");
    EXPECT_EQ(trace->eventCount(EventKind::Kernel), 2);
    EXPECT_EQ(trace->eventCount(EventKind::ApiCall), 1);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("not shown: CUPTI_ACTIVITY_KIND_KERNEL_V3"));
}

TEST_F(DatabaseImport, CallsIntoOtherLibrariesAreNeitherCudaCallsNorRanges) {
    const TracePtr trace = read(nsightSystems, R"(
        INSERT INTO StringIds VALUES (50, 'poll'), (51, 'MPI_Send'), (52, 'MPI_Waitall'), (53, 'cublasSgemm');
        CREATE TABLE OSRT_API (start, end, eventClass, globalTid, nameId, callchainId);
        INSERT INTO OSRT_API VALUES (1, 1, 31, 83886081, NULL, 0), (11, 19, 27, 83886081, 50, 1);
        CREATE TABLE OSRT_CALLCHAINS (id, symbol, stackDepth);
        INSERT INTO OSRT_CALLCHAINS VALUES (1, 4, 1), (1, 50, 0);
        CREATE TABLE MPI_P2P_EVENTS AS
            SELECT 10 AS start, 20 AS end, 83886081 AS globalTid, 51 AS textId, 3 AS remoteRank, 64 AS size;
        CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
        INSERT INTO MPI_START_WAIT_EVENTS VALUES (30, 40, 83886081, 52), (30, 40, 83886081, 52), (70, NULL, 83886081, 52);
        CREATE TABLE CUBLAS_EVENTS AS SELECT 50 AS start, 60 AS end, 83886081 AS globalTid, 53 AS nameId;)");
    const auto calls = eventsOf(*trace, EventKind::Operator);
    std::vector<std::string> names;
    names.reserve(calls.size());
    for (const ListedEvent& call : calls) names.push_back(call.track.domain + ": " + std::string(call.descriptor.name));
    ASSERT_THAT(names, testing::ElementsAre("MPI: MPI_Send", "OS runtime: poll", "MPI: MPI_Waitall",
                                            "cuBLAS: cublasSgemm", "MPI: MPI_Waitall"));
    EXPECT_EQ(calls[0].arguments, (Arguments{.bytes = 64, .named = {{"remoteRank", std::int64_t{3}}}}));
    EXPECT_EQ(calls[1].stack, "poll\nloader");
    EXPECT_TRUE(calls[4].descriptor.unfinished);
    EXPECT_EQ(trace->eventCount(), 7);
    EXPECT_EQ(noticesOf(*trace), "");
}

TEST_F(DatabaseImport, ReadsCpuSamplesAndWhenThreadsRan) {
    const TracePtr trace = read(nsightSystems, R"(
        INSERT INTO StringIds VALUES (50, 'spin'), (51, '0x7f00'), (52, '/lib/libz.so');
        CREATE TABLE COMPOSITE_EVENTS (id, start, globalTid, cpuCycles);
        INSERT INTO COMPOSITE_EVENTS VALUES (1, 10, 83886081, 1), (2, 20, 83886081, 1), (3, 25, 83886081, 0),
                                            (4, 90, 83886081, 1);
        CREATE TABLE SAMPLING_CALLCHAINS (id, symbol, module, stackDepth);
        INSERT INTO SAMPLING_CALLCHAINS VALUES (1, 50, 52, 0), (1, 4, 52, 1), (2, 51, 52, 0), (3, 50, 52, 0);
        CREATE TABLE SCHED_EVENTS (start, isSchedIn, globalTid);
        INSERT INTO SCHED_EVENTS VALUES (2, 0, 83886081), (25, 0, 83886081), (5, 1, 83886081), (80, 1, 83886081);)");
    const auto samples = eventsOf(*trace, EventKind::CpuSample);
    ASSERT_EQ(samples.size(), 3);
    EXPECT_EQ(samples[0].stack, "spin\nloader");
    EXPECT_EQ(samples[1].descriptor.name, "libz.so");
    EXPECT_EQ(samples[1].stack, "libz.so\n[No call stack]");
    EXPECT_EQ(samples[1].event.span(), (TimeSpan{20, 30}));
    const auto runs = eventsOf(*trace, EventKind::ThreadRun);
    ASSERT_EQ(runs.size(), 1);
    EXPECT_EQ(runs[0].event.span(), (TimeSpan{5, 25}));
}

TEST_F(DatabaseImport, GpuMetricsAreCountersAndAddNoGpu) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);
        INSERT INTO TARGET_INFO_GPU_METRICS VALUES (281479271677952, 3, 'SMs Active [Throughput %]'),
                                                   (281479271677954, 0, 'GPC Clock Frequency [MHz]');
        CREATE TABLE GPU_METRICS (timestamp, typeId, metricId, value);
        INSERT INTO GPU_METRICS VALUES (100, 281479271677952, 3, 84), (100, 281479271677954, 0, 1780000000),
                                       (200, 281479271677954, 0, -1794967296);)");
    EXPECT_EQ(trace->counter(CounterId{0}), (Counter{"SMs Active [Throughput %]", "%", DeviceId{0}}));
    EXPECT_THAT(trace->samples(CounterId{0}), testing::ElementsAre(CounterSample{100, 84}));
    EXPECT_EQ(trace->counter(CounterId{1}), (Counter{"GPU 2: GPC Clock Frequency [MHz]", "MHz"}));
    EXPECT_THAT(trace->samples(CounterId{1}), testing::ElementsAre(CounterSample{100, 1780}, CounterSample{200, 2500}));
    EXPECT_EQ(trace->devices().size(), 1);
}

TEST_F(DatabaseImport, NvprofFaultsWithoutAnEndHaveNoDuration) {
    const TracePtr trace = read(nvprof, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER (counterKind, value, start, end);
        INSERT INTO CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER VALUES (3, 1, 5, 0), (4, 9, 6, 7), (5, 4096, 8, 0);)");
    for (const ListedEvent& fault : eventsOf(*trace, EventKind::PageFault))
        EXPECT_EQ(fault.descriptor.durationUnknown, fault.descriptor.name != "GPU page fault");
    EXPECT_EQ(trace->eventCount(EventKind::PageFault), 3);
}

TEST_F(DatabaseImport, NsightSystemsFaultsWithoutAnEndHaveNoDuration) {
    const TracePtr trace = read(nsightSystems, R"(
        CREATE TABLE CUDA_UM_CPU_PAGE_FAULT_EVENTS AS SELECT 5 AS start;
        CREATE TABLE CUDA_UM_GPU_PAGE_FAULT_EVENTS AS SELECT 6 AS start, 7 AS end, 9 AS numberOfPageFaults;)");
    for (const ListedEvent& fault : eventsOf(*trace, EventKind::PageFault))
        EXPECT_EQ(fault.descriptor.durationUnknown, fault.descriptor.name != "GPU page fault");
    EXPECT_EQ(trace->eventCount(EventKind::PageFault), 2);
}

TEST_F(DatabaseImport, NamesAndTypesNvprofMetrics) {
    const TracePtr trace = read(nvprof, R"(
        CREATE TABLE CUPTI_ACTIVITY_KIND_METRIC (id, value, correlationId, flags);
        INSERT INTO CUPTI_ACTIVITY_KIND_METRIC VALUES (20054017, x'e42a010000000000', 1, 0),
            (19923123, x'0000000000005940', 1, 0), (19923123, x'0000000000005940', 1, 1), (7, x'00', 1, 0);
        CREATE TABLE CUPTI_ACTIVITY_KIND_EVENT AS SELECT 83886159 AS id, 12 AS value, 1 AS correlationId;)");
    EXPECT_THAT(trace->metrics(), testing::ElementsAre(Metric{"_Z4gemmv", 0, "", "dram_read_transactions", 76516},
                                                       Metric{"_Z4gemmv", 0, "", "sm_efficiency", 100, "%"},
                                                       Metric{"_Z4gemmv", 0, "", "sm_efficiency", {}, "%", "invalid"},
                                                       Metric{"_Z4gemmv", 0, "", "active_cycles", 12}));
    EXPECT_EQ(trace->timeBase(), TimeBase::Replayed);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("row 4: the metric's id or kernel is not known"));
}

TEST_F(DatabaseImport, AKernelWithoutTimesDoesNotStretchTheTimeline) {
    const TracePtr trace = read(nvprof, "INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES (0, 0, 0, 7, 2, 2)");
    EXPECT_EQ(trace->eventCount(EventKind::Kernel), 2);
    EXPECT_EQ(trace->span().durationNs(), 50);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("row 2: GPU work has no valid times"));
}

TEST_F(DatabaseImport, ACellOfTheWrongTypeCostsThatCell) {
    const std::string path = make(std::string(nsightSystems) +
                                  "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET registersPerThread = 'many', end = '300'");
    const TracePtr trace = openFiles({path});
    const ListedEvent kernel = eventsOf(*trace, EventKind::Kernel).at(0);
    EXPECT_EQ(kernel.descriptor.kernel()->registers, std::nullopt);
    EXPECT_EQ(kernel.event.endNs, 300);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("row 1 ('many') and 1 more: column 'registersPerThread'"));
    EXPECT_THAT(openError({path}, {.strict = true}), HasSubstr("registersPerThread"));
}

TEST_F(DatabaseImport, RunsNoSqlFromTheFileAndLeavesItAsItWas) {
    const std::string path = make(std::string(nsightSystems) + R"(
        CREATE VIEW CUPTI_ACTIVITY_KIND_MEMSET AS
            WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT start + 1 FROM n) SELECT start, start AS end FROM n;
        ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD COLUMN localMemoryPerThread AS (40 + 2);)");
    const std::string before = readFile(path);
    const TracePtr trace = openFiles({path});
    EXPECT_EQ(trace->eventCount(), 2);
    EXPECT_EQ(eventsOf(*trace, EventKind::Kernel)[0].descriptor.kernel()->localBytesPerThread, std::nullopt);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("CUPTI_ACTIVITY_KIND_MEMSET is a view"));
    EXPECT_EQ(readFile(path), before);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder().path()), {}), 1);
}

TEST_F(DatabaseImport, ACutFileGivesOnlyRightRows) {
    const std::string whole = readFile(make(std::string(nvprof) + R"(
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL SELECT 100 * i, 100 * i + 50, 0, 7, i, 2 FROM n)"));
    std::mt19937 random(2);
    for (int round = 0; round < 10; ++round) {
        const std::size_t size = (whole.size() / 2) + (random() % (whole.size() / 2));
        const TracePtr trace = openFiles({folder().write("cut.nvvp", whole.substr(0, size))});
        EXPECT_GT(trace->eventCount(), 1500);
        EXPECT_FALSE(trace->complete());
        EXPECT_THAT(noticesOf(*trace), testing::AllOf(HasSubstr("cut off"), Not(HasSubstr("valid times"))));
        for (const ListedEvent& kernel : eventsOf(*trace, EventKind::Kernel)) {
            ASSERT_EQ(kernel.event.durationNs(), 50);
            ASSERT_EQ(kernel.descriptor.name, "_Z4gemmv");
        }
    }
}

TEST_F(DatabaseImport, NamesAnotherToolsDatabaseAsSuch) {
    EXPECT_THAT(openError({make("CREATE TABLE notes (text)")}), HasSubstr("not one of nvprof, Nsight Systems"));
}

}  // namespace
}  // namespace kt::test
