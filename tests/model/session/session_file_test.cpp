#include "model/session/session_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "model/session/session_merge.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

SessionRun runOf(const std::string& name) {
    return {{"/runs/" + name}};
}

struct SharedSession : testing::Test {
    SharedSession() { EXPECT_TRUE(saveSession(ours, path)); }

    /// Saves both sides, theirs first.
    void saveBoth() {
        ASSERT_TRUE(saveSession(theirs, path));
        ASSERT_TRUE(file.save(ours, remarks));
        EXPECT_EQ(loadSession(path).value(), ours);
    }
    std::vector<fs::path> filesInFolder() const { return {fs::directory_iterator(folder.path()), {}}; }

    ScratchFolder folder;
    std::string path = folder.file("solver.ktsession");
    Session ours{.name = "solver", .target = {"solver", {"old"}}, .runs = {runOf("1"), runOf("2")}};
    Session theirs = ours;
    SessionFile file{path, ours};
    std::vector<std::string> remarks;
};

TEST_F(SharedSession, ChangesToDifferentThingsAllStay) {
    theirs.target.arguments = {"new"};
    theirs.settings.nvtx = false;
    theirs.runs.push_back(runOf("theirs"));
    ours.remote.host = "gpu";
    ours.settings.delayNs = 5;
    ours.runs.push_back(runOf("ours"));
    saveBoth();
    EXPECT_EQ(ours, (Session{"solver",
                             {"solver", {"new"}},
                             {"gpu"},
                             {.nvtx = false, .delayNs = 5},
                             {runOf("1"), runOf("2"), runOf("theirs"), runOf("ours")}}));
    EXPECT_THAT(remarks, IsEmpty());
}

TEST_F(SharedSession, NotesBookmarksAndRowsOfBothStay) {
    ours.runs[0].bookmarks = theirs.runs[0].bookmarks = {{"removed here", 1}, {"removed there", 2}};
    saveBoth();
    ours.runs[0] = {ours.runs[0].files, "", "", "ours", {{"removed there", 2}, {"a", 3}}, {}, {.pinned = {"a"}}};
    theirs.runs[0] = {ours.runs[0].files, "", "done", "theirs", {{"removed here", 1}, {"b", 4}}, {}, {.pinned = {"b"}}};
    saveBoth();
    EXPECT_EQ(ours.runs[0],
              (SessionRun{{"/runs/1"}, "", "done", "theirs / ours", {{"b", 4}, {"a", 3}}, {}, {.pinned = {"a", "b"}}}));
}

TEST_F(SharedSession, RunsThatEitherRemovedGo) {
    theirs.runs = {runOf("2")};
    ours.runs = {runOf("1")};
    saveBoth();
    EXPECT_THAT(ours.runs, IsEmpty());
}

TEST_F(SharedSession, ARunThatOneRemovedAndTheOtherChangedStays) {
    theirs.runs = {{{"/runs/2"}, "", "", "theirs"}};
    ours.runs = {{{"/runs/1"}, "", "", "ours"}};
    const std::vector<SessionRun> both{ours.runs[0], theirs.runs[0]};
    saveBoth();
    EXPECT_EQ(ours.runs, both);
}

TEST_F(SharedSession, AValueThatIsOverruledIsNamed) {
    theirs.target.arguments = {"--size", "two words"};
    ours.target.arguments = {"ours"};
    saveBoth();
    EXPECT_THAT(ours.target.arguments, ElementsAre("ours"));
    EXPECT_THAT(remarks, ElementsAre(HasSubstr("replaces: --size 'two words'")));
}

TEST_F(SharedSession, AnUnreadableFileIsLeftAloneUntilItIsMended) {
    ours.runs[0].note = "kept";
    for (const std::string content : {"", R"({"kerneltrail_session": 1,)", R"({"kerneltrail_session": 2})"}) {
        folder.write("solver.ktsession", content);
        const Status saved = file.save(ours, remarks);
        ASSERT_FALSE(saved);
        EXPECT_EQ(readFile(path), content);
        const std::string& message = saved.error().message;
        EXPECT_EQ(loadSession(message.substr(message.find("kept in ") + std::size("kept in"))).value(), ours);
        EXPECT_EQ(filesInFolder().size(), 2U);
    }
    theirs.name = "mended";
    saveBoth();
    EXPECT_EQ(ours.name + ours.runs[0].note, "mendedkept");
    EXPECT_THAT(filesInFolder(), ElementsAre(path));
}

TEST_F(SharedSession, AFileThatIsGoneIsWrittenAgain) {
    fs::remove(path);
    ASSERT_TRUE(file.save(ours, remarks));
    EXPECT_EQ(loadSession(path).value(), theirs);
}

TEST_F(SharedSession, UnknownKeysStay) {
    folder.write("solver.ktsession", R"({"kerneltrail_session": 1, "why": "a", "settings": {"warp": 9},
        "runs": [{"files": ["/runs/1"], "by": "me", "rows": {"pinned": ["x"]}}]})");
    ASSERT_TRUE(file.takeIn(ours, remarks));
    ours.runs.at(0).rows = {};
    ASSERT_TRUE(file.save(ours, remarks));
    const auto json = nlohmann::json::parse(readFile(path));
    EXPECT_EQ(json.at("why"), "a");
    EXPECT_EQ(json.at("settings").at("warp"), 9);
    EXPECT_EQ(json.at("runs").at(0).at("by"), "me");
    EXPECT_EQ(loadSession(path).value(), ours);
}

TEST(SessionMerge, FindsARunByItsFilesInAnySpelling) {
    const Session from{.runs = {runOf("1"), runOf("1"), runOf("folder"), runOf("gone")}};
    const Session within{.runs = {runOf("folder/."), runOf("./1"), runOf("1")}};
    EXPECT_EQ(findSameRun(from, 1, within), 2U);
    EXPECT_EQ(findSameRun(from, 2, within), 0U);
    EXPECT_EQ(findSameRun(from, 3, within), std::nullopt);
}

}  // namespace
}  // namespace kt::test
