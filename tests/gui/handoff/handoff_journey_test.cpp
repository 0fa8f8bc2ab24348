#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScopeGuard>
#include <QTest>
#include <QTreeWidget>
#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gui/session/drafts.h"
#include "gui/session/session_dialog.h"
#include "gui/shell/view_pane.h"
#include "gui/timeline/timeline.h"
#include "gui/timeline/timeline_view.h"
#include "gui/timeline/viewport.h"
#include "model/analysis/analysis.h"
#include "model/schema/notices.h"
#include "model/session/run_files.h"
#include "tests/gui/workbench.h"
#include "tests/support/event_list.h"

namespace kt::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class HandoffJourney : public Workbench {
protected:
    gui::TimelineView& timeline() const { return *window.current()->timeline(); }
    void showView(const QString& key) {
        ASSERT_TRUE(window.current()->pane()->showView(key));
        settle();
    }
    void closeTab() {
        chooseMenu(&window, {"File", "Close Tab"});
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
    }
    void saveAs(const QStringList& menu, const std::string& path) {
        chooseMenu(&window, menu);
        answerFileDialog(&window, path);
        activate();
    }
    void addBookmark(const QString& name) {
        chooseMenu(&window, {"Timeline", "Find", "Add Bookmark…"});
        auto* field = named<QLineEdit>(named<QDialog>(&window));
        typeInto(field, name);
        QTest::keyClick(field, Qt::Key_Return);
        activate();
    }
    /// Two ranks, whose trace numbers its tracks differently from a copy of it.
    std::string ranks() const {
        fs::create_directory(folder.file("job"));
        for (const int rank : {0, 1})
            folder.write(fmt::format("job/rank{}.json", rank),
                         fmt::format(R"({{"distributedInfo":{{"rank":{}}},"traceEvents":[
                {{"ph":"X","cat":"kernel","name":"late","pid":0,"tid":7,"ts":500,"dur":400,"args":{{"device":0,"stream":7}}}},
                {{"ph":"X","cat":"kernel","name":"early","pid":0,"tid":9,"ts":1,"dur":400,"args":{{"device":0,"stream":9}}}}]}})",
                                     rank));
        return folder.file("job");
    }
    QStringList pinnedTitles() const {
        QStringList titles;
        const gui::RowLayout& layout = timeline().findChild<gui::Timeline*>()->layout();
        for (const gui::Row& row : layout.rows())
            if (timeline().rowChoices().pinned.contains(row.key)) titles << QString::fromStdString(row.title);
        return titles;
    }
    /// With whether each is folded.
    std::vector<std::pair<std::string, bool>> shownRows() const {
        const gui::RowLayout& layout = timeline().findChild<gui::Timeline*>()->layout();
        std::vector<std::pair<std::string, bool>> rows;
        for (const gui::PlacedRow& place : layout.shown())
            rows.emplace_back(layout.rows()[place.row].title, place.folded);
        return rows;
    }
    /// Packs the session, and opens the pack as someone who has nothing else, in a larger window.
    void handOver() {
        saveAs({"File", "Pack for a Colleague…"}, folder.file("sent.ktpack"));
        closeTab();
        fs::remove_all(gui::draftFolder().toStdString());
        window.resize(1900, 1400);
        open(folder.file("sent.ktpack"));
    }
    /// Adds a draft that runs the scripted program on the stand-in for CUDA.
    void addScripted(const std::vector<std::string>& steps) {
        const std::string standIn = buildPath("tests/stand-in");
        Session session{.name = "Server", .target = {scripted, steps, "", {{"LD_LIBRARY_PATH", standIn}}}};
        session.settings.cupti = standIn;
        window.addDocument(new gui::SessionDocument(session));
    }
    void record() {
        chooseMenu(&window, {"Run", document().session().runs.empty() ? "Run" : "Run Again"});
        waitForRunToEnd();
    }

    const std::string scripted = buildPath("tests/programs/scripted");
    const std::string tour = folder.write("tour.ktrace", readFile(sourcePath("resources/tour.ktrace")));
};

TEST_F(HandoffJourney, AColleagueSeesWhatTheSenderSaw) {
    window.open({ranks()});
    settle();
    const std::int64_t originNs = context().trace()->originNs();
    timeline().setVisibleSpan({originNs + 100'000, originNs + 700'000});
    context().selectSpan(TimeSpan{originNs + 400'000, originNs + 499'000});
    addBookmark("the gap");
    const std::vector<gui::TimelineBookmark> marks = timeline().bookmarks();
    auto* rows = timeline().findChild<gui::Timeline*>();
    const auto stream = std::ranges::find(rows->layout().rows(), "Stream 7", &gui::Row::title);
    ASSERT_NE(stream, rows->layout().rows().end());
    rows->changeLayout([key = stream->key](gui::RowLayout& layout) { layout.setChoices({.pinned = {key}}); });
    showView("notes");
    typeInto(named<QPlainTextEdit>(&window, "Note on this run"), "Why is <b>this</b> idle?");
    expectSoundWidgets(&window);
    click(&window, "Pack for a Colleague…");
    const ScratchFolder inbox;
    answerFileDialog(&window, inbox.file("job"));
    activate();
    EXPECT_THAT(visibleText(&window), HasSubstr("Packed 1 run into"));
    closeTab();
    fs::remove_all(folder.file("job"));
    fs::remove_all(gui::draftFolder().toStdString());

    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(inbox.file("job.ktpack").c_str())});
    QDragEnterEvent enter({200, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    QDropEvent drop({200, 200}, Qt::CopyAction, &dragged, Qt::LeftButton, {});
    for (QEvent* event : std::initializer_list<QEvent*>{&enter, &drop}) QApplication::sendEvent(&window, event);
    settle();
    ASSERT_TRUE(window.current() && context().trace());
    EXPECT_EQ(context().trace()->eventCount(EventKind::Kernel), 4);
    EXPECT_TRUE(window.current()->hasSavedView());
    EXPECT_EQ(timeline().visibleSpan(), (TimeSpan{originNs + 100'000, originNs + 700'000}));
    EXPECT_EQ(context().selectedSpan(), (TimeSpan{originNs + 400'000, originNs + 499'000}));
    EXPECT_EQ(timeline().bookmarks(), marks);
    EXPECT_THAT(pinnedTitles(), ElementsAre("Stream 7"));
    EXPECT_EQ(named<QPlainTextEdit>(&window, "Note on this run")->toPlainText(), "Why is <b>this</b> idle?");
    EXPECT_THAT(visibleText(&window), HasSubstr("Note on this run: Why is <b>this</b> idle?"));
    EXPECT_FALSE(document().hasTarget());

    typeInto(named<QPlainTextEdit>(&window, "Note on this run"), "It waits for data.");
    closeTab();
    open(inbox.file("job.ktpack"));
    EXPECT_EQ(document().session().runs.at(0).note, "It waits for data.");
}

TEST_F(HandoffJourney, APackKeepsTheFindingAndTheFolding) {
    open(sourcePath("tests/data/models/ddp.ktrace"));
    clickCell(named<QTreeWidget>(&window, "Findings"), 1);
    const Finding sent = *context().finding();
    const TimeSpan zoom = gui::zoomed(timeline().visibleSpan(), 0.5, 0.5);
    timeline().setVisibleSpan(zoom);
    timeline().findChild<gui::Timeline*>()->changeLayout([](gui::RowLayout& layout) {
        for (std::size_t row = 0; row < layout.rows().size(); ++row)
            if (!layout.rows()[row].isMain && layout.rows()[row].foldable()) layout.setFolded(row, row % 3 == 0);
    });
    const auto rows = shownRows();

    handOver();
    ASSERT_TRUE(context().finding());
    EXPECT_EQ(context().finding()->title, sent.title);
    EXPECT_EQ(context().finding()->span, sent.span);
    EXPECT_EQ(named<QTreeWidget>(&window, "Findings")->currentItem()->text(0).toStdString(), sent.title);
    EXPECT_EQ(timeline().visibleSpan(), zoom);
    EXPECT_EQ(shownRows(), rows);
}

TEST_F(HandoffJourney, APackKeepsAFindingOfTheSelectedSpan) {
    open(sourcePath("tests/data/models/resnet.ktrace"));
    const std::vector<TimeSpan> steps = context().analysis()->steps->spans;
    context().selectSpan(TimeSpan{steps[6].startNs, steps[7].endNs});
    showView("analysis");
    clickCell(named<QTreeWidget>(&window, "Findings"), 0);
    const Finding sent = *context().finding();
    ASSERT_NE(sent.span, context().analysis()->findings.main.front().span);

    handOver();
    ASSERT_TRUE(context().finding());
    EXPECT_EQ(context().finding()->title, sent.title);
    EXPECT_EQ(context().finding()->span, sent.span);
}

TEST_F(HandoffJourney, ExportsTheEventsAsParquet) {
    const QByteArray path = qgetenv("PATH");
    const auto restorePath = qScopeGuard([&] { qputenv("PATH", path); });
    qputenv("PATH", QByteArray::fromStdString(buildPath("bin").string()) + ':' + path);
    open(tour);
    saveAs({"File", "Export…"}, folder.file("events.parquet"));
    ASSERT_THAT(visibleText(&window), HasSubstr("Saved "));
    EXPECT_THAT(readFile(folder.file("events.parquet")),
                testing::AllOf(testing::StartsWith("PAR1"), HasSubstr("duration_ns"), testing::EndsWith("PAR1")));
}

TEST_F(HandoffJourney, TheZoomAndTheViewComeBack) {
    open(tour);
    EXPECT_FALSE(window.current()->hasSavedView());
    const std::int64_t startNs = context().trace()->gpuSpan()->startNs;
    timeline().setVisibleSpan({startNs, startNs + 50'000});
    showView("copies");
    closeTab();
    open(tour);
    EXPECT_TRUE(window.current()->hasSavedView());
    EXPECT_EQ(timeline().visibleSpan(), (TimeSpan{startNs, startNs + 50'000}));
    EXPECT_EQ(window.current()->pane()->currentKey(), "copies");
}

TEST_F(HandoffJourney, AnExportAndAWebPageKeepTheBookmarks) {
    open(tour);
    addBookmark("look here");
    const std::vector<gui::TimelineBookmark> marks = timeline().bookmarks();
    chooseMenu(&window, {"File", "Export…"});
    auto* formats = named<QFileDialog>(&window)->findChild<QComboBox*>("fileTypeCombo");
    formats->setFocus();
    QStringList names;
    for (int presses = 0; presses < 4; ++presses) {
        QTest::keyClick(formats, Qt::Key_Down);
        names << named<QFileDialog>(&window)->findChild<QLineEdit*>("fileNameEdit")->text();
    }
    EXPECT_THAT(names, ElementsAre("tour-export.csv", "tour-export.json", "tour-export.json.gz", "tour-export.sqlite"));
    answerFileDialog(&window, folder.file("out.ktrace"));
    activate();

    context().selectSpan(timeline().visibleSpan());
    saveAs({"File", "Save as Web Page…"}, folder.file("page.html.html"));
    EXPECT_THAT(readFile(folder.file("page.html")), testing::AllOf(HasSubstr("look here"), HasSubstr("Selected span")));
    open(folder.file("out.ktrace"));
    EXPECT_EQ(timeline().bookmarks(), marks);
}

TEST_F(HandoffJourney, SaveAsTakesTheRunsAlongAndDeletingAsksFirst) {
    if (!fs::exists(scripted)) GTEST_SKIP() << "this build has no collector";
    addScripted({"launch=3", "sync"});
    record();
    record();
    const fs::path draftRuns = runsFolderOf(document().path());
    saveAs({"Session", "Save As…"}, folder.file("server.ktsession"));
    EXPECT_FALSE(fs::exists(draftRuns));
    const std::vector<SessionRun> runs = loadSession(folder.file("server.ktsession")).value().runs;
    for (const SessionRun& run : runs) EXPECT_THAT(run.files.at(0), testing::StartsWith(folder.file("server-runs/")));

    showView("runs");
    auto* list = named<QTreeWidget>(&window, "Runs");
    EXPECT_THAT(columnText(list, "On disk").join(' ').toStdString(), testing::MatchesRegex("([0-9.]+ (Ki)?B ?){2}"));
    EXPECT_THAT(visibleText(&window), testing::ContainsRegex("2 runs, [0-9.]+ (Ki)?B on disk"));
    clickCell(list, 1);
    for (const char* answer : {"Cancel", "Delete"}) {
        EXPECT_TRUE(fs::exists(runs[0].files[0]));
        click(&window, "Delete…");
        click(named<QMessageBox>(&window), answer);
        activate();
    }
    EXPECT_FALSE(fs::exists(runs[0].files[0]) || fs::exists(logFileOf(runs[0].files[0])));
    EXPECT_EQ(loadSession(folder.file("server.ktsession")).value().runs.size(), 1);

    fs::copy(folder.file("server.ktsession"), folder.file("copy.ktsession"));
    clickCell(list, 0);
    click(&window, "Delete…");
    EXPECT_THAT(visibleText(&window), HasSubstr("Nothing was deleted. Run 1 stays, because \"Server\" uses it too."));
    EXPECT_TRUE(fs::exists(runs[1].files[0]));

    document().edit([](Session& session) { session.runs[0].note = "Keep me"; });
    settle();
    for (const char* answer : {"Cancel", "Remove"}) {
        EXPECT_EQ(document().session().runs.size(), 1);
        clickCell(list, 0);
        click(&window, "Remove from List");
        click(named<QMessageBox>(&window), answer);
        activate();
    }
    EXPECT_TRUE(document().session().runs.empty() && fs::exists(runs[1].files[0]));
}

TEST_F(HandoffJourney, WatchesAServerAndKeepsItsLastSecondsWithOneClick) {
    if (!fs::exists(scripted)) GTEST_SKIP() << "this build has no collector";
    addScripted({"serve=200"});
    document().edit([](Session& session) { session.settings.keepLastNs = 2'000'000'000; });
    chooseMenu(&window, {"Run", "Watch Live"});
    ASSERT_TRUE(waitForText(", slowest "));
    ASSERT_TRUE(
        waitUntil([&] { return findNotice(context().trace()->notices(), "flight-recorder-window") != nullptr; }));
    EXPECT_THAT(visibleText(&window), testing::ContainsRegex("GPU busy [0-9.]+%"));
    EXPECT_THAT(columnText(named<QTreeWidget>(&window, "Top kernels"), "Top kernels"),
                testing::UnorderedElementsAre("spin_kernel", "step_kernel"));
    EXPECT_THAT(named(&window, "Totals")->accessibleDescription().toStdString(), HasSubstr("Share 100.0%"));
    expectSoundWidgets(&window);

    QTest::mouseClick(named<QPushButton>(&window, "Keep the Last 2s"), Qt::LeftButton);
    ASSERT_TRUE(waitUntil([&] { return document().session().runs.size() == 2; }));
    const TracePtr kept = openFiles(document().session().runs[1].files);
    EXPECT_GT(kept->eventCount(EventKind::Kernel), 200);
    gui::SessionDocument& watched = document();
    click(&window, "Open the Kept Run");
    ASSERT_TRUE(waitUntil([&] { return &document() != &watched && context().trace(); }));
    EXPECT_EQ(context().trace()->eventCount(), kept->eventCount());
    ASSERT_NE(watched.recording(), nullptr);
    watched.recording()->stop();
    ASSERT_TRUE(waitUntil([&] { return watched.recording() == nullptr; }));
}

TEST_F(HandoffJourney, ACommandTypedAsTheProgramIsSplitOrGetsAHint) {
    click(&window, "Profile a program");
    auto* dialog = named<gui::SessionDialog>(&window);
    auto* program = named<QLineEdit>(dialog, "Program");
    const auto enter = [&](const QString& text) {
        dialog->activateWindow();
        ASSERT_TRUE(waitUntil([&] { return dialog->isActiveWindow(); }));
        typeInto(program, text);
        QTest::keyClick(program, Qt::Key_Tab);
    };
    enter("sh run.sh | tee log");
    EXPECT_THAT(visibleText(dialog), HasSubstr("No shell runs this"));
    enter("./not-built-yet hello");
    EXPECT_THAT(visibleText(dialog), HasSubstr("This is taken as one path"));
    click(dialog, "Split");
    EXPECT_EQ(program->text(), "./not-built-yet");
    enter("N=1 echo 'a b'");
    EXPECT_EQ(program->text(), "echo");
    EXPECT_EQ(named<QLineEdit>(dialog, "Arguments")->text(), "'a b' hello");
    EXPECT_EQ(named<QPlainTextEdit>(dialog, "Environment")->toPlainText(), "N=1");
}

TEST_F(HandoffJourney, NoticesNameControlsThatAreThere) {
    const std::string table = folder.write("t.csv", "what,when,took\ngemm,0,5\nrelu,10,5\n");
    chooseMenu(&window, {"File", "Import Table…"});
    answerFileDialog(&window, table);
    EXPECT_THAT(visibleText(&window), HasSubstr("Check how t.csv is read"));
    click(&window, "Cancel");
    activate();

    if (!fs::exists(scripted)) GTEST_SKIP() << "this build has no collector";
    addScripted({"profiler=Start", "launch=1", "sync"});
    record();
    showView("notices");
    EXPECT_THAT(column("Message").join('\n').toStdString(), HasSubstr("use “Start paused” in Session Settings."));
    showView("console");
    EXPECT_THAT(
        named<QPlainTextEdit>(&window, "Console")->toPlainText().toStdString(),
        testing::AllOf(HasSubstr("use “Start paused” in Session Settings."), testing::Not(HasSubstr("--start"))));
}

}  // namespace
}  // namespace kt::test
