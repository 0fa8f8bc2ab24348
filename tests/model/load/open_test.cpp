#include "model/load/open.h"

#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zlib.h>
#include <zstd.h>

#include "model/base/os/memory.h"
#include "model/import/common/byte_source.h"
#include "model/import/json/chrome_reader.h"
#include "model/load/merge_limit.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_generator.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

std::string kernels(int count, int rank = 0) {
    std::string json = fmt::format(R"({{"distributedInfo":{{"rank":{}}},"traceEvents":[{{}})", rank);
    for (int index = 0; index < count; ++index)
        json += fmt::format(R"(,{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":{},"dur":1}})", 2 * index);
    return json + "]}";
}

std::string zstd(std::string_view bytes) {
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
    return packed;
}

std::string gzip(std::string_view bytes) {
    const ScratchFolder folder;
    gzFile file = gzopen(folder.file("packed").c_str(), "wb");
    gzfwrite(bytes.data(), 1, bytes.size(), file);
    gzclose(file);
    return readFile(folder.file("packed"));
}

TEST(Open, UndoesCompressionWhateverTheName) {
    const ScratchFolder folder;
    const std::string json = kernels(5000), head = json.substr(0, 999), tail = json.substr(999);
    for (const std::string& bytes : {gzip(json), zstd(json), gzip(head) + gzip(tail), zstd(head) + zstd(tail),
                                     gzip(zstd(json)), gzip(json) + std::string(512, '\0')}) {
        const TracePtr trace = openFiles({folder.write("trace.csv", bytes)});
        EXPECT_EQ(trace->eventCount(), 5000);
        EXPECT_TRUE(trace->complete());
        EXPECT_EQ(noticesOf(*trace), "");
    }
}

TEST(Open, CutCompressedDataGivesWhatCameBefore) {
    const ScratchFolder folder;
    for (const std::string& bytes : {gzip(kernels(20'000)), zstd(kernels(20'000))}) {
        const std::string path = folder.write("cut", bytes.substr(0, bytes.size() * 3 / 4));
        const TracePtr trace = openFiles({path});
        EXPECT_GT(trace->eventCount(), 10'000);
        EXPECT_FALSE(trace->complete());
        EXPECT_THAT(noticesOf(*trace), HasSubstr("data is cut off"));
        EXPECT_THAT(openError({path}, {.strict = true}), HasSubstr("cut off"));
    }
}

TEST(Open, SeesAWrongChecksum) {
    const ScratchFolder folder;
    std::string bytes = gzip(kernels(10));
    bytes[bytes.size() - 6] ^= 1;
    const TracePtr trace = openFiles({folder.write("damaged", bytes)});
    EXPECT_FALSE(trace->complete());
    EXPECT_THAT(noticesOf(*trace), HasSubstr("gzip data is damaged"));
}

TEST(Open, RefusesDataThatExpandsWithoutEnd) {
    const ScratchFolder folder;
    const std::string blanks = zstd(std::string(1 << 24, ' '));
    std::string bytes = zstd("[{}");
    for (int frame = 0; frame < 100; ++frame) bytes += blanks;
    EXPECT_THAT(openError({folder.write("huge.zst", bytes)}), HasSubstr("expands more than 500 times"));
}

TEST(Open, AnImporterNeverSeesABomb) {
    const ScratchFolder folder;
    const std::string start = kernels(20'000), blanks = zstd(std::string(1 << 24, ' '));
    std::string bytes = zstd(start);
    for (int frame = 0; frame < 9; ++frame) bytes += blanks;
    const auto input = Input::open(folder.write("huge.zst", bytes)).value();
    EXPECT_THAT(input->peek(std::size_t{1} << 28).size(),
                testing::AllOf(testing::Ge(start.size()), testing::Lt(1 << 23)));
    EXPECT_TRUE(input->damage().fatal);

    const TracePtr allowed =
        openFiles({folder.write("big.zst", zstd(start.substr(0, 1)) + blanks + zstd(start.substr(1)))});
    EXPECT_EQ(allowed->eventCount(), 20'000);
    EXPECT_EQ(noticesOf(*allowed), "");
}

TEST(Open, AJsonValueMayReachItsLimitButNotPassIt) {
    const ScratchFolder folder;
    const auto withValue = [&](std::size_t bytes) {
        return folder.write("a.json", R"({"note":")" + std::string(bytes - 2, 'x') + "\"," + kernels(2).substr(1));
    };
    EXPECT_EQ(openFiles({withValue(json::maxValueBytes)})->eventCount(), 2);
    EXPECT_THAT(openError({withValue(json::maxValueBytes + 1)}), HasSubstr("is longer than 128 MiB"));
}

TEST(Open, AnEventWithoutTimesMakesTheTraceIncomplete) {
    const ScratchFolder folder;
    const std::string text = R"([{"ph":"X","name":"f","ts":1,"dur":1},{"ph":"X","name":"f","dur":1}])";
    EXPECT_FALSE(openFiles({folder.write("a.json", text)})->complete());
}

TEST(Open, NamesWhatIsNoTrace) {
    const ScratchFolder folder;
    const auto error = [&](std::string_view bytes) { return openError({folder.write("run.nvvp", bytes)}); };
    EXPECT_THAT(error("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n"), HasSubstr("git lfs pull"));
    EXPECT_THAT(error("<?xml version=\"1.0\"?>\n<session name=\"a\"/>"), HasSubstr("only settings"));
    EXPECT_THAT(error(R"({"kerneltrail_session": 1})"), HasSubstr("is a session"));
    EXPECT_THAT(error(""), HasSubstr("is empty"));
    EXPECT_THAT(openError({folder.file("absent")}), HasSubstr("No such file"));
}

TEST(Open, StopsWhenCancelled) {
    const ScratchFolder folder;
    const std::vector files{folder.write("a.json", kernels(5)), folder.write("b.json", kernels(6))};
    for (const std::size_t count : {1, 2}) {
        Progress progress;
        progress.cancel();
        const auto trace = openTrace(std::span(files).first(count), {}, progress);
        EXPECT_TRUE(!trace && trace.error().cancelled);
    }
}

TEST(Open, PagesALargeFileForTotalsAndRefusesAMergeThatCannotFit) {
    const ScratchFolder folder;
    const std::vector files{folder.file("large.ktrace"), folder.write("small.json", kernels(2))};
    generateKtrace(files[0], {.events = 300'000});
    Progress progress;
    const auto isPaged = [&](const ImportOptions& options) {
        return openTrace(std::span(files).first(1), options, progress).value()->isPaged();
    };
    EXPECT_TRUE(isPaged({.use = EventUse::TotalsOrPart}));
    EXPECT_FALSE(isPaged({.strict = true, .use = EventUse::TotalsOrPart}));
    EXPECT_FALSE(isPaged({}));

    EXPECT_TRUE(checkMergeFits(files, os::usableMemoryBytes(), progress));
    const Status refused = checkMergeFits(files, 1 << 20, progress);
    ASSERT_FALSE(refused);
    EXPECT_THAT(refused.error().message, HasSubstr("too large to open as one trace"));
}

TEST(Open, AFolderOfRanksKeepsThemApart) {
    const ScratchFolder folder;
    folder.write("rank10.json", kernels(3, 10));
    const std::string again = folder.write("rank2.json", kernels(3, 2));
    folder.write("notes.txt", "Nothing to see.\n");
    const TracePtr trace = openFiles({folder.path().generic_string(), again});
    EXPECT_EQ(trace->eventCount(), 6);
    EXPECT_EQ(trace->devices().size(), 2);
    ASSERT_EQ(trace->processes().size(), 2);
    EXPECT_EQ(trace->processes()[0].rank, 2);
    EXPECT_EQ(trace->processes()[1].rank, 10);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("notes.txt"));
}

TEST(Open, SubfoldersAreReadWhereTheFolderHasNoTrace) {
    const ScratchFolder folder;
    for (const int rank : {0, 1}) {
        std::filesystem::create_directory(folder.file(fmt::format("node{}", rank)));
        folder.write(fmt::format("node{}/run.json", rank), kernels(3, rank));
    }
    folder.write("slurm-1.out", "hi\n");
    EXPECT_EQ(openFiles({folder.path().generic_string()})->eventCount(), 6);
    folder.write("top.json", kernels(4, 2));
    const TracePtr top = openFiles({folder.path().generic_string()});
    EXPECT_EQ(top->eventCount(), 4);
    EXPECT_THAT(noticesOf(*top), HasSubstr("node0, like 1 more, lies beside traces, and was not read"));
}

TEST(Open, ALostRankMakesTheTraceIncomplete) {
    const ScratchFolder folder;
    folder.write("run.0.json", kernels(3));
    folder.write("notes.txt", "Nothing to see.\n");
    EXPECT_TRUE(openFiles({folder.path().generic_string()})->complete());
    folder.write("run.1.ktrace", "");
    EXPECT_FALSE(openFiles({folder.path().generic_string()})->complete());
}

TEST(Open, ARankThatIsEmptyOrCutAnywhereMakesTheTraceIncomplete) {
    const std::string table = "name,start_ns,time_ns\nf,0,1000\n";
    for (const auto& [first, second, text] :
         {std::tuple("rank0.csv", "rank1.csv", table), std::tuple("left.json", "right.json", kernels(1)),
          std::tuple("0.json.gz", "1.json.gz", gzip(kernels(1)))}) {
        for (std::size_t size = 0; size < text.size(); ++size) {
            const ScratchFolder folder;
            folder.write(first, text);
            folder.write(second, text.substr(0, size));
            EXPECT_FALSE(openFiles({folder.path().generic_string()})->complete()) << second << " cut at " << size;
            EXPECT_NE(openError({folder.path().generic_string()}, {.strict = true}), "")
                << second << " cut at " << size;
        }
    }
}

TEST(Open, WholeFilesOfOtherKindsLeaveTheTraceComplete) {
    const ScratchFolder folder;
    folder.write("rank0.json", kernels(3));
    folder.write("run_cuda_api_sum.csv", "name,calls,total_ns\ncudaMalloc,1,5\n");
    folder.write("run_nvtx_sum.csv", "");
    folder.write("config.json", R"({"lr": 0.1})");
    folder.write("loss.csv", "step,loss\n1,0.5\n");
    folder.write("job.err", "");
    EXPECT_TRUE(openFiles({folder.path().generic_string()})->complete());
}

}  // namespace
}  // namespace kt::test
