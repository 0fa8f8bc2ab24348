#include "model/export/export.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <random>
#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "model/export/plain_records.h"
#include "model/report/extract.h"
#include "model/schema/named_fields.h"
#include "model/store/paged_reader.h"
#include "model/trace/extract_notices.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_generator.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using testing::ElementsAreArray;
using testing::HasSubstr;

std::string exported(const Trace& trace, std::string path, TimeSpan span = TimeSpan::all()) {
    Progress progress;
    const Status status = exportSpan(trace, path, span, progress);
    EXPECT_TRUE(status) << status.error().message;
    return path;
}

std::vector<NamedValue> awkwardValues() {
    using Real = std::numeric_limits<double>;
    return {{"bytes", std::int64_t{-1}},
            {"small", std::uint64_t{7}},
            {"large", ~std::uint64_t{0}},
            {"whole", 2.0},
            {"third", 1.0 / 3},
            {"vast", 1e300},
            {"endless", -Real::infinity()},
            {"digits", "7"},
            {"digits", "[1, 2]"},
            {"", ""},
            {"a \"b\"\n", "inf"}};
}

/// One of everything, with values that formats tend to lose.
TracePtr awkwardTrace() {
    constexpr std::int64_t nowNs = 1'790'000'000'123'456'789;
    constexpr std::uint64_t huge = std::numeric_limits<std::uint64_t>::max() - 1;
    TraceMaker make({.format = "test",
                     .host = "node",
                     .rank = 3,
                     .commandLine = {"./app", "two words", ""},
                     .versions = {{"CUDA runtime", "13.0"}},
                     .timeBase = TimeBase::OrderOnly,
                     .startNs = nowNs - 5,
                     .uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"});
    make.range("=cmd \"quoted\"\n\\ \xc3\xa9", nowNs, nowNs + 100, {.argb = 0xff123456, .depth = 0});
    make.range("crossing", nowNs + 50, nowNs + 150, {.startEnd = true});
    const auto call =
        make.call("cudaMemcpy", nowNs + 1, nowNs + 2, {.result = -1, .captured = true}, {.cudaEvent = huge});
    make.copy(CopyDirection::Peer, huge, nowNs + 3, nowNs + 4, call);
    make.kernel("_Z4gemmv", nowNs + 3, nowNs + 3, call, {.grid = Dim3{1, 2, 3}, .registers = 0});
    for (std::size_t kind = 0; kind < eventKindCount; ++kind) {
        make.event({.kind = static_cast<EventKind>(kind), .unfinished = kind == 1, .durationUnknown = kind == 0},
                   nowNs + 9, nowNs + 9, 0, {.count = 3, .named = awkwardValues()}, "f\nmain");
    }
    EventSink& sink = make.sink();
    sink.add(Device{.id = DeviceId{0}, .name = "H100", .smCount = 132});
    sink.add(Thread{ProcessId{1}, 1, "main"});
    sink.add(Stream{ProcessId{1}, 7, "upload", StreamKind::NonBlocking, -5});
    sink.add(
        Notice{.message = "dropped", .count = 2, .line = 4, .code = "lost", .fields = {{"why", "a b"}, {"none", ""}}});
    sink.add(Pause{DeviceId{0}, nowNs + 20, nowNs + 30});
    sink.add(GraphNode{ProcessId{1}, huge, 2});
    sink.add(Summary{.kind = EventKind::Copy, .name = "007", .count = 3, .totalNs = 9});
    sink.add(Metric{.kernel = "gemm", .launch = 0, .name = "ratio", .value = 0.1 + 0.2});
    sink.add(SourceSample{.function = "gemm", .line = 3, .samples = 8});
    sink.add(Fault{.tool = "memcheck", .thread = Dim3{0, 1, 0}, .range = "step"});
    const CounterSample sample{nowNs + 7, 1.0 / 3};
    sink.addSamples(sink.counter({"Power", "W", DeviceId{0}}), {&sample, 1});
    return make.finish();
}

class RoundTrip : public testing::TestWithParam<const char*> {
protected:
    std::string path() const { return m_folder.file(std::string("out") + GetParam()); }
    const ScratchFolder& folder() const { return m_folder; }

private:
    ScratchFolder m_folder;
};

TEST_P(RoundTrip, KeepsEveryEventOfAnySpan) {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        const TracePtr trace = generateTrace({.events = 3000, .seed = seed});
        const TimeSpan whole = trace->span();
        const TimeSpan span =
            seed % 2 == 0 ? TimeSpan::all() : TimeSpan{whole.startNs + (whole.durationNs() / 3), whole.endNs - 1000};
        const TracePtr back = openFiles({exported(*trace, path(), span)});
        ASSERT_EQ(eventLines(*back), eventLines(*trace, span)) << seed;
        for (const Notice& notice : back->notices()) EXPECT_TRUE(isAboutExtract(notice)) << notice.message;
        EXPECT_EQ(isExtract(*back), span != TimeSpan::all());
        EXPECT_TRUE(back->complete());
    }
}

TEST_P(RoundTrip, KeepsEveryEventOfAPagedTrace) {
    const std::string source = folder().file("source.ktrace");
    generateKtrace(source, {.events = 5000});
    Progress progress;
    const TracePtr paged = openPagedKtrace(source, {}, progress);
    ASSERT_TRUE(paged);
    EXPECT_EQ(eventLines(*openFiles({exported(*paged, path())})), eventLines(*openFiles({source})));
}

TEST_P(RoundTrip, KeepsEveryRecord) {
    const TracePtr trace = awkwardTrace();
    const TracePtr back = openFiles({exported(*trace, path())});
    EXPECT_EQ(eventLines(*back), eventLines(*trace));
    EXPECT_EQ(eventsOf(*back, EventKind::Mark).at(0).arguments.named, awkwardValues());
    std::vector<Record> records, recordsBack;
    forEachPlainRecord(*trace, [&](const Record& record) { records.push_back(record); });
    forEachPlainRecord(*back, [&](const Record& record) { recordsBack.push_back(record); });
    EXPECT_EQ(recordsBack, records);
    ASSERT_EQ(back->runs().size(), 1);
    EXPECT_EQ(back->runs()[0].run.commandLine, trace->runs()[0].run.commandLine);
    EXPECT_EQ(back->runs()[0].run.versions, trace->runs()[0].run.versions);
    EXPECT_EQ(back->runs()[0].run.uuid, trace->runs()[0].run.uuid);
    EXPECT_EQ(back->timeBase(), TimeBase::OrderOnly);
    EXPECT_EQ(back->originNs(), trace->originNs());
    ASSERT_EQ(back->counterCount(), 1);
    EXPECT_EQ(back->counter(CounterId{}), trace->counter(CounterId{}));
    EXPECT_THAT(back->samples(CounterId{}), ElementsAreArray(trace->samples(CounterId{})));
}

TEST_P(RoundTrip, ASpanKeepsOnlyTheRecordsThatHoldForIt) {
    TraceMaker make;
    make.sink().add(Summary{.kind = EventKind::Copy, .name = "whole run", .count = 9});
    for (const std::int64_t launch : {0, 1, 2}) {
        make.kernel("gemm", 100 * launch, (100 * launch) + 10);
        make.sink().add(Metric{.kernel = "gemm", .launch = launch, .name = "m", .value = launch});
    }
    const TracePtr back = openFiles({exported(*make.finish(), path(), {90, 120})});
    EXPECT_TRUE(back->summaries().empty());
    ASSERT_EQ(back->metrics().size(), 1);
    EXPECT_EQ(back->metrics()[0].launch, 0);
    EXPECT_EQ(back->metrics()[0].value, 1);
}

TEST_P(RoundTrip, ACutExportInventsNothingAndSaysSo) {
    const TracePtr trace = generateTrace({.events = 3000});
    const std::vector<std::string> all = eventLines(*trace);
    const std::string whole = readFile(exported(*trace, path()));
    std::mt19937 random(3);
    for (int round = 0; round < 6; ++round) {
        const std::size_t size = whole.size() - 1 - (round == 0 ? 3 : random() % (whole.size() / 2));
        const TracePtr back = openFiles({folder().write("cut", whole.substr(0, size))});
        EXPECT_TRUE(std::ranges::includes(all, eventLines(*back))) << size;
        EXPECT_FALSE(back->complete()) << size;
    }
}

TEST_P(RoundTrip, ACancelledExportLeavesTheOldFile) {
    const std::string old = folder().write(std::string("out") + GetParam(), "old");
    Progress progress;
    progress.cancel();
    const Status status = exportTrace(*awkwardTrace(), old, progress);
    EXPECT_TRUE(!status && status.error().cancelled);
    EXPECT_EQ(readFile(old), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder().path()), {}), 1);
}

INSTANTIATE_TEST_SUITE_P(Export, RoundTrip, testing::Values(".ktrace", ".json", ".json.gz", ".sqlite"));

TEST(ChromeExport, NestsEachRowAndDrawsAnArrowToEachLaunch) {
    TraceMaker make;
    make.range("first", 0, 2000);
    make.range("crossing", 1000, 3000, {.startEnd = true});
    make.range("inner", 0, 1000);
    const auto graph = make.call("cudaGraphLaunch", 1000, 2000);
    make.kernel("_Z1av", 3000, 5000, graph);
    make.kernel("b", 4000, 4500, graph);
    const ScratchFolder folder;
    const auto json = nlohmann::json::parse(readFile(exported(*make.finish(), folder.file("out.json"))));
    std::map<std::string, int> rows;
    std::map<int, std::map<std::string, std::pair<int, double>>> arrows;
    for (const auto& event : json["traceEvents"]) {
        if (event["ph"] == "X") rows[event["name"]] = event["tid"];
        if (event["ph"] == "s" || event["ph"] == "f") arrows[event["id"]][event["ph"]] = {event["tid"], event["ts"]};
    }
    EXPECT_EQ(rows.at("inner"), rows.at("first"));
    EXPECT_NE(rows.at("crossing"), rows.at("first"));
    EXPECT_NE(rows.at("a()"), rows.at("b"));
    ASSERT_EQ(arrows.size(), 2);
    for (const auto& [id, ends] : arrows) {
        EXPECT_EQ(ends.at("s"), std::pair(rows.at("cudaGraphLaunch"), 1.0));
        EXPECT_THAT(ends.at("f"), testing::AnyOf(std::pair(rows.at("a()"), 3.0), std::pair(rows.at("b"), 4.0)));
    }
}

TEST(SqliteExport, ADescriptorsRowHoldsItsArgumentsAndStack) {
    const ScratchFolder folder;
    TraceMaker make;
    for (const std::int64_t step : {1, 2, 1})
        make.event({EventKind::Copy, "batch"}, step, step, 0, {.bytes = 8, .count = 4, .named = {{"step", step}}},
                   "f\nmain");
    const std::string path = exported(*make.finish(), folder.file("out.sqlite"));
    EXPECT_EQ(
        runSql(path, "SELECT count(*) FROM descriptors WHERE bytes = 8 AND copy_count = 4 AND stack LIKE 'f_main'"),
        "2");
    EXPECT_EQ(runSql(path, "SELECT sum(arguments ->> 'step') FROM events JOIN descriptors ON id = descriptor"), "4");
}

TEST(ExportOfVersion1, OpensWhole) {
    const ScratchFolder folder;
    const std::string database = folder.file("version1.sqlite"),
                      stem = sourcePath("tests/model/export/version1").string();
    runSql(database, readFile(stem + ".sql"));
    for (const std::string& path : {database, stem + ".json", stem + ".csv"}) {
        SCOPED_TRACE(path);
        const TracePtr trace = openFiles({path});
        const ListedEvent call = eventsOf(*trace, EventKind::ApiCall).at(0);
        EXPECT_EQ(call.arguments, (Arguments{.bytes = 8, .address = 6, .sourceAddress = 7, .cudaEvent = 5}));
        EXPECT_EQ(call.stack, "load\nmain");
        EXPECT_EQ(eventsOf(*trace, EventKind::Copy).at(0).arguments,
                  (Arguments{.bytes = 64, .address = ~std::uint64_t{0}}));
        EXPECT_EQ(eventsOf(*trace, EventKind::PageFault).at(0).arguments.count, 9);
        EXPECT_THAT(trace->pauses(), testing::ElementsAre(Pause{DeviceId{0}, 20, 40}));
        EXPECT_EQ(trace->counterCount(), 0);
        EXPECT_EQ(noticesOf(*trace), "");
        EXPECT_TRUE(trace->complete());
    }
}

TEST(SqliteExport, HasTheDocumentedSchema) {
    const ScratchFolder folder;
    TraceMaker make;
    make.kernel("_Z4gemmv", 10, 40);
    make.kernel("_Z4gemmv", 50, 55);
    const std::string path = exported(*make.finish(), folder.file("out.sqlite"));
    EXPECT_EQ(runSql(path, "SELECT sum(duration_ns) FROM timeline WHERE kind = 'kernel' AND name = 'gemm()'"), "35");

    std::istringstream columns(runSql(
        path, "SELECT group_concat(t.name || ' ' || c.name, ' ') FROM sqlite_master t, pragma_table_info(t.name) c"));
    const std::string manual = readFile(sourcePath("docs/exporting.md"));
    for (std::string table, column; columns >> table >> column;) {
        const std::size_t row = manual.find("| `" + table + "` |");
        ASSERT_NE(row, std::string::npos) << table;
        EXPECT_THAT(manual.substr(row, manual.find('\n', row) - row), HasSubstr('`' + column + '`')) << table;
    }
}

}  // namespace
}  // namespace kt::test
