#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/subprocess.h"
#include "tests/support/trace_generator.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

class Reading : public testing::Test {
protected:
    Reading() {
        writeKtrace(file(), [](EventSink& sink) {
            sink.add(kt::Run{
                .commandLine = {"./app", "a b"}, .collected = Features().add(Feature::Memsets), .startNs = 1'000'000});
            const TrackId stream = sink.track({.device = DeviceId{0}, .stream = 7});
            sink.addEvent(stream, {2'000'000, 2'001'500, sink.describe({.name = "_Z5earlyPf"})});
            sink.addEvent(stream, {5'000'000, 5'004'500, sink.describe({.name = "late"})});
            sink.add(Ending{.exitCode = 0});
        });
    }
    std::string file() const { return m_folder.file("run.ktrace"); }

private:
    ScratchFolder m_folder;
};

TEST_F(Reading, InfoTellsZeroFromUnknown) {
    const nlohmann::json info = kerneltrailJson({"info", file()});
    EXPECT_EQ(info["kernel_count"], 2);
    EXPECT_EQ(info["kernel_time_ns"], 6000);
    EXPECT_EQ(info["memset_count"], 0);
    EXPECT_TRUE(info.at("memcpy_count").is_null());
    EXPECT_EQ(info["device_count"], 1);
    EXPECT_EQ(info["complete"], true);
    EXPECT_THAT(kerneltrail({"info", file()}).out,
                testing::AllOf(HasSubstr("Command     ./app 'a b'\n"), HasSubstr("Copies      not collected\n")));
}

TEST_F(Reading, StatsPrintsTheSameInEveryLocale) {
    const std::string expected =
        "Count     Total  Share      Mean    Median       p95       Min       Max  Name\n"
        "    1  4.500 us  75.0%  4.500 us  4.500 us  4.500 us  4.500 us  4.500 us  late\n"
        "    1  1.500 us  25.0%  1.500 us  1.500 us  1.500 us  1.500 us  1.500 us  early\n";
    for (const char* locale : {"LC_ALL=C", "LC_ALL=de_DE.UTF-8"})
        EXPECT_EQ(kerneltrail({"stats", file()}, {.environment = {locale}}).out, expected);
}

TEST_F(Reading, RowsCanBeNarrowed) {
    const auto onlyName = [&](std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"stats", file()});
        const nlohmann::json rows = kerneltrailJson(flags);
        return rows.size() == 1 ? rows[0]["name"] : rows;
    };
    EXPECT_EQ(onlyName({"--from", "2ms"}), "late");
    EXPECT_EQ(onlyName({"--to", "4ms"}), "early(float*)");
    EXPECT_EQ(onlyName({"--filter", "FLOAT"}), "early(float*)");
    EXPECT_EQ(onlyName({"--report", "gpu-trace", "--sort", "duration_ns", "--limit", "1"}), "late");
}

TEST_F(Reading, ACutOffPipeOpensWithAWarningUnlessStrict) {
    const std::string bytes = readFile(file());
    const RunOptions cut{.input = bytes.substr(0, bytes.size() - 1)};
    const Outcome lenient = kerneltrail({"stats", "-"}, cut);
    EXPECT_EQ(lenient.status, 0);
    EXPECT_THAT(lenient.out, HasSubstr("late"));
    EXPECT_THAT(lenient.err, HasSubstr("no end marker"));
    EXPECT_EQ(kerneltrail({"stats", "--strict", "-"}, cut).status, 2);
}

TEST_F(Reading, AnEmptyReportSaysHowToFillIt) {
    const Outcome outcome = kerneltrail({"stats", file(), "--report", "api", "--format", "json"});
    EXPECT_EQ(outcome.out, "[]\n");
    EXPECT_THAT(outcome.err, HasSubstr("--api"));
}

TEST_F(Reading, AdviceAmongMetricsWidensOnlyItsOwnRow) {
    const std::string advice(300, 'w');
    writeKtrace(file(), [&](EventSink& sink) {
        sink.add(Metric{.kernel = "k", .name = "Duration", .value = 5, .unit = "ns"});
        sink.add(Metric{.kernel = "k", .name = "Advice", .text = advice});
    });
    const std::string table = kerneltrail({"stats", file(), "--report", "metrics"}).out;
    EXPECT_THAT(table, HasSubstr("Duration      5  ns"));
    EXPECT_THAT(table, HasSubstr("Advice    " + advice));
}

TEST_F(Reading, BadUsageNamesTheRemedy) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"--report", "kernel"}, "kernels"},
        {{"--sort", "time"}, "total_ns"},
        {{"--from", "3"}, "such as 1.5s"},
        {{"--from", "1s"}, "lasts 4.00"},
        {{"--from", "2ms", "--to", "1ms"}, "later than"},
        {{"--column", "x"}, "ROLE=HEADER"}};
    for (auto [flags, remedy] : cases) {
        flags.insert(flags.begin(), {"stats", file()});
        const Outcome outcome = kerneltrail(flags);
        EXPECT_EQ(outcome.status, 2);
        EXPECT_EQ(outcome.out, "");
        EXPECT_THAT(outcome.err, HasSubstr(remedy));
    }
}

TEST_F(Reading, BadNumbersGetPlainErrors) {
    for (const std::string text : {"0", "-1", "1.5", "many", "99999999999999999999999"}) {
        const Outcome outcome = kerneltrail({"stats", file(), "--limit=" + text});
        EXPECT_EQ(outcome.status, 2);
        EXPECT_THAT(outcome.err, HasSubstr("--limit: '" + text + "' is no number of rows"));
    }
    for (const std::string text : {"-1", "%", "5%%", "nan", "1e999", "2,5"})
        EXPECT_THAT(kerneltrail({"diff", file(), file(), "--fail-above=" + text}).err,
                    HasSubstr("--fail-above: '" + text + "' is no percentage"));
    for (const char* text : {"5", "5%", "0.5 %", "0"})
        EXPECT_EQ(kerneltrail({"diff", file(), file(), "--fail-above", text}).status, 0) << text;
}

}  // namespace
}  // namespace kt::test
