#include "gui/compare/compare_view.h"

#include <QMenu>
#include <QTabBar>
#include <QTest>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gui/compare/diff_flames.h"
#include "gui/tables/table_view.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/timeline/timeline_view.h"
#include "model/export/export.h"
#include "tests/gui/driver.h"
#include "tests/gui/workbench.h"
#include "tests/support/trace_maker.h"

namespace kt::gui {
namespace {

using test::named;

TracePtr runWith(std::int64_t startNs, std::int64_t gemmNs) {
    test::TraceMaker make;
    for (int step = 0; step < 50; ++step) {
        startNs = make.kernel("relu", startNs, startNs + 20'000).event.endNs;
        startNs = make.kernel("gemm", startNs, startNs + gemmNs + (step == 20 ? 500 : 0)).event.endNs;
    }
    return make.finish();
}

class CompareViewTest : public testing::Test {
protected:
    CompareViewTest() {
        view.resize(1366, 768);
        view.show();
        test::settle();
        before = named<TimelineView>(&view, "Before");
        after = named<TimelineView>(&view, "After");
    }

    static constexpr std::int64_t offsetNs = 7'000'000;
    CompareView view{{{runWith(0, 100'000)}, "<i>old"}, {{runWith(offsetNs, 150'000)}, "new"}};
    TimelineView* before = nullptr;
    TimelineView* after = nullptr;
};

TEST_F(CompareViewTest, BothRunsShareOneScaleUntilUnlinked) {
    EXPECT_THAT(test::visibleText(&view), testing::HasSubstr("Before: <i>old"));
    test::click(&view, "Per step");
    const TimeSpan whole = before->visibleSpan();
    EXPECT_EQ(after->visibleSpan(), (TimeSpan{whole.startNs + offsetNs, whole.endNs + offsetNs}));

    QTest::keyClick(named<TimelineCanvas>(after), Qt::Key_W);
    const TimeSpan closer = before->visibleSpan();
    EXPECT_LT(closer.durationNs(), whole.durationNs());
    EXPECT_EQ(after->visibleSpan(), (TimeSpan{closer.startNs + offsetNs, closer.endNs + offsetNs}));

    test::click(&view, "Pan and zoom together");
    QTest::keyClick(named<TimelineCanvas>(after), Qt::Key_W);
    EXPECT_EQ(before->visibleSpan(), closer);
}

TEST_F(CompareViewTest, ChoosingAChangeShowsItInBothRuns) {
    test::click(&view, "Per step");
    TableGrid* grid = named<TableView>(&view)->grid();
    EXPECT_EQ(test::columnText(grid, "Name").value(0), "gemm");
    test::clickCell(grid, 0);
    for (const auto& [timeline, durationNs] : {std::pair(before, 100'500), std::pair(after, 150'500)}) {
        const Event event = timeline->findChild<Timeline*>()->context().selectedEvent().value().event;
        EXPECT_EQ(event.durationNs(), durationNs);
        EXPECT_EQ(timeline->visibleSpan(), (TimeSpan{event.startNs - 75'250, event.startNs + 225'750}));
    }
}

TEST_F(CompareViewTest, LeadsWithTheStepAndLinesUpATypicalOneOfEachRun) {
    EXPECT_THAT(test::visibleText(&view), testing::HasSubstr("Step time\n120.0 us → 170.0 us\n+50.00 us (+41.7%)"));
    EXPECT_THAT(test::visibleText(&view), testing::HasSubstr("A step is 41.7% slower"));
    const std::int64_t marginNs = 1700;
    EXPECT_EQ(before->visibleSpan().durationNs(), 170'000 + (2 * marginNs));
    EXPECT_EQ(after->visibleSpan().durationNs(), before->visibleSpan().durationNs());
    // Both begin with the same kernel.
    EXPECT_EQ((before->visibleSpan().startNs + marginNs) % 120'000 == 0,
              (after->visibleSpan().startNs + marginNs - offsetNs) % 170'000 == 0);
    EXPECT_THAT((before->visibleSpan().startNs + marginNs) % 120'000, testing::AnyOf(0, 20'000));

    const auto* flames = named<DiffFlameGraph>(&view);
    EXPECT_THAT(flames->describe(flames->boxes().at(1).node).toStdString(),
                testing::StartsWith("gemm\n100.0 us → 150.0 us"));
}

TEST_F(CompareViewTest, ASpanOnEitherTimelineNarrowsThatRun) {
    before->findChild<Timeline*>()->context().selectSpan(TimeSpan{0, 120'000});
    after->findChild<Timeline*>()->context().selectSpan(TimeSpan{offsetNs, offsetNs + 340'000});
    test::settle();
    EXPECT_THAT(test::visibleText(&view), testing::HasSubstr("GPU busy\n120.0 us → 340.0 us"));
    EXPECT_THAT(test::columnText(named<TableView>(&view)->grid(), "After"),
                testing::ElementsAre("300.0 us", "40.00 us"));
    EXPECT_EQ(named(&view, "Totals")->accessibleDescription(), "Change +220.0 us, Before 120.0 us, After 340.0 us");
}

using CompareJourney = test::Workbench;

TEST_F(CompareJourney, TwoClicksCompareTheSelectedSpansOfTwoTabs) {
    Progress progress;
    for (const auto& [name, gemmNs] : {std::pair("old.ktrace", 100'000), {"new.ktrace", 40'000}}) {
        ASSERT_TRUE(exportTrace(*runWith(0, gemmNs), folder.file(name), progress));
        open(folder.file(name));
        context().selectSpan(TimeSpan{0, 20'000 + gemmNs});
    }
    test::click(&window, "Compare With");
    auto* menu = named<QMenu>(&window);
    const QList<QAction*> offered = menu->actions();
    QAction* other = *std::ranges::find(offered, false, &QAction::isSeparator);
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(other).center());
    test::settle();
    EXPECT_THAT(test::visibleText(&window), testing::HasSubstr("120.0 us → 60.00 us"));
    test::click(&window, "Swap");
    EXPECT_THAT(test::visibleText(&window), testing::HasSubstr("60.00 us → 120.0 us"));
    EXPECT_EQ(window.tabs()->count(), 4);
}

}  // namespace
}  // namespace kt::gui
