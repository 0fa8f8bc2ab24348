#include "model/session/run_files.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "model/base/os/system.h"
#include "model/session/run_deletion.h"
#include "model/session/session_merge.h"
#include "model/session/typed_command.h"
#include "tests/support/paths.h"

namespace kt::test {
namespace {

class RunFiles : public testing::Test {
protected:
    RunFiles() { std::filesystem::create_directory(runs); }

    SessionRun recorded(const std::string& name) const {
        return {{folder.write("a-runs/" + name + ".ktrace", "1234")}, "", "exit status 0"};
    }
    DeletionPlan plan(const Session& session, const std::vector<std::size_t>& chosen) const {
        return planDeletion(session, chosen, {&runs, 1}, {.stored = {folder.path()}, .ownFile = file});
    }

    ScratchFolder folder, elsewhere;
    std::filesystem::path file = folder.file("a.ktsession");
    std::filesystem::path runs = runsFolderOf(file);
};

TEST_F(RunFiles, ACopiedSessionFindsItsRuns) {
    const Session session{.name = "a", .runs = {recorded("1")}};
    ASSERT_TRUE(saveSession(session, file));
    const std::string copy = elsewhere.write("b.ktsession", readFile(file));
    EXPECT_EQ(loadSession(copy).value().runs.at(0).files, session.runs[0].files);

    std::filesystem::copy(runs, elsewhere.file("a-runs"));
    EXPECT_EQ(loadSession(copy).value().runs.at(0).files.at(0), elsewhere.file("a-runs/1.ktrace"));
    EXPECT_EQ(findRunFile("/gone/a-runs/1.ktrace", elsewhere.path(), {}), elsewhere.file("a-runs/1.ktrace"));
    elsewhere.write("run.ktrace", "another");
    EXPECT_EQ(findRunFile("/gone/run.ktrace", elsewhere.path(), {}), "/gone/run.ktrace");
}

TEST_F(RunFiles, BringingARunReplacesNothing) {
    const std::string trace = recorded("1").files.front();
    folder.write("a-runs/1.log", "said");
    elsewhere.write("1.ktrace", "another");
    Progress progress;
    EXPECT_EQ(bringRunFile(trace, elsewhere.path(), progress).value(), elsewhere.file("1-2.ktrace"));
    EXPECT_EQ(readFile(elsewhere.file("1.ktrace")), "another");
    EXPECT_EQ(readFile(elsewhere.file("1-2.log")), "said");
    ASSERT_TRUE(removeRunFile(trace));
    EXPECT_FALSE(std::filesystem::exists(runs));
    EXPECT_EQ(readFile(elsewhere.file("1-2.ktrace")), "1234");
}

TEST_F(RunFiles, OnlyItsOwnUnsharedRunsMayBeDeleted) {
    Session session{.runs = {recorded("own"), recorded("opened"), recorded("shared"), recorded("named"),
                             recorded("twice"), recorded("twice")}};
    session.runs[1].outcome = "opened";
    session.runs.push_back({{folder.write("outside.ktrace", "x")}});
    session.runs.push_back({{(runs / "../outside.ktrace").string()}});
    if (!os::isWindows) std::filesystem::create_symlink(folder.file("outside.ktrace"), runs / "link.ktrace");
    session.runs.push_back({{(runs / "link.ktrace").string()}});
    folder.write("a-runs/own.log", "56");
    ASSERT_TRUE(saveSession(session, file));
    ASSERT_TRUE(saveSession({.name = "Other", .runs = {session.runs[2]}}, folder.file("other.ktsession")));
    folder.write("broken.ktsession", R"({"runs": [{"files": ["a-runs/named.ktrace")");

    const DeletionPlan planned = plan(session, {0, 1, 2, 3, 4, 6, 7, 8});
    EXPECT_EQ(planned.traces, session.runs[0].files);
    EXPECT_EQ(planned.bytes, 6);
    ASSERT_EQ(planned.kept.size(), 7);
    EXPECT_EQ(planned.kept[1], "Run 3 stays, because \"Other\" uses it too.");
}

TEST_F(RunFiles, AViewIsSavedButIsNoChangeThatKeepsARemovedRun) {
    const Session base{.name = "a", .runs = {recorded("1")}};
    Session looked = base;
    looked.runs[0].view = {RunSpan{-5, 10}, std::nullopt, "code"};
    ASSERT_TRUE(saveSession(looked, file));
    EXPECT_EQ(loadSession(file).value(), looked);
    EXPECT_TRUE(differOnlyInViews(base, looked));
    std::vector<std::string> overruled;
    EXPECT_TRUE(mergeSessions(base, looked, {.name = "a"}, overruled).runs.empty());
    ASSERT_TRUE(saveSession(base, file));
    EXPECT_EQ(loadSession(file).value(), base);
}

TEST_F(RunFiles, TellsACommandFromAPathWithSpaces) {
    if (!os::canRecord) GTEST_SKIP() << "programs run on another machine";
    folder.write("app", "");
    folder.write("app two", "");
    const auto judge = [&](const std::string& typed, bool remote = false) {
        return judgeProgram({typed, {}, folder.path().generic_string()}, remote);
    };
    EXPECT_EQ(judge("./app"), TypedProgram::Program);
    EXPECT_EQ(judge("./app two"), TypedProgram::Program);
    EXPECT_EQ(judge("./app hello"), TypedProgram::Command);
    EXPECT_EQ(judge("A=1 sh -c 'a | b'"), TypedProgram::Command);
    EXPECT_EQ(judge("./app hello", true), TypedProgram::Doubtful);
    EXPECT_EQ(judge("/no such/app"), TypedProgram::Doubtful);
    EXPECT_EQ(judge("./app > log"), TypedProgram::Script);
    EXPECT_EQ(splitProgram({"A=b=c ./app 'x y' k=v", {"z"}}),
              (Target{"./app", {"x y", "k=v", "z"}, "", {{"A", "b=c"}}}));
}

}  // namespace
}  // namespace kt::test
