#include "model/import/binary/archive.h"

#include <filesystem>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <zstd.h>

#include "model/base/os/system.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

struct Member {
    std::string name;
    std::string content;
    bool isLink = false;  ///< To its content.
};

enum class Packing : std::uint8_t { Zip, Tar, OldTar };

std::string packed(Packing packing, const std::vector<Member>& members) {
    std::string bytes;
    archive* writer = archive_write_new();
    archive_write_set_format_by_name(writer, packing == Packing::Zip   ? "zip"
                                             : packing == Packing::Tar ? "ustar"
                                                                       : "v7tar");
    archive_write_set_bytes_per_block(writer, 0);
    const auto append = [](archive*, void* target, const void* data, std::size_t size) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
        return static_cast<la_ssize_t>(size);
    };
    archive_write_open(writer, &bytes, nullptr, append, nullptr);
    for (const Member& member : members) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, member.name.c_str());
        archive_entry_set_filetype(entry, member.isLink ? AE_IFLNK : AE_IFREG);
        archive_entry_set_size(entry, member.isLink ? 0 : std::ssize(member.content));
        if (member.isLink) archive_entry_set_symlink(entry, member.content.c_str());
        archive_write_header(writer, entry);
        if (!member.isLink) archive_write_data(writer, member.content.data(), member.content.size());
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes;
}

std::string rankFile(int rank) {
    return fmt::format(R"({{"distributedInfo":{{"rank":{}}},"traceEvents":[)"
                       R"({{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":{}}}]}})",
                       rank, rank + 1);
}

std::string withZstd(std::string_view bytes) {
    std::string result(ZSTD_compressBound(bytes.size()), '\0');
    result.resize(ZSTD_compress(result.data(), result.size(), bytes.data(), bytes.size(), 1));
    return result;
}

TEST(Archive, AZipOfRanksOpensAsItsFolder) {
    const std::string path = sourcePath("tests/model/import/binary/two-ranks.zip").generic_string();
    const TracePtr trace = openFiles({path});
    EXPECT_EQ(eventsOf(*trace, EventKind::Kernel).size(), 8);
    ASSERT_EQ(trace->processes().size(), 2);
    EXPECT_EQ(trace->processes()[1].rank, 1);
    EXPECT_EQ(trace->runs().back().run.file, path + "/traces/rank-1.json");
    EXPECT_TRUE(trace->complete());
}

TEST(Archive, FindsDeepAndCompressedMembers) {
    const ScratchFolder folder;
    const std::vector<Member> members{{"./a/b/c/d/e/rank0.json", rankFile(0)},
                                      {"./a/b/c/d/e/rank1.json.zst", withZstd(rankFile(1))},
                                      {"./a/b/c/d/e/notes.txt", "Nothing to see.\n"},
                                      {"__MACOSX/a/rank0.json", "attributes"}};
    const std::string tar = packed(Packing::Tar, members);
    for (const std::string& bytes :
         {packed(Packing::Zip, members), tar, withZstd(tar), packed(Packing::OldTar, members)}) {
        const std::string path = folder.write("run", bytes);
        const TracePtr trace = openFiles({path});
        EXPECT_EQ(trace->eventCount(), 2);
        EXPECT_TRUE(trace->complete());
        EXPECT_THAT(noticesOf(*trace), HasSubstr(path + "/a/b/c/d/e/notes.txt"));
    }
}

TEST(Archive, MembersOfOneNameAreRefused) {
    const ScratchFolder folder;
    const std::string bytes = packed(Packing::Zip, {{"trace.json", rankFile(0)}, {"trace.json", rankFile(1)}});
    EXPECT_THAT(openError({folder.write("run.zip", bytes)}), HasSubstr("two members called trace.json"));
}

TEST(Archive, TouchesNothingOutsideItsFolder) {
    const ScratchFolder folder;
    const std::string outside = folder.write("rank5.json", rankFile(5));
    const std::string bytes = packed(Packing::Tar, {{"link.json", outside, true},
                                                    {"door", folder.path().string(), true},
                                                    {"door/a.json", rankFile(0)},
                                                    {folder.file("b.json"), rankFile(1)},
                                                    {"../../.." + folder.file("c.json"), rankFile(2)}});
    const TracePtr trace = openFiles({folder.write("run.tar", bytes)});
    EXPECT_THAT(noticesOf(*trace), HasSubstr("run.tar/link.json is a link"));
    for (const Process& process : trace->processes()) EXPECT_NE(process.rank, 5);
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 2);
}

TEST(Archive, ACutCopyNeverOpensAsComplete) {
    const ScratchFolder folder;
    const std::vector<Member> members{{"rank0.json", rankFile(0)}, {"rank1.json", rankFile(1)}};
    const std::string zip = packed(Packing::Zip, members), tar = packed(Packing::Tar, members);
    const auto expectLoss = [&](const std::string& bytes) {
        const std::vector path{folder.write(std::to_string(bytes.size()), bytes)};
        EXPECT_TRUE(!openError(path).empty() || !openFiles(path)->complete()) << bytes.size();
    };
    for (std::size_t size = 0; size <= zip.find("PK\x01\x02"); ++size) expectLoss(zip.substr(0, size));
    for (std::size_t size = 0; size <= 2048; size += 64) expectLoss(tar.substr(0, size));
    const std::string betweenMembers = folder.write("cut", tar.substr(0, 1024));
    EXPECT_THAT(noticesOf(*openFiles({betweenMembers})), HasSubstr("the archive is cut off"));
    EXPECT_THAT(openError({betweenMembers}, {.strict = true}), HasSubstr("the archive is cut off"));
}

TEST(Archive, SaysWhyItIsRefused) {
    const ScratchFolder folder;
    const auto error = [&](const std::vector<Member>& members) {
        return openError({folder.write("run.zip", packed(Packing::Zip, members))});
    };
    EXPECT_THAT(error({}), HasSubstr("run.zip holds no files"));
    EXPECT_THAT(error({{"model/data.pkl", "\x80\x02}."}, {"model/data/0", "1234"}}),
                HasSubstr("tensors, and no trace"));
    EXPECT_THAT(error({{"a.npy", "\x93NUMPY"}, {"b.npy", "\x93NUMPY"}}), HasSubstr("tensors, and no trace"));
    EXPECT_THAT(error({{"in.zip", packed(Packing::Zip, {{"a.json", rankFile(0)}})}}),
                HasSubstr("run.zip/in.zip is an archive within an archive"));
    EXPECT_THAT(error(std::vector<Member>(maxArchiveMembers + 1, {"__MACOSX/a", ""})), HasSubstr("50000 members"));

    std::string frames;
    for (const std::string frame = withZstd(std::string(1 << 24, ' ')); frames.size() < (8 << 20);) frames += frame;
    EXPECT_THAT(error({{"a.json.zst", frames}}), HasSubstr("run.zip expands more than 500 times"));
}

TEST(Archive, TensorsAndLongNamesHideNoTrace) {
    const ScratchFolder folder;
    const std::string name(300, 'n');
    std::string deep;
    for (int level = 0; level < 40; ++level) deep += name + "/";
    for (const std::string first : {"loss.npy", "data.pkl"}) {
        const std::string bytes = packed(Packing::Zip, {{deep + first, "\x80\x02}."},
                                                        {fmt::format("{0}{1}0{1}.json", deep, name), rankFile(0)},
                                                        {fmt::format("{0}{1}1{1}.json", deep, name), rankFile(1)}});
        const TracePtr trace = openFiles({folder.write("run.zip", bytes)});
        EXPECT_EQ(trace->eventCount(), 2);
        EXPECT_THAT(noticesOf(*trace), HasSubstr(first));
    }
}

TEST(Archive, APathLeadsIntoIt) {
    const ScratchFolder folder;
    const std::string path = folder.write(
        "a.zip",
        packed(Packing::Zip, {{"x.json", rankFile(0)}, {"sub/1.json", rankFile(1)}, {"sub/2.json", rankFile(2)}}));
    EXPECT_THAT(noticesOf(*openFiles({path})), HasSubstr(path + "/sub lies beside traces"));
    EXPECT_EQ(openFiles({path + "/sub"})->eventCount(), 2);
    EXPECT_EQ(openFiles({path + "/sub/2.json"})->runs().front().run.file, path + "/sub/2.json");
    EXPECT_EQ(openFiles({path, path + "/sub/"})->eventCount(), 3);
    EXPECT_THAT(openError({path + "/none"}), HasSubstr("cannot open " + path + "/none"));
    if (!os::isWindows) {  // There, ".." only takes away the name before it.
        EXPECT_THAT(openError({path + "/../a.zip"}), HasSubstr("Not a directory"));
    }
}

TEST(Archive, EachMemberIsCheckedOnceUnderItsOwnName) {
    const ScratchFolder folder;
    const Member damaged{"a.ktrace", R"([{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":0,"dur":0},
        {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1600000000000000,"dur":5},
        {"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1600000000000010,"dur":5}])"};
    for (const std::vector<Member>& members :
         {std::vector{damaged}, std::vector{damaged, Member{"b.json", rankFile(1)}}}) {
        const std::string path = folder.write("run.zip", packed(Packing::Zip, members));
        const TracePtr trace = openFiles({path});
        std::vector<std::string> files;
        for (const Notice& notice : trace->notices())
            if (notice.code == "time-impossible") files.push_back(notice.file);
        EXPECT_THAT(files, testing::ElementsAre(path + "/a.ktrace"));
        EXPECT_FALSE(trace->complete());
    }
}

TEST(Archive, InAFolderItCountsAsASubfolder) {
    const ScratchFolder folder;
    for (const int rank : {0, 1})
        folder.write(fmt::format("node{}.zip", rank), packed(Packing::Zip, {{"run.json", rankFile(rank)}}));
    EXPECT_EQ(openFiles({folder.path().generic_string()})->eventCount(), 2);
    folder.write("run.json", rankFile(2));
    const TracePtr trace = openFiles({folder.path().generic_string()});
    EXPECT_EQ(trace->eventCount(), 1);
    EXPECT_THAT(noticesOf(*trace), HasSubstr("node0.zip"));
}

}  // namespace
}  // namespace kt::test
