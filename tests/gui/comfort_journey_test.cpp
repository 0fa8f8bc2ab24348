// What makes the window fit a small screen, the keyboard and daily use.

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QScrollBar>
#include <QTest>
#include <QTreeWidget>
#include <filesystem>

#include <gmock/gmock.h>

#include "gui/charts/event_plot.h"
#include "gui/session/session_dialog.h"
#include "gui/shell/import_dialog.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/views.h"
#include "gui/tables/column_widths.h"
#include "gui/tables/properties_view.h"
#include "gui/timeline/timeline.h"
#include "gui/timeline/timeline_view.h"
#include "model/export/export.h"
#include "tests/gui/workbench.h"
#include "tests/support/rank_generator.h"
#include "tests/support/trace_generator.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ComfortJourney : public Workbench {
protected:
    void openSample() { click(&window, "Explore the sample"); }
    static void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(QApplication::focusWidget(), key, modifiers);
        settle();
    }
    std::vector<std::string> rowTitles() const {
        const auto& timeline = *window.current()->findChild<gui::Timeline*>();
        std::vector<std::string> titles;
        for (const gui::PlacedRow& place : timeline.layout().shown()) titles.push_back(timeline.row(place.row).title);
        return titles;
    }
    std::string properties() const { return named<gui::PropertiesView>(&window)->toPlainText().toStdString(); }
    void expectTablesFit() const {
        for (const QTableView* table : window.findChildren<QTableView*>()) {
            if (!table->isVisible()) continue;
            EXPECT_EQ(table->horizontalScrollBar()->maximum(), 0) << table->accessibleName().toStdString();
        }
    }
};

TEST(ColumnWidths, TextGivesWayAndNumbersNever) {
    const std::vector<gui::ColumnNeed> needs{{.text = 600, .title = 50, .isText = true, .isMain = true},
                                             {.text = 60, .title = 50, .hasBar = true},
                                             {.text = 40, .title = 90}};
    EXPECT_THAT(gui::columnWidths(needs, 1000), ElementsAre(774, 126, 100));
    EXPECT_THAT(gui::columnWidths(needs, 3800), ElementsAre(1410, 126, 100));
    EXPECT_THAT(gui::columnWidths(needs, 600), ElementsAre(394, 116, 90));
    EXPECT_THAT(gui::columnWidths(needs, 400), ElementsAre(250, 60, 90));
    const std::vector<int> tight = gui::columnWidths(needs, 100);
    EXPECT_THAT(tight, ElementsAre(testing::Gt(150), 60, 90));
}

TEST_F(ComfortJourney, NoTableOfTheSampleScrollsSideways) {
    openSample();
    for (const char* view : {"Kernels", "Copies", "API Calls", "Ranges", "Memory", "Events", "Analysis"}) {
        clickTab(&window, view);
        expectTablesFit();
    }
    auto* stages = named<QListWidget>(&window);
    for (int stage = 0; stage < stages->count(); ++stage) {
        clickCell(stages, stage);
        expectTablesFit();
    }
}

TEST_F(ComfortJourney, AdviceAmongMetricsLeavesTheirValuesInView) {
    writeKtrace(folder.file("advice.ktrace"), [](EventSink& sink) {
        sink.add(Metric{.kernel = "k", .name = "Duration", .value = 5, .unit = "ns"});
        sink.add(Metric{.kernel = "k", .name = "Advice", .text = std::string(300, 'w')});
    });
    open(folder.file("advice.ktrace"));
    clickTab(&window, "Metrics");
    EXPECT_THAT(column("Metric"), ElementsAre("Duration", "Advice"));
    expectTablesFit();
}

TEST_F(ComfortJourney, TheKeysWorkAtOnceAndReachEveryView) {
    openSample();
    const TimeSpan before = window.current()->timeline()->visibleSpan();
    press(Qt::Key_W);
    EXPECT_LT(window.current()->timeline()->visibleSpan().durationNs(), before.durationNs());
    for (int number = 0; number < 7; ++number) {
        press(static_cast<Qt::Key>(Qt::Key_1 + number), Qt::AltModifier);
        const QWidget* view = window.current()->pane()->currentView();
        EXPECT_TRUE(view->isAncestorOf(QApplication::focusWidget())) << number;
        EXPECT_NE(accessibleName(QApplication::focusWidget()), "") << number;
    }
    press(Qt::Key_3, Qt::AltModifier);
    press(Qt::Key_Down);
    EXPECT_THAT(properties(), testing::StartsWith("tiled_matmul"));

    press(Qt::Key_N, Qt::ControlModifier);
    auto* dialog = named<gui::SessionDialog>(&window);
    dialog->activateWindow();
    ASSERT_TRUE(waitUntil([&] { return dialog->isActiveWindow(); }));
    for (int step = 0; step < 2; ++step) press(Qt::Key_Tab, Qt::ControlModifier);
    const QWidget* last = named(dialog, "CPU samples a second");
    EXPECT_EQ(last->visibleRegion().boundingRect(), last->rect());
}

TEST_F(ComfortJourney, FoldedPinnedAndHiddenRowsComeBack) {
    openSample();
    const auto moveDownTo = [&](const std::string& title) {
        const auto& timeline = *window.current()->findChild<gui::Timeline*>();
        for (int step = 0; step < 50 && (!timeline.cursor() || timeline.row(timeline.cursor()->row).title != title);
             ++step)
            press(Qt::Key_Down);
    };
    moveDownTo("Host to device");
    press(Qt::Key_H);
    chooseMenu(&window, {"Timeline", "Select", "Clear Selection"});
    activate();
    moveDownTo("Stream 13");
    press(Qt::Key_P);
    chooseMenu(&window, {"Timeline", "Rows", "Fold All"});
    const std::vector<std::string> arranged = rowTitles();
    EXPECT_THAT(arranged, ElementsAre("Stream 13", "GPU 0 (NVIDIA H200)", "Main thread",
                                      "GPU 0 (NVIDIA H200) in detail", testing::StartsWith("tour")));

    chooseMenu(&window, {"File", "Close Tab"});
    openSample();
    EXPECT_EQ(rowTitles(), arranged);
    chooseMenu(&window, {"Timeline", "Rows", "Unfold All"});
    EXPECT_THAT(rowTitles(), testing::AllOf(Contains("Device to host"), Not(Contains("Host to device"))));
    std::filesystem::remove(document().path());  // Other tests open the sample too.
}

TEST_F(ComfortJourney, TheLengthIsThatOfTheRulerAndOfInfo) {
    openSample();
    clickTab(&window, "Kernels");
    EXPECT_THAT(properties(), HasSubstr("Length\n588.4 ms\nFirst event\nat 238.6 ms"));
}

TEST_F(ComfortJourney, ChartsTellTemplatesApartAndLabelALogAxisThroughout) {
    openSample();
    clickTab(&window, "Charts");
    EXPECT_EQ(named<QTreeWidget>(&window, "Time shares")->topLevelItem(2)->text(0), "saxpy (2048)");
    named<QComboBox>(&window, "What to chart")->setFocus();
    press(Qt::Key_Down);
    auto* plot = named<gui::EventPlot>(&window, "Distribution");
    plot->replot();
    EXPECT_THAT(plot->yAxis->tickVectorLabels(), testing::IsSupersetOf<QString>({"5 GB/s", "50 GB/s"}));
    // Whatever takes drops for itself keeps files from the window.
    for (const QWidget* widget : window.current()->findChildren<QWidget*>()) {
        if (!widget->isVisible() || !(widget->inherits("QGraphicsView") || widget->inherits("QLineEdit"))) continue;
        EXPECT_FALSE(widget->acceptDrops()) << widget->metaObject()->className();
    }
}

TEST(Plot, LongLabelsThinOutAndTheRoundOneStays) {
    gui::Plot plot;
    plot.resize(280, 200);
    plot.show();
    gui::Plot::setUnit(plot.xAxis, Unit::Nanoseconds);
    plot.xAxis->setRange(5'000'994.5, 5'001'006.5);
    plot.replot();
    const QStringList labels = plot.xAxis->tickVectorLabels();
    EXPECT_THAT(labels, Contains("5.001 ms"));
    for (qsizetype index = 1; index < labels.size(); ++index)
        EXPECT_TRUE(labels[index].isEmpty() || labels[index - 1].isEmpty()) << index;
}

TEST_F(ComfortJourney, ATypedFolderOpensAloneAndNamesItsStraggler) {
    std::filesystem::create_directory(folder.file("job"));
    for (std::uint32_t rank = 0; rank < 3; ++rank) {
        writeKtrace(folder.file("job/" + std::to_string(rank) + ".ktrace"), [&](EventSink& sink) {
            generateRank(sink, {.rank = rank, .clockNs = std::int64_t{rank} * 7'000'000, .straggles = rank == 2});
        });
    }
    generateKtrace(folder.file("other.ktrace"), {.events = 100});
    chooseMenu(&window, {"File", "Open Folder…"});
    auto* dialog = named<QFileDialog>(&window);
    dialog->setDirectory(QString::fromStdString(folder.path()));
    dialog->activateWindow();
    ASSERT_TRUE(waitUntil([&] { return dialog->isActiveWindow(); }));
    auto* field = dialog->findChild<QLineEdit*>("fileNameEdit");
    typeInto(field, QString::fromStdString(folder.file("job")));
    QTest::keyClick(field, Qt::Key_Return);
    settle();

    EXPECT_THAT(document().session().runs.at(0).files, ElementsAre(folder.file("job")));
    EXPECT_THAT(rowTitles().at(0), testing::StartsWith("Steps of Rank"));
    EXPECT_THAT(rowTitles().at(1), testing::StartsWith("Rank 0: GPU"));
    clickTab(&window, "Kernels");
    EXPECT_THAT(properties(), testing::ContainsRegex("Clock shift\n[^\n]* ± "));
    clickTab(&window, "Ranks");
    EXPECT_EQ(column("Verdict").value(2), "straggler");
    const auto* ranks = named<QTableView>(&window, "Ranks table");
    EXPECT_LT(ranks->columnViewportPosition(ranks->model()->columnCount() - 1), ranks->width() / 2);  // The verdict.
}

TEST_F(ComfortJourney, AFileOpensOnAViewThatHasSomethingAndLongNoticesAreReadWhole) {
    const std::string message = "Begin " + std::string(300, '.') + " and end";
    writeKtrace(folder.file("a.ktrace"), [&](EventSink& sink) {
        sink.add(kt::Run{});
        sink.add(Notice{.message = message});
        sink.add(Ending{});
    });
    open(folder.file("a.ktrace"));
    EXPECT_EQ(window.current()->pane()->currentKey(), "notices");
    EXPECT_THAT(visibleText(&window), HasSubstr(message));
}

TEST_F(ComfortJourney, AViewWithSeveralTablesStartsOnOneThatHasRows) {
    TraceMaker make(kt::Run{.collected = Features().add(Feature::Copies).add(Feature::TransferSizes)});
    make.event({.kind = EventKind::Operator, .name = "aten::add"}, 0, 50);
    make.copy(CopyDirection::HostToDevice, 4096, 100, 200);
    Progress progress;
    ASSERT_TRUE(exportTrace(*make.finish(), folder.file("a.ktrace"), progress));
    open(folder.file("a.ktrace"));
    EXPECT_EQ(window.current()->pane()->currentKey(), "copies");
    clickTab(&window, "Charts");
    EXPECT_THAT(visibleText(&window), HasSubstr("Throughput against size"));
    clickTab(&window, "Memory");
    EXPECT_THAT(visibleText(&window), HasSubstr("Record with “Allocations” in Session Settings"));
    clickTab(&window, "Ranges");
    EXPECT_THAT(column("Name"), ElementsAre("aten::add", "(unattributed)"));
    named<QComboBox>(&window, "Table")->setFocus();
    press(Qt::Key_Up);
    EXPECT_THAT(visibleText(&window), HasSubstr("No ranges"));
}

TEST_F(ComfortJourney, TheImportDialogSpeaksOfItsChoicesAndNotOfFlags) {
    open(folder.write("times.csv", "Kernel name;Zeit\nload;100\n"));
    const std::string text = visibleText(named<gui::ImportDialog>(&window));
    EXPECT_THAT(text, HasSubstr("the choices above"));
    EXPECT_THAT(text, Not(HasSubstr("--")));
}

}  // namespace
}  // namespace kt::test
