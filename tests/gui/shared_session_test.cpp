#include <QLineEdit>
#include <QTest>
#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "gui/session/session_dialog.h"
#include "gui/timeline/timeline_view.h"
#include "tests/gui/workbench.h"
#include "tests/support/subprocess.h"

namespace kt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Another window, or an editor, changes the file of a session that is open.
class SharedSessionJourney : public Workbench {
protected:
    void openSession(const Target& target) {
        ASSERT_TRUE(saveSession({.target = target}, path));
        open(path);
    }
    Session stored() const { return loadSession(document().path()).value(); }
    void changeElsewhere(const std::function<void(Session&)>& change) const {
        Session session = stored();
        change(session);
        ASSERT_TRUE(saveSession(session, document().path()));
    }
    void run() {
        QTest::keyClick(&window, Qt::Key_R, Qt::ControlModifier);
        waitForRunToEnd();
    }
    void addBookmark(std::int64_t timeNs, const QString& label) const {
        gui::TimelineView* timeline = window.current()->timeline();
        std::vector<gui::TimelineBookmark> marks = timeline->bookmarks();
        marks.push_back({timeNs, label});
        timeline->setBookmarks(marks);
        Q_EMIT timeline->bookmarksChanged();
    }
    std::string copyOfTour() const {
        return folder.write("tour.ktrace", readFile(sourcePath("resources/tour.ktrace")));
    }

    static bool canRecord() { return std::filesystem::exists(buildPath("tests/programs/scripted")); }

    const std::string path = folder.file("solver.ktsession");
};

TEST_F(SharedSessionJourney, RunTakesTheEditedArgumentsAndKeepsTheOtherWindowsRun) {
    if (!canRecord()) GTEST_SKIP() << "this build has no collector";
    openSession({"touch", {"old"}, folder.path()});
    const Outcome other =
        test::run({buildPath("bin/kerneltrail-gui"), path, "--run", "--screenshot", folder.file("o.png")});
    ASSERT_EQ(other.status, 0) << other.err;
    const SessionRun theirs = stored().runs.at(0);
    changeElsewhere([](Session& session) { session.target.arguments = {"new"}; });
    run();
    EXPECT_TRUE(std::filesystem::exists(folder.file("new")));
    EXPECT_THAT(stored().target.arguments, ElementsAre("new"));
    EXPECT_THAT(stored().runs, ElementsAre(theirs, testing::Field(&SessionRun::outcome, "exit status 0")));
    EXPECT_THAT(visibleText(&window), HasSubstr("Run 2 of 2"));
}

TEST_F(SharedSessionJourney, TheOutcomeGoesToItsRunWhenOthersMoveIt) {
    if (!canRecord()) GTEST_SKIP() << "this build has no collector";
    openSession({"true"});
    QTest::keyClick(&window, Qt::Key_R, Qt::ControlModifier);
    const SessionRun theirs{{"/elsewhere.ktrace"}, "", "theirs"};
    changeElsewhere([&](Session& session) { session.runs = {theirs}; });
    ASSERT_TRUE(document().refresh());
    waitForRunToEnd();
    EXPECT_THAT(stored().runs, ElementsAre(theirs, testing::Field(&SessionRun::outcome, "exit status 0")));
    EXPECT_EQ(document().shownRun(), 1U);
}

TEST_F(SharedSessionJourney, TheSettingsDialogChangesOnlyWhatWasChangedInIt) {
    openSession({"solver", {"old"}, "/"});
    chooseMenu(&window, {"Session", "Session Settings…"});
    changeElsewhere([](Session& session) { session.target = {"theirs", {"new"}, "/"}; });
    auto* dialog = named<gui::SessionDialog>(&window);
    typeInto(named<QLineEdit>(dialog, "Program"), "ours");
    click(dialog, "Save");
    EXPECT_EQ(stored().target, (Target{"ours", {"new"}, "/"}));
    EXPECT_THAT(visibleText(&window), HasSubstr("replaces: theirs"));
}

TEST_F(SharedSessionJourney, ARemarkOnAKeyGoesWithTheKey) {
    openSession({"true"});
    const std::string former = readFile(path);
    folder.write("solver.ktsession", R"({"warp": 9,)" + former.substr(1));
    document().refresh();
    EXPECT_THAT(visibleText(&window), HasSubstr("'warp' has no effect"));
    folder.write("solver.ktsession", former);
    document().refresh();
    EXPECT_THAT(visibleText(&window), Not(HasSubstr("warp")));
}

TEST_F(SharedSessionJourney, ANewerFileIsNeitherRunNorOverwritten) {
    openSession({"true"});
    const std::string former = readFile(path);
    const std::string newer = R"({"kerneltrail_session": 2})";
    folder.write("solver.ktsession", newer);
    run();
    EXPECT_THAT(visibleText(&window), testing::ContainsRegex("newer KernelTrail.*Nothing was run"));
    document().edit([](Session& session) { session.name = "Renamed"; });
    EXPECT_THAT(visibleText(&window), HasSubstr("It was not overwritten"));
    EXPECT_EQ(readFile(path), newer);

    folder.write("solver.ktsession", former);
    EXPECT_TRUE(document().refresh());
    EXPECT_EQ(stored(), (Session{"Renamed", {"true"}}));
    EXPECT_THAT(visibleText(&window), Not(HasSubstr("overwritten")));
}

TEST_F(SharedSessionJourney, BookmarksOfAnOpenedFileFromTwoWindowsAllStay) {
    const std::string trace = copyOfTour();
    open(trace);
    const std::unique_ptr<gui::SessionDocument> other(gui::SessionDocument::forFiles({trace}, {}));
    other->edit([](Session& session) { session.runs.at(0).bookmarks = {{"theirs", 1}}; });
    addBookmark(2, "ours");
    addBookmark(3, "more");
    ASSERT_EQ(stored().runs.size(), 1U);
    EXPECT_THAT(stored().runs[0].bookmarks,
                ElementsAre(Bookmark{"theirs", 1}, Bookmark{"ours", 2}, Bookmark{"more", 3}));
    EXPECT_EQ(window.current()->timeline()->bookmarks().size(), 3U);
}

TEST_F(SharedSessionJourney, UnreadableBookmarksAreNotOverwritten) {
    const std::string trace = copyOfTour();
    open(trace);
    addBookmark(1, "first");
    const std::string draft = document().path();
    chooseMenu(&window, {"File", "Close Tab"});
    std::ofstream(draft) << "{";
    open(trace);
    EXPECT_THAT(visibleText(&window), HasSubstr("damaged session"));
    addBookmark(2, "second");
    EXPECT_EQ(readFile(draft), "{");
}

}  // namespace
}  // namespace kt::test
