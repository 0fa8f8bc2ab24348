#include "gui/cpu/cpu_view.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QTest>
#include <QTreeView>

#include <gmock/gmock.h>

#include "gui/cpu/flame_graph.h"
#include "tests/gui/driver.h"
#include "tests/support/cpu_samples.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

struct CpuViewTest : testing::Test {
    CpuViewTest() {
        TraceMaker make;
        addCpuSamples(make, "parse\nmain", 0, 75);
        addCpuSamples(make, "<b>draw\nmain", 2000, 25);
        view.resize(1000, 280);
        view.show();
        context.setTrace(make.finish());
        settle();
    }

    gui::TraceContext context;
    gui::CpuView view{&context};
};

TEST_F(CpuViewTest, FlamesAreAsWideAsTheirSamplesAndZoom) {
    auto* flames = named<gui::FlameGraph>(&view);
    ASSERT_EQ(flames->boxes().size(), 4U);
    EXPECT_DOUBLE_EQ(flames->boxes()[2].rect.width(), 0.75 * flames->width());
    QTest::mouseClick(flames, Qt::LeftButton, {}, flames->boxes()[3].rect.center().toPoint());
    ASSERT_EQ(flames->boxes().size(), 3U);
    EXPECT_THAT(flames->accessibleDescription().toStdString(), HasSubstr("<b>draw\n25 samples"));
    QTest::keyClick(flames, Qt::Key_Left);
    EXPECT_THAT(flames->accessibleDescription().toStdString(), HasSubstr("parse"));
    QTest::keyClick(flames, Qt::Key_Escape);
    EXPECT_EQ(flames->boxes().size(), 4U);
}

TEST_F(CpuViewTest, TreesFollowTheSelectedSpan) {
    clickTab(&view, "Bottom-up");
    auto* tree = named<QTreeView>(&view);
    const QAbstractItemModelTester tester(tree->model());
    EXPECT_EQ(columnText(tree, "Function"), (QStringList{"parse", "<b>draw"}));
    context.selectSpan(TimeSpan{1900, 2100});
    settle();
    EXPECT_EQ(columnText(tree, "Self"), QStringList{"10"});
    EXPECT_EQ(named(&view, "Totals")->accessibleDescription(), "Total % 100.0%, Total 10, Self % 100.0%, Self 10");
}

TEST_F(CpuViewTest, SaysWhyItIsEmpty) {
    context.selectSpan(TimeSpan{1000, 1500});
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("asleep or waiting 100"));
    context.setTrace(TraceMaker().finish());
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("Tick “CPU sampling” in Session Settings"));
}

}  // namespace
}  // namespace kt::test
