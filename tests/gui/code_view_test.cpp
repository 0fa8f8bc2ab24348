#include "gui/code/code_view.h"

#include <QTest>

#include <gmock/gmock.h>

#include "gui/cpu/flame_graph.h"
#include "tests/gui/driver.h"
#include "tests/support/event_list.h"
#include "tests/support/paths.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using testing::HasSubstr;

struct CodeViewTest : testing::Test {
    CodeViewTest() {
        view.resize(1200, 320);
        view.show();
        context.setTrace(openFiles({sourcePath("tests/model/report/one_layer.json")}));
        settle();
    }

    gui::TraceContext context;
    gui::CodeView view{&context};
};

TEST_F(CodeViewTest, ALineLeadsToItsModuleAndItsKernelsOnTheTimeline) {
    auto* lines = named<QTreeWidget>(&view, "Lines");
    EXPECT_EQ(columnText(lines, "Line").front(), "model.py:12  forward");
    EXPECT_THAT(visibleText(&view), HasSubstr("model.py is not on this machine"));
    clickCell(lines, 1);
    clickCell(lines, 0);
    EXPECT_THAT(visibleText(&view), HasSubstr("in 2 launches"));
    clickTab(&view, "Modules");
    EXPECT_EQ(named<QTreeWidget>(&view)->currentItem()->text(0), "Linear_0");
    click(&view, "Show on Timeline");
    settle();
    ASSERT_TRUE(context.selectedEvent());
    EXPECT_EQ(context.selectedEvent()->event.durationNs(), 200'000);
}

TEST_F(CodeViewTest, FlamesAreAsWideAsTheirGpuTime) {
    for (const auto& [tab, share] : {std::pair("Flame graph", 320.0 / 325), std::pair("Bottom-up", 300.0 / 325)}) {
        clickTab(&view, tab);
        const auto* flames = named<gui::FlameGraph>(&view);
        EXPECT_NEAR(flames->boxes().at(1).rect.width(), share * flames->width(), 0.01) << tab;
    }
}

TEST_F(CodeViewTest, FollowsTheSelectedSpanAndSaysWhyItIsEmpty) {
    context.selectSpan(TimeSpan{390'000, 430'000});
    settle();
    EXPECT_EQ(columnText(named<QTreeWidget>(&view, "Lines"), "Line").front(), "train.py:5  <module>");
    context.setTrace(TraceMaker().finish());
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("with_stack=True"));
}

/// Two kernels, between which the host spends 800 us at a line that launches nothing.
TracePtr waitingForData() {
    TraceMaker make;
    EventSink& sink = make.sink();
    make.kernel("gemm", 10'000, 100'000, make.call("cudaLaunchKernel", 0, 5000));
    const ContextId line = sink.context({.kind = FrameKind::Python, .name = "load", .file = "/train.py", .line = 7});
    const TrackId samples = sink.track({.kind = TrackKind::StackSamples, .process = ProcessId{1}, .tid = 1});
    const DescriptorId sample = sink.describe({.kind = EventKind::StackSample, .name = "load"});
    sink.addEvent(samples, {100'000, 500'000, sample, 0, line});
    sink.addEvent(samples, {500'000, 900'000, sample, 0, line});
    make.kernel("gemm", 910'000, 990'000, make.call("cudaLaunchKernel", 900'000, 905'000));
    return make.finish();
}

TEST_F(CodeViewTest, ALineThatOnlyKeepsTheGpuWaitingIsShownOnTheTimeline) {
    context.setTrace(waitingForData());
    settle();
    std::optional<TimeSpan> revealed;
    QObject::connect(&context, &gui::TraceContext::revealSpanRequested, [&](TimeSpan span) { revealed = span; });
    auto* lines = named<QTreeWidget>(&view, "Lines");
    clickCell(lines, static_cast<int>(columnText(lines, "Line").indexOf("train.py:7  load")));
    click(&view, "Show on Timeline");
    EXPECT_EQ(revealed, (TimeSpan{100'000, 900'000}));
}

TEST_F(CodeViewTest, ASpanOfOnlyIdleTimeHasLinesButNoFlames) {
    context.setTrace(waitingForData());
    context.selectSpan(TimeSpan{200'000, 600'000});
    settle();
    EXPECT_EQ(columnText(named<QTreeWidget>(&view, "Lines"), "GPU idle").front(), "400.0 us");
    for (const char* tab : {"Flame graph", "Bottom-up", "Modules"}) {
        clickTab(&view, tab);
        EXPECT_THAT(visibleText(&view), HasSubstr("The GPU was idle throughout")) << tab;
    }
    context.selectSpan(std::nullopt);
    clickTab(&view, "Flame graph");
    EXPECT_GT(named<gui::FlameGraph>(&view)->boxes().size(), 1);
}

TEST_F(CodeViewTest, EachListHasTotals) {
    const auto totals = [this] { return named(&view, "Totals")->accessibleDescription().toStdString(); };
    EXPECT_THAT(totals(), testing::StartsWith("GPU time 325.0 us, GPU idle "));
    EXPECT_THAT(named(&view, "Totals of the file")->accessibleDescription().toStdString(),
                testing::StartsWith("GPU time 300.0 us, GPU idle "));  // The rest is in train.py.
    clickTab(&view, "Modules");
    EXPECT_THAT(totals(), testing::StartsWith("Share 100.0%, With children 325.0 us, Forward "));
    clickTab(&view, "Layers");
    EXPECT_THAT(totals(), testing::AllOf(HasSubstr("GPU time 325.0 us"), testing::Not(HasSubstr("In itself"))));
}

TEST_F(CodeViewTest, WhatWasChosenStaysSoInAnotherSpan) {
    auto* lines = named<QTreeWidget>(&view, "Lines");
    clickCell(lines, 0);
    context.selectSpan(context.trace()->span());
    settle();
    EXPECT_THAT(visibleText(&view), HasSubstr("in 2 launches"));
}

}  // namespace
}  // namespace kt::test
