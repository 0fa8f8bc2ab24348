// The ways from "it is slow" to the cause, on recordings of tests/workloads/models.py. Each takes at most four clicks.

#include <QApplication>
#include <QLineEdit>
#include <QMenu>
#include <QTest>
#include <QTreeWidget>
#include <algorithm>

#include <gmock/gmock.h>

#include "gui/analysis/share_bar.h"
#include "gui/shell/command_palette.h"
#include "gui/shell/history.h"
#include "gui/shell/view_pane.h"
#include "gui/tables/table_view.h"
#include "gui/timeline/timeline_view.h"
#include "model/analysis/analysis.h"
#include "tests/gui/workbench.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

/// Counts what reaches the window's widgets from the mouse, and the Return key in menus, which the driver uses there.
class ClickCounter : public QObject {
public:
    ClickCounter() { qApp->installEventFilter(this); }
    int count = 0;

protected:
    bool eventFilter(QObject* watched, QEvent* event) override {
        const bool inMenu = event->type() == QEvent::KeyPress && watched->inherits("QMenu");
        const bool pressed =
            event->type() == QEvent::MouseButtonPress && event->spontaneous() && watched->isWidgetType();
        count += inMenu || pressed ? 1 : 0;
        return false;
    }
};

class TuningJourney : public Workbench {
protected:
    TuningJourney() { window.resize(1280, 720); }
    void TearDown() override { EXPECT_LE(clicks.count, 4); }

    void openModel(const std::string& name) {
        open(sourcePath("tests/data/models/" + name + ".ktrace"));
        ASSERT_TRUE(waitUntil([this] { return context().analysis() != nullptr; }));
        settle();
        clicks.count = 0;
    }
    QTreeWidget* findings() const { return named<QTreeWidget>(&window, "Findings"); }
    TimeSpan visibleSpan() const { return window.current()->timeline()->visibleSpan(); }
    QString view() const { return window.current()->pane()->currentKey(); }
    void find(const QString& words) {
        QTest::keyClick(&window, Qt::Key_K, Qt::ControlModifier);
        settle();
        auto* query = named<QLineEdit>(named<gui::CommandPalette>(&window));
        QTest::keyClicks(query, words);
        QTest::keyClick(query, Qt::Key_Return);
        settle();
        activate();
    }

    ClickCounter clicks;
};

TEST_F(TuningJourney, TheFirstScreenHasTheStepItsPartsAndTheFindings) {
    openModel("resnet");
    const Steps& steps = *context().analysis()->steps;
    EXPECT_EQ(view(), "overview");
    EXPECT_THAT(visibleText(&window), HasSubstr("per training step"));
    EXPECT_THAT(named<gui::ShareBar>(&window)->accessibleDescription().toStdString(),
                HasSubstr("Idle: host busy or asleep 8"));
    EXPECT_THAT(visibleText(&window), HasSubstr("85.3% of a mean step of 275"));
    EXPECT_EQ(columnText(findings(), "Where").value(0), "models.py:65");
    EXPECT_TRUE(visibleSpan().contains(steps.spans[typicalStep(steps)].startNs));
    EXPECT_NEAR(double(visibleSpan().durationNs()) / double(steps.medianNs()), 1.12, 0.03);
    EXPECT_FALSE(window.current()->history()->canGoBack());
    expectSoundWidgets(&window);
}

TEST_F(TuningJourney, ToTheLineBehindIdleTime) {
    openModel("resnet");
    clickCell(findings(), 0);
    ASSERT_TRUE(context().finding());
    EXPECT_TRUE(visibleSpan().contains(context().finding()->span->startNs));
    EXPECT_THAT(visibleText(&window), HasSubstr("num_workers"));
    click(&window, "Show the Code");
    EXPECT_THAT(named<QTreeWidget>(&window, "Source")->currentItem()->text(4).toStdString(),
                HasSubstr("next(batches)"));
    EXPECT_EQ(clicks.count, 2);
}

TEST_F(TuningJourney, ToTheSlowestLayer) {
    openModel("gpt");
    clickTab(&window, "Code");
    clickTab(&window, "Layers");
    EXPECT_EQ(columnText(named<QTreeWidget>(&window, "Layers"), "Module").value(0), "lm_head");
}

TEST_F(TuningJourney, ToWhoHoldsTheMemory) {
    openModel("oom");
    EXPECT_THAT(visibleText(&window), HasSubstr("ran out of memory"));
    EXPECT_THAT(visibleText(&window), HasSubstr("65 of the steps"));
    clickTab(&window, "Memory");
    EXPECT_THAT(visibleText(&window), HasSubstr("65 of the steps"));
    EXPECT_THAT(columnText(named<QTableView>(&window, "Holders table"), "Line").value(0).toStdString(),
                HasSubstr("models.py:106"));
}

TEST_F(TuningJourney, ToTheLateRank) {
    openModel("ddp");
    EXPECT_THAT(named<gui::ShareBar>(&window)->accessibleDescription().toStdString(),
                HasSubstr("Idle: other processes have the GPU 36"));
    EXPECT_EQ(columnText(findings(), "Finding").value(0), "Rank 1 keeps the others waiting");
    clickCell(findings(), 0);
    click(&window, "Show the Code");
    EXPECT_THAT(named<QTreeWidget>(&window, "Source")->currentItem()->text(4).toStdString(), HasSubstr("time.sleep"));
}

TEST_F(TuningJourney, ToWhatChanged) {
    openModel("resnet");
    openModel("resnet-workers");
    click(&window, "Compare With");
    auto* menu = named<QMenu>(&window);
    const QList<QAction*> offered = menu->actions();
    QAction* other = *std::ranges::find(offered, false, &QAction::isSeparator);
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(other).center());
    settle();
    EXPECT_THAT(visibleText(&window), HasSubstr("261.5 ms → 46.93 ms"));
    EXPECT_EQ(columnText(named<QTableView>(&window), "Name").value(0), "data");
    // Its phases, modules, operators and kernels would count the same time four times.
    const gui::TotalsRow& totals = *named<gui::TableGrid>(&window)->totals();
    EXPECT_EQ(totals.text(named<gui::TableGrid>(&window)->tableModel().mainColumn()), "Total of phases");
    EXPECT_THAT(totals.accessibleDescription().toStdString(), HasSubstr("Before 257.5 ms"));
}

TEST_F(TuningJourney, BackAndForwardCrossViews) {
    openModel("resnet");
    const TimeSpan step = visibleSpan();
    clickCell(findings(), 0);
    const TimeSpan gap = visibleSpan();
    ASSERT_NE(gap, step);
    clickTab(&window, "GPU");

    QTest::keyClick(&window, Qt::Key_Left, Qt::AltModifier);
    EXPECT_EQ(view(), "overview");
    EXPECT_EQ(visibleSpan(), gap);
    click(&window, "Back");
    EXPECT_EQ(visibleSpan(), step);
    EXPECT_FALSE(context().finding());
    EXPECT_FALSE(window.current()->history()->canGoBack());

    QTest::mouseClick(window.windowHandle(), Qt::ForwardButton);
    EXPECT_EQ(visibleSpan(), gap);
    EXPECT_TRUE(context().finding());
    QTest::keyClick(&window, Qt::Key_Right, Qt::AltModifier);
    EXPECT_EQ(view(), "kernels");
}

TEST_F(TuningJourney, ThePaletteFindsActionsKernelsAndModules) {
    openModel("gpt");
    find("copies go");
    EXPECT_EQ(view(), "copies");
    find("SoftMaxForward");
    EXPECT_EQ(view(), "kernel");
    EXPECT_THAT(context().trace()->descriptor(context().selectedEvent()->event).name, HasSubstr("SoftMaxForward"));
    find("h.3.mlp.act");
    EXPECT_EQ(view(), "code");
    EXPECT_EQ(named<QTreeWidget>(&window, "Modules")->currentItem()->text(0), "transformer.h.3.mlp.act");
    find("no such thing");
    EXPECT_EQ(view(), "code");
}

TEST_F(TuningJourney, AGroupWithoutDataSaysHowToGetIt) {
    openModel("gpt");
    clickTab(&window, "Ranks");
    EXPECT_THAT(visibleText(&window), HasSubstr("open the files of all its ranks together"));
}

}  // namespace
}  // namespace kt::test
