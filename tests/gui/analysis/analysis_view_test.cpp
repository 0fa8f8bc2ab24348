#include "gui/analysis/analysis_view.h"

#include <QCheckBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QListWidget>
#include <QTabWidget>
#include <QTableView>
#include <QTest>
#include <QTreeWidget>

#include <gmock/gmock.h>

#include "gui/charts/plot.h"
#include "tests/gui/driver.h"
#include "tests/support/paths.h"
#include "tests/support/simulated_program.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using gui::TraceContext;
using testing::HasSubstr;

constexpr std::int64_t ms = 1'000'000;

class AnalysisViewTest : public testing::Test {
protected:
    void SetUp() override {
        SimulatedProgram program;
        for (int step = 0; step < 5; ++step) {
            program.range("step", [&] {
                if (step == 3) program.range("<b>load</b>", [&] { program.host(50 * ms); });
                program.launch("narrow", 2 * ms, 7, {.grid = Dim3{4}});
                program.launch("gemm", 8 * ms);
                program.syncDevice();
            });
        }
        context.setTrace(program.finish());
        QObject::connect(&context, &TraceContext::revealSpanRequested, [this](TimeSpan span) { revealed = span; });
        QObject::connect(&context, &TraceContext::kernelPageRequested,
                         [this](const EventRef& kernel) { opened = context.trace()->descriptor(kernel.event).name; });
        view.resize(1100, 400);
        view.show();
        settle();
    }

    void goTo(int stage) {
        clickCell(named<QListWidget>(&view), stage);
        settle();
    }

    TraceContext context;
    gui::AnalysisView view{&context};
    TimeSpan revealed;
    std::string opened;
};

TEST_F(AnalysisViewTest, AClickOnAFindingShowsIt) {
    auto* findings = named<QTreeWidget>(&view, "Findings");
    EXPECT_THAT(visibleText(&view), HasSubstr("The GPU is idle while the host is busy in \"<b>load</b>\""));
    clickCell(findings, 0);
    ASSERT_TRUE(context.finding());
    EXPECT_NEAR(double(context.finding()->span->durationNs()), 50e6, 1e4);

    clickCell(findings, 2);
    EXPECT_THAT(visibleText(&view), HasSubstr("4 blocks on a GPU of 100 SMs"));
    EXPECT_EQ(context.finding()->events.size(), 5U);
    EXPECT_THAT(visibleText(&view), HasSubstr(context.finding()->rule.link()));
    click(&view, "Open Kernel Page");
    EXPECT_EQ(opened, "narrow");
}

TEST_F(AnalysisViewTest, HighlightsTheCriticalPath) {
    click(&view, "Highlight critical path");
    settle();
    ASSERT_TRUE(context.highlight());
    EXPECT_EQ(context.highlight()->size(), 20U);  // Each step's first launch, its two kernels and its wait.
    context.setHighlight(nullptr);
    EXPECT_FALSE(named<QCheckBox>(&view)->isChecked());
}

TEST_F(AnalysisViewTest, LeadsFromTheKernelsToAWhatIfAndTheKernelPage) {
    goTo(5);
    EXPECT_THAT(visibleText(&view), HasSubstr("If gemm (5 launches, 40.00 ms) ran 2 times as fast"));
    named<QDoubleSpinBox>(&view)->setValue(4);
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("30.00 ms"));
    clickCell(named<QTableView>(&view), 1);
    click(&view, "Open Kernel Page");
    EXPECT_EQ(opened, "narrow");
}

TEST_F(AnalysisViewTest, AClickOnTheChartShowsThatStep) {
    goTo(4);
    named<QTabWidget>(&view)->setCurrentIndex(3);
    EXPECT_EQ(columnText(named<QTableView>(&view), "Step"), QStringList{"4"});
    auto* plot = named<gui::Plot>(&view);
    plot->replot();
    QTest::mouseClick(plot, Qt::LeftButton, {}, {int(plot->xAxis->coordToPixel(4)), plot->height() / 2});
    EXPECT_NEAR(double(revealed.durationNs()), 60e6, 1e5);
}

TEST_F(AnalysisViewTest, AClickOnAGapZoomsToIt) {
    goTo(3);
    auto* gaps = named<QTableView>(&view);
    EXPECT_THAT(columnText(gaps, "Where").value(0).toStdString(), HasSubstr("<b>load</b>"));
    clickCell(gaps, 0, 1);
    EXPECT_NEAR(double(revealed.durationNs()), 50e6, 1e5);
}

TEST_F(AnalysisViewTest, ALongTitleWraps) {
    view.resize(640, 400);
    auto* findings = named<QTreeWidget>(&view, "Findings");
    const auto heightOf = [&](int row) { return findings->visualItemRect(findings->topLevelItem(row)).height(); };
    EXPECT_TRUE(waitUntil([&] { return heightOf(0) > heightOf(findings->topLevelItemCount() - 1); }));
}

TEST_F(AnalysisViewTest, GivesSharesOfTheStepsBehindALongWarmUp) {
    auto* findings = named<QTreeWidget>(&view, "Findings");

    SimulatedProgram program;
    for (int step = 0; step < 6; ++step) {
        program.range("step", [&] {
            program.host(10 * ms);
            program.launch("gemm", step == 0 ? 9900 * ms : 10 * ms);
            program.syncDevice();
        });
    }
    context.setTrace(program.finish());
    settle();
    EXPECT_FALSE(findings->isColumnHidden(4));
    EXPECT_EQ(columnText(findings, "Of the run").value(0), "0.5%");
    EXPECT_EQ(columnText(findings, "Saves of a step").value(0), "50.0%");
}

TEST_F(AnalysisViewTest, AMarkerChoosesTheSteps) {
    SimulatedProgram program;
    for (int step = 0; step < 12; ++step) {
        if (step % 4 == 0) program.range("frame", [&] { program.host(1000); });
        program.launch("gemm", 10 * ms);
        program.syncDevice();
    }
    context.setTrace(program.finish());
    settle();
    auto* marker = named<QLineEdit>(&view, "Step marker");
    QTest::keyClicks(marker, "frame");
    QTest::keyClick(marker, Qt::Key_Return);
    settle();
    goTo(4);
    EXPECT_EQ(named<gui::Plot>(&view)->graph(0)->dataCount(), 3);
}

TEST_F(AnalysisViewTest, SavesTheReport) {
    const ScratchFolder folder;
    click(&view, "Save Report…");
    answerFileDialog(&view, folder.file("report.html"));
    EXPECT_THAT(readFile(folder.file("report.html")), HasSubstr("&lt;b&gt;load&lt;/b&gt;"));
}

TEST_F(AnalysisViewTest, FollowsTheSelectionAndLetsGoOfAClosedTrace) {
    context.selectSpan(TimeSpan{0, 20 * ms});
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("narrow has too small a grid"));
    const std::weak_ptr<const Trace> trace = context.trace();
    context.setTrace(nullptr);
    EXPECT_THAT(visibleText(&view), HasSubstr("Nothing to analyse"));
    EXPECT_TRUE(waitUntil([&] { return trace.expired(); }));
}

TEST_F(AnalysisViewTest, AGrowingTraceWaitsForTheAnalysisOfASpan) {
    TraceMaker make;
    make.kernel("gemm", 0, ms);
    context.setTrace(make.sink().snapshot());
    settle();
    const std::weak_ptr<const Trace> first = context.trace();
    context.selectSpan(TimeSpan{0, ms});
    make.kernel("gemm", 2 * ms, 3 * ms);
    context.growTrace(make.sink().snapshot());

    // A job that was started again would never deliver that of the first snapshot.
    std::vector<bool> wasFirst;
    auto* analyser = view.findChild<gui::Analyser*>();
    ASSERT_TRUE(analyser);
    QObject::connect(analyser, &gui::Analyser::finished,
                     [&] { wasFirst.push_back(analyser->analysis()->graph->trace == first.lock()); });
    ASSERT_TRUE(waitUntil([&] { return !wasFirst.empty() && !wasFirst.back(); }));
    EXPECT_THAT(wasFirst, testing::ElementsAre(true, false));
}

TEST_F(AnalysisViewTest, TheListTurnsToAFindingThatIsShownFromElsewhere) {
    const Finding& other = context.analysis()->findings.main.back();
    context.showFinding({context.analysis(), &other});
    EXPECT_EQ(named<QTreeWidget>(&view, "Findings")->currentItem()->text(0).toStdString(), other.title);
    EXPECT_NE(&other, &context.analysis()->findings.main.front());
}

}  // namespace
}  // namespace kt::test
