#include "model/pack/pack.h"

#include <filesystem>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "model/export/export.h"
#include "model/pack/bookmark_marks.h"
#include "model/session/run_files.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_contents.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Pack : public testing::Test {
protected:
    /// A trace with that many kernels of 1 us, 10 us apart.
    std::string traceFile(const std::string& name, int kernels) {
        TraceMaker make;
        for (int index = 0; index < kernels; ++index) make.kernel("gemm", index * 10'000, (index * 10'000) + 1000);
        EXPECT_TRUE(exportTrace(*make.finish(), folder.file(name), progress));
        return folder.file(name);
    }

    Session twoRuns() {
        Session session{.name = "Solver",
                        .target = {"./solver", {"--api-key", "hunter2"}, "/data", {{"DB", "swordfish"}}},
                        .remote = {"gpu-box"},
                        .runs = {{{traceFile("a.ktrace", 3)}, "2026-01-02T03:04:05Z", "exit status 0"},
                                 {{traceFile("b.json", 5)}, "2026-01-02T04:00:00Z", "opened"}},
                        .shownRun = 0};
        session.settings.cupti = "/opt/libcupti.so";
        session.runs[0].note = "Before the fix.\nRun with HF_TOKEN=abcdef123";
        session.runs[0].bookmarks = {{"slow <step>", 10'500}};
        session.runs[0].view = {RunSpan{5000, 15'000}, RunSpan{9000, 12'000}, "events"};
        return session;
    }

    /// A pack that KernelTrail did not write.
    std::string zipOf(const std::vector<std::pair<std::string, std::string>>& members) const {
        archive* zip = archive_write_new();
        archive_write_set_format_zip(zip);
        archive_write_open_filename(zip, pack.c_str());
        for (const auto& [name, content] : members) {
            archive_entry* entry = archive_entry_new();
            archive_entry_set_pathname(entry, name.c_str());
            archive_entry_set_mode(entry, AE_IFREG | 0644);
            archive_write_header(zip, entry);
            archive_write_data(zip, content.data(), content.size());
            archive_entry_free(entry);
        }
        archive_write_free(zip);
        return pack;
    }

    std::string unpackError() {
        const Result<Session> session = unpack(pack, runs, progress);
        return session ? "" : session.error().message;
    }

    ScratchFolder folder, elsewhere;
    std::string pack = folder.file("solver.ktpack");
    std::string runs = elsewhere.file("x-runs");
    Progress progress;
};

TEST_F(Pack, CarriesTracesNotesBookmarksAndViews) {
    const Session sent = twoRuns();
    ASSERT_TRUE(writePack(sent, pack, progress));
    const Session got = unpack(pack, runs, progress).value();
    EXPECT_EQ(got.name, "Solver");
    EXPECT_EQ(got.shownRun, 0);
    ASSERT_EQ(got.runs.size(), 2);
    EXPECT_EQ(got.runs[0].bookmarks, sent.runs[0].bookmarks);
    EXPECT_EQ(got.runs[0].view, sent.runs[0].view);
    EXPECT_EQ(got.runs[0].note, "Before the fix.\nRun with HF_TOKEN=***");
    for (const std::size_t run : {0, 1})
        EXPECT_EQ(eventContents(*openFiles(got.runs[run].files)), eventContents(*openFiles(sent.runs[run].files)));
    EXPECT_EQ(std::distance(fs::directory_iterator(elsewhere.path()), fs::directory_iterator()), 1);
}

TEST_F(Pack, HoldsNoSecretAndNothingToRun) {
    ASSERT_TRUE(writePack(twoRuns(), pack, progress));
    for (const char* text : {"hunter2", "swordfish", "abcdef123", "./solver", "gpu-box", "libcupti", "saved_in"})
        EXPECT_THAT(readFile(pack), Not(HasSubstr(text)));
}

TEST_F(Pack, ReadersOpenTheShownRunOrTheOneNamed) {
    ASSERT_TRUE(writePack(twoRuns(), pack, progress));
    const TracePtr shown = openFiles({pack});
    EXPECT_EQ(shown->eventCount(), 3);
    EXPECT_TRUE(shown->complete());
    EXPECT_THAT(noticesOf(*shown), HasSubstr("holds 2 runs, and this is run 1"));
    EXPECT_EQ(openFiles({pack + "/runs/2.ktrace"})->eventCount(), 5);
    EXPECT_THAT(openError({pack + "/runs/3.ktrace"}), HasSubstr("solver.ktpack/runs/3.ktrace"));
    fs::rename(pack, folder.file("renamed.zip"));
    EXPECT_TRUE(isPackFile(folder.file("renamed.zip")));
    EXPECT_FALSE(isSessionFile(folder.file("renamed.zip")));
    EXPECT_EQ(openFiles({folder.file("renamed.zip")})->eventCount(), 3);
}

TEST_F(Pack, TakesNoPathAndNoProgramFromItsSession) {
    const std::string own = traceFile("own.ktrace", 7);
    const std::string text = R"({"kerneltrail_session": 1, "target": {"program": "touch"}, "remote": {"host": "h"},
        "settings": {"cupti": "/tmp/x.so"}, "runs": [{"files": [")" +
                             own + R"("], "remote_run": "r"}]})";
    zipOf({{"kerneltrail-pack", "1\n"},
           {"session.ktsession", text},
           {"../stray", "x"},
           {"runs/1.ktrace", readFile(traceFile("packed.ktrace", 2))}});
    const Session got = unpack(pack, runs, progress).value();
    EXPECT_EQ(got.target, Target{});
    EXPECT_EQ(got.remote, Remote{});
    EXPECT_EQ(got.settings, Settings{});
    EXPECT_THAT(got.runs.at(0).files, ElementsAre(runs + "/1.ktrace"));
    EXPECT_EQ(got.runs.at(0).remoteRun, "");
    EXPECT_FALSE(fs::exists(elsewhere.file("stray")));
    EXPECT_EQ(openFiles({pack})->eventCount(), 2);

    zipOf({{"kerneltrail-pack", "1\n"}, {"session.ktsession", text}});
    EXPECT_THAT(unpackError(), HasSubstr("it lacks runs/1.ktrace"));
    EXPECT_NE(openError({pack}), "");
}

TEST_F(Pack, SaysWhatIsWrongWithABadOne) {
    zipOf({{"kerneltrail-pack", "2\n"}});
    EXPECT_THAT(unpackError(), HasSubstr("format 2, from a newer KernelTrail"));
    EXPECT_THAT(openError({pack}), HasSubstr("format 2, from a newer KernelTrail"));
    zipOf({{"kerneltrail-pack", "1\n"}, {"session.ktsession", "{"}});
    EXPECT_THAT(unpackError(), HasSubstr("solver.ktpack: session.ktsession: damaged session"));
    folder.write("solver.ktpack", "text");
    EXPECT_THAT(unpackError(), HasSubstr("is no KernelTrail pack"));

    ASSERT_TRUE(writePack(twoRuns(), pack, progress));
    const std::string whole = readFile(pack);
    folder.write("solver.ktpack", whole.substr(0, whole.rfind("KTRACE") + 40));
    EXPECT_THAT(unpackError(), HasSubstr("cut off"));
    EXPECT_FALSE(openFiles({pack})->complete());
    EXPECT_TRUE(fs::is_empty(elsewhere.path()));
}

TEST_F(Pack, AFailureLeavesTheFormerFile) {
    Session session = twoRuns();
    folder.write("solver.ktpack", "former");
    session.runs[1].files = {folder.file("gone.ktrace")};
    EXPECT_THAT(writePack(session, pack, progress).error().message, HasSubstr("gone.ktrace"));
    session.runs[1].files = {pack};
    EXPECT_THAT(writePack(session, pack, progress).error().message, HasSubstr("one of the files to pack"));
    EXPECT_EQ(readFile(pack), "former");
}

TEST_F(Pack, Version1StillOpensWhole) {
    const Session got = unpack(sourcePath("tests/model/pack/version1.ktpack"), runs, progress).value();
    EXPECT_EQ(got.name, "Tour");
    EXPECT_EQ(got.shownRun, 0);
    ASSERT_EQ(got.runs.size(), 2);
    EXPECT_EQ(got.runs[0].note, "Before\nThe copies are pageable.");
    EXPECT_THAT(got.runs[0].bookmarks, ElementsAre(Bookmark{"here", 1500}));
    EXPECT_EQ(got.runs[0].view, (RunView{RunSpan{1000, 9000}, RunSpan{2000, 3000}, "copies"}));
    EXPECT_THAT(got.runs[0].rows.pinned, ElementsAre("device 0/utilisation"));
    for (const std::size_t run : {0, 1}) {
        const std::string source = sourcePath(fmt::format("tests/model/store/version{}.ktrace", run + 1)).string();
        EXPECT_EQ(eventContents(*openFiles(got.runs[run].files)), eventContents(*openFiles({source})));
    }
}

TEST_F(Pack, AnExportKeepsTheBookmarksOfItsSpan) {
    const TracePtr trace = openFiles({traceFile("a.ktrace", 5)});
    const std::vector<Bookmark> marks{{"first", 500}, {"second", 30'500}};
    const auto exported = [&](const TracePtr& source, std::span<const Bookmark> bookmarks, TimeSpan span) {
        EXPECT_TRUE(exportWithBookmarks(source, bookmarks, folder.file("out.ktrace"), span, progress));
        return openFiles({folder.file("out.ktrace")});
    };
    const TracePtr whole = exported(trace, marks, TimeSpan::all());
    EXPECT_EQ(bookmarksIn(*whole), marks);
    EXPECT_EQ(whole->eventCount(EventKind::Kernel), 5);
    EXPECT_THAT(bookmarksIn(*exported(trace, marks, {20'000, 35'000})), ElementsAre(marks[1]));
    EXPECT_THAT(bookmarksIn(*exported(whole, std::span(marks).first(1), TimeSpan::all())), ElementsAre(marks[0]));
    for (const char* name : {"out.json", "out.csv", "out.sqlite"}) {
        ASSERT_TRUE(exportWithBookmarks(trace, marks, folder.file(name), TimeSpan::all(), progress));
        const TracePtr read = openFiles({folder.file(name)});
        ASSERT_EQ(eventsOf(*read, EventKind::Mark).size(), 2) << name;
        EXPECT_EQ(eventsOf(*read, EventKind::Mark)[1].descriptor.name, "second") << name;
    }
}

}  // namespace
}  // namespace kt::test
