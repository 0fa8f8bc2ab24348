// Opens a generated .ktrace in the real window at 1920x1080, and works with it. Run one size a process, so that the
// memory figures are its own: timeline_benchmark --benchmark_filter='timeline/10/'
// A billion events are paged in from their file. So are those of 'pagedTimeline/10/', which is quicker to try.
// 'annotatedTimeline/100/' has stacks and steps, and tries every colouring and a finding.

#include <QApplication>
#include <QHeaderView>
#include <QLineEdit>
#include <QThreadPool>
#include <QWheelEvent>
#include <algorithm>
#include <ctime>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include "gui/shell/main_window.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/workspace.h"
#include "gui/tables/table_view.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/timeline/timeline_view.h"
#include "model/analysis/analysis.h"
#include "model/base/slab_memory.h"
#include "model/store/paged_reader.h"
#include "tests/benchmarks/window_benchmark.h"
#include "tests/support/paths.h"
#include "tests/support/trace_generator.h"

namespace kt::gui {
namespace {

double statusBytes(const std::string& field) {
    std::ifstream status("/proc/self/status");
    double kibibytes = 0;
    for (std::string word; status >> word;) {
        if (word == field) status >> kibibytes;
    }
    return kibibytes * 1024;
}

void measure(benchmark::State& state, const std::string& name, const std::function<void()>& action) {
    const double startMs = nowMs();
    state.counters[name + "_stall_ms"] = perform(action);
    state.counters[name + "_s"] = (nowMs() - startMs) / 1e3;
}

/// Dives to the closest zoom and back at several places, panning on the way. Each frame is one turn of the wheel, with
/// all that follows from it until the window is painted.
void measureFrames(benchmark::State& state, TimelineCanvas& canvas, Timeline& timeline, const std::string& name) {
    std::vector<double> framesMs;
    std::vector<double> cpuMs;  // Of all threads. It leaves out the time that other programs take.
    std::mt19937 random(1);
    const auto turn = [&](QPoint point, QPoint angle, Qt::KeyboardModifiers modifiers) {
        const TimeSpan before = timeline.view();
        const double startMs = nowMs();
        const double cpuStartMs = nowMs(CLOCK_PROCESS_CPUTIME_ID);
        QWheelEvent event(point, point, {}, angle, {}, modifiers, Qt::NoScrollPhase, false);
        QApplication::sendEvent(&canvas, &event);
        QApplication::processEvents();
        if (timeline.view() == before) return false;
        framesMs.push_back(nowMs() - startMs);
        cpuMs.push_back(nowMs(CLOCK_PROCESS_CPUTIME_ID) - cpuStartMs);
        return true;
    };
    for (int dive = 0; dive < 4; ++dive) {
        const QPoint point(400 + static_cast<int>(random() % 1400), 100 + static_cast<int>(random() % 700));
        while (timeline.view().durationNs() > 10'000 && turn(point, {0, 120}, Qt::ControlModifier)) {
            turn(point, {dive % 2 == 0 ? 240 : -240, 0}, {});
        }
        while (turn(point, {0, -120}, Qt::ControlModifier)) turn(point, {dive % 2 == 0 ? 240 : -240, 0}, {});
    }
    // Once the view rests, it is painted again in full detail.
    QTimer rest;
    rest.setSingleShot(true);
    rest.start(500);
    state.counters[name + "_resting_ms"] = perform([] {}, [&] { return rest.isActive(); });
    std::ranges::sort(framesMs);
    state.counters[name + "_p50_ms"] = framesMs[framesMs.size() / 2];
    state.counters[name + "_p99_ms"] = framesMs[framesMs.size() * 99 / 100];
    std::ranges::sort(cpuMs);
    state.counters[name + "_p99_cpu_ms"] = cpuMs[cpuMs.size() * 99 / 100];
}

/// Jumps to seconds that have not been looked at, until all their rows are drawn.
void measureWindows(benchmark::State& state, TimelineCanvas& canvas, Timeline& timeline) {
    constexpr int windows = 10;
    const TimeSpan whole = timeline.trace()->span();
    double longestMs = 0;
    double stallMs = 0;
    for (int index = 0; index < windows; ++index) {
        const std::int64_t startNs = whole.startNs + (whole.durationNs() / windows * index);
        const double startMs = nowMs();
        stallMs = std::max(stallMs, perform([&] { timeline.navigator().jumpTo({startNs, startNs + 1'000'000'000}); }));
        canvas.repaint();
        longestMs = std::max(longestMs, nowMs() - startMs);
    }
    state.counters["window_s"] = longestMs / 1e3;
    state.counters["window_stall_ms"] = stallMs;
    perform([&] { timeline.navigator().jumpTo(timeline.navigator().home()); });
}

/// With the whole window for the timeline.
void measureTimeline(benchmark::State& state, Workspace& workspace) {
    auto& canvas = *workspace.timeline()->findChild<TimelineCanvas*>();
    auto& timeline = *workspace.timeline()->findChild<Timeline*>();
    perform([&] { workspace.pane()->hide(); });
    if (timeline.trace()->isPaged()) {
        // These take the same way as those below, and read their pages.
        measureFrames(state, canvas, timeline, "cold_frame");
    }
    measureFrames(state, canvas, timeline, "frame");
    measureWindows(state, canvas, timeline);
    measure(state, "search", [&] { timeline.data().setQuery({.text = "kernel"}); });  // Most events.
    measureFrames(state, canvas, timeline, "search_frame");
    measure(state, "unfold_all", [&] { timeline.changeLayout([](RowLayout& layout) { layout.setAllFolded(false); }); });
    perform([&] { workspace.pane()->show(); });
}

/// The search's hits and the rows of all kernels are still in memory.
void measureEventsTable(benchmark::State& state, Workspace& workspace) {
    TraceContext& context = *workspace.document()->context();
    TimeSpan whole = context.trace()->span();
    if (context.trace()->isPaged()) {
        const double share =
            0.8 * static_cast<double>(context.mostEventsAtOnce()) / static_cast<double>(context.trace()->eventCount());
        whole = zoomed(whole, share, 0.5);
        perform([&] { context.selectSpan(whole); });
    }
    measure(state, "list", [&] { workspace.pane()->showView("events"); });
    auto& table = dynamic_cast<TableView&>(*workspace.pane()->currentView());
    const auto sortBy = [&](std::string_view key) {
        const auto columns = table.rows().table->columns();
        const auto column = std::ranges::find(columns, key, &Column::key) - columns.begin();
        Q_EMIT table.grid()->horizontalHeader()->sectionClicked(static_cast<int>(column));
    };
    measure(state, "sort_name", [&] { sortBy("name"); });
    measure(state, "sort_duration", [&] { sortBy("duration_ns"); });
    QScrollBar& bar = *table.grid()->rowBar();
    double longestMs = 0;
    for (int step = 1; step <= 20; ++step)
        longestMs = std::max(longestMs, perform([&] { bar.setValue(bar.maximum() / 20 * step); }));
    state.counters["scroll_stall_ms"] = longestMs;
    measure(state, "filter_sorted", [&] { table.findChild<QLineEdit*>()->setText("gelu"); });
    perform([&] { sortBy("duration_ns"); });
    measure(state, "filter", [&] { sortBy("duration_ns"); });  // The third click ends the sorting.

    measure(state, "select_half", [&] { context.selectSpan(zoomed(whole, 0.5, 0.5)); });
}

void measureAll(benchmark::State& state, bool forcePaging) {
    const std::uint64_t events = state.range(0) * 1'000'000;
    const test::ScratchFolder folder;
    const std::string path = generatedFile(folder, {.events = events});
    const std::string smallPath = folder.file("small.ktrace");
    test::generateKtrace(smallPath, {.events = 1000, .kernelNames = 10});

    // A first small trace loads fonts and fills the window's buffers, which no event should be charged for.
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    perform([&] { window.open({smallPath}); });
    perform([] {}, [&] { return window.isCheckingMachine(); });
    malloc_trim(0);
    const double bytesBefore = statusBytes("VmRSS:");
    if (!forcePaging) perform([&] { window.closeTab(1); });
    std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
    const auto perEvent = [&](const char* field) {
        return (statusBytes(field) - bytesBefore) / static_cast<double>(events);
    };

    for ([[maybe_unused]] auto iteration : state) {
        const double cpuStartMs = nowMs(CLOCK_PROCESS_CPUTIME_ID);
        Job opening;
        measure(state, "open", [&] {
            if (!forcePaging) return window.open({path});
            opening.start([path](Progress& progress) { return openPagedKtrace(path, {}, progress); },
                          [&](const TracePtr& trace) { window.current()->document()->context()->setTrace(trace); });
        });
        state.counters["open_cpu_s"] = (nowMs(CLOCK_PROCESS_CPUTIME_ID) - cpuStartMs) / 1e3;
        state.counters["open_bytes"] = perEvent("VmRSS:");
        state.counters["open_peak_bytes"] = perEvent("VmHWM:");
    }
    const Trace* trace = window.current() ? window.current()->document()->context()->trace().get() : nullptr;
    if (!trace || trace->eventCount() != events) return state.SkipWithError("the trace did not open");
    measureTimeline(state, *window.current());
    measureEventsTable(state, *window.current());
    state.counters["peak_bytes"] = perEvent("VmHWM:");
    state.counters["peak_total_bytes"] = statusBytes("VmHWM:");
    measure(state, "close", [&] { window.closeTab(1); });
    QThreadPool::globalInstance()->waitForDone();
}

/// A real analysis of as many events as the window analyses at once. Its steps are then replaced by those of the whole
/// run, each with four phases, which is more than the row of steps ever has to draw.
AnalysisPtr analysisWithAllSteps(const TraceContext& context) {
    const TracePtr& trace = context.trace();
    const double share = static_cast<double>(context.mostEventsAtOnce()) / static_cast<double>(trace->eventCount());
    Progress progress;
    Analysis analysis = *analyze(trace, zoomed(trace->span(), std::min(share, 1.0), 0.5), progress).value();
    Steps steps{.kinds = {{"step"}}, .process = trace->processes().front().id};
    trace->forEachEvent(TrackKind::Ranges, TimeSpan::all(), [&](TrackId track, const Event& range) {
        if (trace->track(track).tid != trace->threads().front().tid || trace->descriptor(range).name != "step") return;
        steps.spans.push_back(range.span());
        for (const PhaseKind phase : {PhaseKind::Data, PhaseKind::Forward, PhaseKind::Backward, PhaseKind::Optimizer})
            steps.phaseSpans.push_back(
                {phase, panned(zoomed(range.span(), 0.24, 0), static_cast<double>(indexOf(phase)))});
    });
    steps.kindOf.resize(steps.spans.size());
    steps.kinds.front().medianNs = trace->span().durationNs() / std::ssize(steps.spans);
    analysis.steps = std::move(steps);
    return std::make_shared<const Analysis>(std::move(analysis));
}

/// With as many events as a finding can have.
Finding largestFinding(const Trace& trace) {
    constexpr std::size_t events = 20'000;
    const LanePart part = lanePartsIn(trace, TrackKind::Stream, TimeSpan::all()).front();
    Finding finding{.title = "Every tenth kernel"};
    for (std::size_t index = 0; index < events; ++index)
        finding.events.push_back({part.track, part.lane->at(10 * index)});
    return finding;
}

void annotatedTimeline(benchmark::State& state) {
    const test::ScratchFolder folder;
    const std::string path =
        generatedFile(folder, {.events = static_cast<std::uint64_t>(state.range(0)) * 1'000'000, .modules = 640});
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    perform([] {}, [&] { return window.isCheckingMachine(); });
    for ([[maybe_unused]] auto iteration : state) measure(state, "open", [&] { window.open({path}); });
    if (!window.current()) return state.SkipWithError("the trace did not open");
    TraceContext& context = *window.current()->document()->context();
    auto& canvas = *window.current()->timeline()->findChild<TimelineCanvas*>();
    auto& timeline = *window.current()->timeline()->findChild<Timeline*>();
    perform([&] { window.current()->pane()->hide(); });

    const AnalysisPtr analysis = analysisWithAllSteps(context);
    state.counters["steps"] = static_cast<double>(analysis->steps->spans.size());
    measure(state, "steps", [&] { context.setAnalysis(analysis); });
    for (const auto& [name, colorBy] : {std::pair("by_module", ColorBy::Module),
                                        {"by_phase", ColorBy::Phase},
                                        {"by_stream", ColorBy::Stream},
                                        {"by_kind", ColorBy::Kind},
                                        {"by_kernel", ColorBy::Name}}) {
        measure(state, name, [&, chosen = colorBy] { timeline.setColorBy(chosen); });
        measureFrames(state, canvas, timeline, name);
    }
    const auto finding = std::make_shared<const Finding>(largestFinding(*context.trace()));
    measure(state, "finding", [&] { context.showFinding(finding); });
    measureFrames(state, canvas, timeline, "finding");
    measure(state, "select_half", [&] { context.selectSpan(zoomed(context.trace()->span(), 0.5, 0.5)); });
    measure(state, "resize_row", [&] { timeline.changeLayout([](RowLayout& layout) { layout.setHeight(2, 200); }); });
    measure(state, "close", [&] { window.closeTab(1); });
    QThreadPool::globalInstance()->waitForDone();
}

void timeline(benchmark::State& state) {
    measureAll(state, false);
}

void pagedTimeline(benchmark::State& state) {
    measureAll(state, true);
}

// In millions of events.
BENCHMARK(pagedTimeline)->Arg(10)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK(annotatedTimeline)->Arg(10)->Arg(100)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK(timeline)->Arg(1)->Arg(10)->Arg(100)->Arg(1000)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace kt::gui

int main(int argc, char** argv) {
    kt::gui::runWindowBenchmarks(argc, argv);
}
