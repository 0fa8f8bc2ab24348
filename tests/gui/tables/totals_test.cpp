#include <QLineEdit>
#include <QTest>

#include <gmock/gmock.h>

#include "gui/tables/report_view.h"
#include "gui/tables/table_output.h"
#include "gui/tables/totals_row.h"
#include "model/report/trace_info.h"
#include "tests/gui/driver.h"
#include "tests/gui/workbench.h"
#include "tests/support/event_list.h"
#include "tests/support/trace_generator.h"
#include "tests/support/trace_maker.h"

namespace kt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct TotalsTest : testing::Test {
    void show(std::string_view report, gui::RowMeaning meaning = gui::RowMeaning::Sums) {
        if (!context.trace()) context.setTrace(make.finish());
        view = std::make_unique<gui::ReportView>(&context, std::vector{report}, meaning);
        view->resize(1200, 300);
        view->show();
        settle();
    }
    QString totals() const { return view->grid()->totals()->accessibleDescription(); }

    TraceMaker make;
    gui::TraceContext context;
    std::unique_ptr<gui::ReportView> view;
};

TEST_F(TotalsTest, FollowTheFilterTheSelectedRowsAndTheSpan) {
    make.kernel("gemm_a", 0, 500);
    make.kernel("gemm_b", 1000, 1200);
    make.kernel("relu", 2000, 2060);
    make.kernel("relu", 3000, 3040);
    show("kernels");
    EXPECT_EQ(totals(), "Count 4, Total 800 ns, Share 100.0%");

    clickCell(view->grid(), 1);
    QTest::keyClick(view->grid(), Qt::Key_Down, Qt::ShiftModifier);
    settle();
    EXPECT_EQ(view->grid()->totals()->text(0), "Total of 2 selected");
    EXPECT_EQ(totals(), "Count 3, Total 300 ns, Share 37.5%");

    typeInto(named<QLineEdit>(view.get()), "gemm");
    EXPECT_EQ(totals(), "Count 2, Total 700 ns, Share 87.5%");
    typeInto(named<QLineEdit>(view.get()), "e");
    context.selectSpan(TimeSpan{900, 2500});
    settle();
    EXPECT_EQ(totals(), "Count 2, Total 260 ns, Share 100.0%");
}

TEST_F(TotalsTest, NestedRangesHaveNoTotalTime) {
    make.range("step", 0, 100);
    make.range("forward", 10, 50);
    show("ranges");
    EXPECT_EQ(totals(), "Count 2");
}

TEST_F(TotalsTest, SizesThatArePartlyUnknownSaySo) {
    make.copy(CopyDirection::HostToDevice, 4096, 0, 500);
    make.event({.kind = EventKind::Copy,
                .name = "Memcpy HtoD",
                .detail = MemoryDetail{CopyDirection::HostToDevice, MemoryKind::Pinned, MemoryKind::Device}},
               1000, 1100);
    make.copy(CopyDirection::DeviceToHost, 1024, 2000, 2100);
    make.kernel("gemm", 3000, 3100);
    show("copies");
    EXPECT_THAT(columnText(view->grid(), "Size"), ElementsAre("≥ 4 KiB", "1 KiB"));
    EXPECT_THAT(totals().toStdString(), HasSubstr("Size ≥ 5 KiB, Size unknown 1"));
    Progress progress;
    EXPECT_THAT(traceInfo(*context.trace(), TimeSpan::all(), OutputFormat::Table, progress).value(),
                HasSubstr("at least 5 KiB"));

    show("gpu-trace", gui::RowMeaning::Events);
    EXPECT_EQ(totals(), "Duration 800 ns, Size ≥ 5 KiB");
    // A kernel has no size to miss.
    context.selectSpan(TimeSpan{1900, 4000});
    settle();
    EXPECT_EQ(totals(), "Duration 200 ns, Size 1 KiB");
}

using StatusBar = Workbench;

TEST_F(StatusBar, CountsWhatTheSelectedSpanHolds) {
    writeKtrace(folder.file("a.ktrace"), [](EventSink& sink) {
        sink.add(kt::Run{});
        const TrackId stream = sink.track({.device = DeviceId{0}, .stream = 7});
        const DescriptorId gemm = sink.describe({.name = "gemm", .detail = KernelDetail{}});
        for (std::int64_t startNs = 0; startNs < 1000; startNs += 100)
            sink.addEvent(stream, {startNs, startNs + 25, gemm});
        sink.add(Ending{});
    });
    open(folder.file("a.ktrace"));
    EXPECT_THAT(visibleText(&window), HasSubstr("10 kernels"));
    context().selectSpan(TimeSpan{200, 500});
    settle();
    EXPECT_THAT(visibleText(&window), HasSubstr("300 ns selected   ·   GPU busy 25.0%   ·   3 kernels"));
    context().selectSpan(std::nullopt);
    EXPECT_THAT(visibleText(&window), HasSubstr("10 kernels"));
}

TEST_F(TotalsTest, AllEventsSumOnlyWhatAddsUp) {
    make.range("step", 0, 5000);
    make.range("inner step", 0, 4000);
    make.kernel("gemm", 100, 600, make.call("cudaLaunchKernel", 10, 30));
    make.copy(CopyDirection::HostToDevice, 4096, 700, 800, make.call("cudaMemcpyAsync", 40, 90, {}, {.bytes = 4096}));
    make.allocate(0x1000, 1024, 900);
    make.allocate(0x2000, 2048, 950);
    show("events", gui::RowMeaning::Events);
    const auto titleFor = [this](const QString& filter) {
        typeInto(named<QLineEdit>(view.get()), filter);
        return view->grid()->totals()->text(view->grid()->tableModel().mainColumn());
    };
    EXPECT_EQ(totals(), "Duration 600 ns, Size 4 KiB");
    EXPECT_EQ(titleFor("m"), "Total of GPU work");
    EXPECT_EQ(titleFor("cuda"), "Total of API calls");
    EXPECT_EQ(totals(), "Duration 70 ns");
    EXPECT_EQ(titleFor("Allocation"), "Total of allocations");
    EXPECT_EQ(totals(), "Size 3 KiB");
    EXPECT_THAT(titleFor("step").toStdString(), HasSubstr("No total"));
    EXPECT_EQ(totals(), "");
}

TEST_F(TotalsTest, AllocationsAreNamedByTheirCodeButExportedAsTheyWere) {
    context.setTrace(openFiles({sourcePath("tests/data/models/oom.ktrace")}));
    show("events", gui::RowMeaning::Events);
    typeInto(named<QLineEdit>(view.get()), "at models.py:106");
    const QStringList names = columnText(view->grid(), "Name");
    for (const char* start : {"Allocation at models.py:106", "Tensor at models.py:106, by aten::"})
        EXPECT_FALSE(names.filter(start).isEmpty()) << start;
    EXPECT_EQ(names.filter("at models.py:106"), names);

    const ScratchFolder folder;
    Progress progress;
    ASSERT_TRUE(gui::saveRows(view->rows(), folder.file("events.csv").c_str(), progress));
    EXPECT_THAT(readFile(folder.file("events.csv")),
                testing::AllOf(HasSubstr(",Allocation,Allocation,"), testing::Not(HasSubstr("models.py"))));
}

}  // namespace
}  // namespace kt::test
