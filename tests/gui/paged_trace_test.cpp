// The window on a trace whose events stay in their file.

#include <QPainter>
#include <algorithm>
#include <filesystem>

#include <gmock/gmock.h>

#include "gui/timeline/boxes.h"
#include "gui/timeline/overview_strip.h"
#include "gui/timeline/timeline.h"
#include "gui/timeline/timeline_view.h"
#include "model/pack/repaired_copy.h"
#include "model/store/paged_reader.h"
#include "model/trace/lane_merge.h"
#include "tests/gui/workbench.h"
#include "tests/support/event_list.h"
#include "tests/support/trace_generator.h"

namespace kt::test {
namespace {

using gui::Row;
using testing::HasSubstr;

class PagedTrace : public Workbench {
protected:
    static constexpr std::size_t mostEvents = 20'000;

    /// Opens the file in memory first, which gives the right answers.
    void openBothWays() {
        generateKtrace(path, {.events = 100'000, .devices = 1, .streamsPerDevice = 3, .kernelNames = 12});
        open(path);
        whole = context().trace();
        wholeRows = timeline().layout().rows();
        context().setMostEventsAtOnce(mostEvents);
        showPaged();
    }
    void showPaged() {
        Progress progress;
        const TracePtr paged = openPagedKtrace(path, {}, progress);
        ASSERT_TRUE(paged);
        context().setTrace(paged);
        settle();
        lookAt(timeline().navigator().home());  // It opens on one step.
    }

    gui::Timeline& timeline() const { return *window.current()->timeline()->findChild<gui::Timeline*>(); }
    const Row& rowCalled(const std::string& title) const {
        const auto found = std::ranges::find(timeline().layout().rows(), title, &Row::title);
        if (found == timeline().layout().rows().end()) throw std::runtime_error("no row is called " + title);
        return *found;
    }
    TimeSpan shortSpan() const { return gui::zoomed(whole->span(), 0.01, 0.5); }
    void lookAt(TimeSpan span) const {
        timeline().navigator().jumpTo(span);
        settle();
    }

    /// A paged trace numbers its arguments differently.
    static std::vector<std::pair<std::int64_t, std::int64_t>> timesIn(const Row& row, TimeSpan span) {
        std::vector<std::pair<std::int64_t, std::int64_t>> times;
        for (const gui::Strip& strip : row.strips)
            for (std::size_t at = 0; at < strip.size(); ++at)
                if (const Event event = strip.drawnAt(at); gui::covers(span, event.span()))
                    times.emplace_back(event.startNs, event.endNs);
        std::ranges::sort(times);
        return times;
    }

    static constexpr const char* gpuTitle = "GPU 0 (Generated GPU)";
    std::string path = folder.file("large.ktrace");
    TracePtr whole;
    std::vector<Row> wholeRows;
};

TEST_F(PagedTrace, DerivedRowsFollowTheViewAndAgreeWithMemory) {
    openBothWays();
    EXPECT_THAT(timeline().data().whyNoWindow().toStdString(), HasSubstr("Zoom in to 4,000 events"));
    for (const char* title : {"Host to device", "NVTX on GPU"}) {
        EXPECT_FALSE(rowCalled(title).knows(timeline().view()));
        EXPECT_EQ(rowCalled(title).strips.front().size(), 0U);
    }

    lookAt(shortSpan());
    std::size_t compared = 0;
    for (const Row& expected : wholeRows) {
        if (expected.track || expected.strips.empty()) continue;
        const Row& row = rowCalled(expected.title);
        EXPECT_TRUE(row.knows(shortSpan())) << row.title;
        EXPECT_EQ(timesIn(row, shortSpan()), timesIn(expected, shortSpan())) << row.title;
        if (row.kind == gui::RowKind::Events) {
            EXPECT_EQ(row.detail, expected.detail) << row.title;
        }
        compared += timesIn(row, shortSpan()).size();
    }
    EXPECT_GT(compared, 500U);
    EXPECT_LE(rowCalled(gpuTitle).strips.front().size(), mostEvents);

    lookAt(whole->span());
    EXPECT_EQ(rowCalled(gpuTitle).strips.front().size(), 0U);
}

TEST_F(PagedTrace, UtilisationFromTheIndexIsAnUpperBound) {
    openBothWays();
    Progress progress;
    const std::int64_t exactNs = gui::buildSummaryRows(whole, progress).devices.at(DeviceId{0}).busyNs;
    const std::int64_t boundNs = timeline().data().summaries().devices.at(DeviceId{0}).busyNs;
    EXPECT_GE(boundNs, exactNs);
    EXPECT_LT(boundNs, exactNs * 3 / 2);
    EXPECT_THAT(rowCalled(gpuTitle).detail, testing::StartsWith("≤ "));
}

TEST_F(PagedTrace, EstimatedBucketsAreNeverDrawnAsOneEvent) {
    constexpr std::int64_t denseNs = 10'000'000;
    writeKtrace(path, [](EventSink& sink) {
        const TrackId track = sink.track({.device = DeviceId{0}, .stream = 1});
        const DescriptorId kernel = sink.describe({.name = "k"});
        for (std::int64_t timeNs = 0; timeNs < denseNs; timeNs += 100)
            sink.addEvent(track, {timeNs, timeNs + 50, kernel});
        sink.addEvent(track, {denseNs, denseNs + 1'000'000, kernel});
    });
    Progress progress;
    const TracePtr trace = openPagedKtrace(path, {}, progress);
    std::filesystem::resize_file(path, 0);  // So that any read fails.

    const gui::Viewport viewport(trace->span(), 110);
    std::vector<gui::Bucket> buckets;
    std::vector<gui::Box> boxes;
    gui::Strip(*trace, TrackId{0}, 0).aggregate(viewport, buckets);
    layOutBoxes(viewport, buckets, boxes);
    EXPECT_EQ(trace->readError(), std::nullopt);
    ASSERT_EQ(std::ranges::count(boxes, true, &gui::Box::whole), 1);
    EXPECT_EQ(std::ranges::find(boxes, true, &gui::Box::whole)->position, trace->eventCount() - 1);
    EXPECT_NEAR(boxes[20].busyShare, 0.5, 0.02);
}

TEST_F(PagedTrace, SearchCountsTheWholeRunAndStepsAsInMemory) {
    openBothWays();
    Progress progress;
    const gui::HitsPtr expected = gui::search(whole, {"layer 3"}, progress).value();
    timeline().data().setQuery({"layer 3"});
    settle();
    ASSERT_GT(expected->count, 10U);
    EXPECT_EQ(timeline().data().searchHits()->count, expected->count);
    EXPECT_TRUE(timeline().data().searchHits()->byLane.empty());

    lookAt(shortSpan());
    EXPECT_FALSE(timeline().data().searchHits()->byLane.empty());
    const auto step = [&](int direction) {
        timeline().stepHit(direction);
        settle();
        return context().selectedEvent().value().event.span();
    };
    lookAt(timeline().navigator().bounds());
    EventRef hit = expected->from(whole->span().startNs, 1).value();
    EXPECT_EQ(step(1), hit.event.span());
    for (const int direction : {1, -1, -1, -1, 1, 1}) {  // Round both ends.
        hit = expected->beside(hit, direction).value();
        EXPECT_EQ(step(direction), hit.event.span());
    }
}

TEST_F(PagedTrace, ViewsThatNeedEventsAskForASpan) {
    openBothWays();
    const std::string advice = "select a span of up to 20,000 events";
    for (const char* tab : {"Kernels", "API Calls", "Ranges", "Kernel Detail"}) {
        clickTab(&window, tab);
        EXPECT_THAT(visibleText(&window), testing::Not(HasSubstr(advice))) << tab;
    }
    EXPECT_THAT(visibleText(&window), HasSubstr("longest launch"));
    for (const char* tab : {"Events", "Charts", "Analysis"}) {
        context().selectSpan(std::nullopt);
        clickTab(&window, tab);
        EXPECT_THAT(visibleText(&window), HasSubstr(advice)) << tab;
        context().selectSpan(gui::zoomed(whole->span(), 0.5, 0.5));
        settle();
        EXPECT_THAT(visibleText(&window), HasSubstr(advice)) << tab;
        context().selectSpan(shortSpan());
        settle();
        EXPECT_THAT(visibleText(&window), testing::Not(HasSubstr(advice))) << tab;
    }
    clickTab(&window, "Events");
    EXPECT_FALSE(column("Name").isEmpty());
}

TEST_F(PagedTrace, SaysWhenItsFileCanNoLongerBeRead) {
    openBothWays();
    Progress progress;
    const TracePtr unread = openPagedKtrace(path, {}, progress);
    std::filesystem::resize_file(path, 100);
    context().setTrace(unread);
    context().selectSpan(shortSpan());
    lookAt(shortSpan());
    EXPECT_TRUE(waitForText("Some events could not be read"));
}

TEST_F(PagedTrace, ADamagedFileIsRepairedFromTheMenu) {
    openBothWays();
    std::string bytes = readFile(path);
    bytes.replace(bytes.size() / 2, 8, "damaged!");
    folder.write("large.ktrace", bytes);
    showPaged();
    for (const LanePart& part : lanePartsIn(*context().trace(), std::nullopt, TimeSpan::all()))
        part.lane->forEach(TimeSpan::all(), [](const Event&) {});
    ASSERT_TRUE(waitForText("use File > Save a Repaired Copy."));

    chooseMenu(&window, {"File", "Save a Repaired Copy…"});
    answerFileDialog(&window, folder.file("repaired.ktrace"));
    EXPECT_EQ(document().title(), "repaired.ktrace");
    const TracePtr sound = openFiles({path});
    EXPECT_GT(sound->eventCount(), 0U);
    EXPECT_EQ(context().trace()->eventCount(), sound->eventCount());
    EXPECT_FALSE(context().trace()->complete());
    EXPECT_EQ(readFile(path), bytes);
    Progress progress;
    EXPECT_TRUE(openPagedKtrace(folder.file("repaired.ktrace"), {}, progress));
}

TEST_F(PagedTrace, ARepairedCopyOfACutFileHasAnIndexAndStaysIncomplete) {
    generateKtrace(path, {.events = 100'000});
    std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
    Progress progress;
    ASSERT_FALSE(openPagedKtrace(path, {}, progress));
    EXPECT_FALSE(writeRepairedCopy(path, path, progress));
    ASSERT_TRUE(writeRepairedCopy(path, folder.file("whole.ktrace"), progress));
    const TracePtr copy = openPagedKtrace(folder.file("whole.ktrace"), {}, progress);
    ASSERT_TRUE(copy);
    EXPECT_EQ(copy->eventCount(), openFiles({path})->eventCount());
    EXPECT_FALSE(copy->complete());
}

TEST_F(PagedTrace, TheOverviewIsDrawnOnceAJobHasReadIt) {
    openBothWays();
    auto* overview = named<gui::OverviewStrip>(&window);
    const QImage shown = overview->grab().toImage();
    QImage expected = shown;
    QPainter painter(&expected);
    overview->paintPicture(painter);
    const QRect plot = QRect(QPoint(qRound(overview->xOf(whole->span().startNs)), 0), shown.rect().bottomRight());
    EXPECT_TRUE(shown.copy(plot) == expected.copy(plot));
}

}  // namespace
}  // namespace kt::test
