// Goes through every view of the real window at 1920x1080, for the whole run and for a selected span, and then through
// a comparison of the run with itself. Prints a line for each.
//     workbench_benchmark --benchmark_filter='generated/100/'    a paged trace of 100 million events
//     workbench_benchmark --benchmark_filter='tensors/10/'       one of 10 million allocations and releases
//     KERNELTRAIL_BENCHMARK_FILE=run.ktrace workbench_benchmark --benchmark_filter=file

#include <QScrollBar>
#include <QStackedWidget>
#include <QTabBar>
#include <QThreadPool>
#include <random>
#include <vector>

#include <fmt/format.h>

#include "gui/compare/compare_view.h"
#include "gui/shell/main_window.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/views.h"
#include "gui/shell/workspace.h"
#include "gui/timeline/viewport.h"
#include "model/load/open.h"
#include "model/schema/tensor_events.h"
#include "model/store/paged_reader.h"
#include "tests/benchmarks/window_benchmark.h"

namespace kt::gui {
namespace {

/// Times in which the window could not answer, in milliseconds. Those of the thread's own CPU leave out what other
/// programs took from it.
struct ViewFigures {
    std::vector<double> framesMs;
    std::vector<double> framesCpuMs;
    double blockMs = 0;
    double blockCpuMs = 0;

    void act(const std::function<void()>& action) {
        double beatMs = nowMs(CLOCK_THREAD_CPUTIME_ID);
        const auto beat = [&] {
            const double formerMs = std::exchange(beatMs, nowMs(CLOCK_THREAD_CPUTIME_ID));
            blockCpuMs = std::max(blockCpuMs, beatMs - formerMs);
            return Job::anyRunning();
        };
        blockMs = std::max(blockMs, perform(action, beat));
    }
};

double percentile99(std::vector<double> values) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() * 99 / 100];
}

template <class Widget>
std::vector<Widget*> visibleIn(const QWidget& view) {
    std::vector<Widget*> found;
    for (Widget* widget : view.findChildren<Widget*>())
        if (widget->isVisible()) found.push_back(widget);
    return found;
}

/// Each frame scrolls all that can be scrolled, mostly by a few rows and now and then far, and paints the whole view.
void measureFrames(QWidget& view, ViewFigures& figures) {
    constexpr int frames = 200;
    constexpr int framesPerJump = 10;
    std::mt19937 random(1);
    for (int frame = 0; frame < frames; ++frame) {
        const std::vector<QScrollBar*> bars = visibleIn<QScrollBar>(view);
        const std::vector<QWidget*> parts = visibleIn<QWidget>(view);
        const double startMs = nowMs();
        const double cpuStartMs = nowMs(CLOCK_THREAD_CPUTIME_ID);
        for (QScrollBar* bar : bars)
            bar->setValue(frame % framesPerJump == 0 ? static_cast<int>(random() % (bar->maximum() + 1U))
                                                     : bar->value() + (3 * bar->singleStep()));
        // A parent's update would leave out its opaque children.
        for (QWidget* part : parts) part->update();
        view.update();
        QApplication::processEvents();
        figures.framesMs.push_back(nowMs() - startMs);
        figures.framesCpuMs.push_back(nowMs(CLOCK_THREAD_CPUTIME_ID) - cpuStartMs);
    }
}

class Tour {
public:
    explicit Tour(benchmark::State& state) : m_state(state) {
        fmt::print("{:<22}{:>10}{:>14}{:>10}{:>12}{:>12}\n", "View", "Ready s", "p99 frame ms", "(CPU)", "Block ms",
                   "(CPU)");
    }

    /// `show` turns to the view, and gives it. All of its own tabs count.
    void visit(const std::string& name, const std::function<QWidget*()>& show) {
        ViewFigures figures;
        QWidget* view = nullptr;
        const double startMs = nowMs();
        figures.act([&] { view = show(); });
        const double readyMs = nowMs() - startMs;
        if (view != nullptr) measureFrames(*view, figures);
        if (const auto bars = view != nullptr ? visibleIn<QTabBar>(*view) : std::vector<QTabBar*>(); !bars.empty()) {
            for (int tab = 1; tab < bars.front()->count(); ++tab) {
                figures.act([&] { bars.front()->setCurrentIndex(tab); });
                measureFrames(*view, figures);
            }
            figures.act([&] { bars.front()->setCurrentIndex(0); });
        }
        fmt::print("{:<22}{:>10.2f}{:>14.1f}{:>10.1f}{:>12.1f}{:>12.1f}\n", name, readyMs / 1e3,
                   percentile99(figures.framesMs), percentile99(figures.framesCpuMs), figures.blockMs,
                   figures.blockCpuMs);
        std::fflush(stdout);
        keepWorst("worst_p99_frame_ms", percentile99(figures.framesMs));
        keepWorst("worst_block_ms", figures.blockMs);
    }

    void visitViews(ViewPane& pane, const std::string& suffix) {
        for (const ViewSpec& spec : viewSpecs()) {
            if (!pane.offers(spec.key)) continue;
            visit(spec.key + suffix, [&] { return pane.showView(spec.key) ? pane.currentView() : nullptr; });
        }
    }

private:
    void keepWorst(const char* counter, double value) {
        m_state.counters[counter] = std::max<double>(m_state.counters[counter], value);
    }

    benchmark::State& m_state;
};

void tourWindow(benchmark::State& state, const test::ScratchFolder& folder, const TracePtr& trace) {
    // A first small trace loads fonts and fills the window's buffers, which no view should be charged for.
    const std::string smallPath = folder.file("small.ktrace");
    test::generateKtrace(smallPath, {.events = 1000, .kernelNames = 10});
    MainWindow window;
    window.resize(1920, 1080);
    window.show();
    perform([&] { window.open({smallPath}); });
    perform([] {}, [&] { return window.isCheckingMachine(); });
    ViewPane& pane = *window.current()->pane();
    TraceContext& context = *window.current()->document()->context();

    // Nearly the longest span that the views read without asking for a shorter one.
    const double share =
        0.8 * static_cast<double>(context.mostEventsAtOnce()) / static_cast<double>(trace->eventCount());
    const TimeSpan span = zoomed(trace->gpuSpan().value_or(trace->span()), std::min(share, 0.5), 0.5);
    for ([[maybe_unused]] auto iteration : state) {
        Tour tour(state);
        const auto change = [&](const std::string& name, const std::function<void()>& action) {
            tour.visit(name, [&]() -> QWidget* { return action(), nullptr; });
        };
        change("(open)", [&] { context.setTrace(trace); });
        tour.visitViews(pane, "");
        change("(select a span)", [&] { context.selectSpan(span); });
        tour.visitViews(pane, ", span");
        auto* page = new QStackedWidget;
        perform([&] { window.addPage(page, "Comparison", {}); });
        tour.visit("compare, span", [&] {
            page->addWidget(new CompareView({{trace, span}, "before"}, {{trace, span}, "after"}, page));
            return page;
        });
    }
    perform([&] { window.closeTab(2); });
    perform([&] { window.closeTab(1); });
    QThreadPool::globalInstance()->waitForDone();
}

void tourPagedFile(benchmark::State& state, const test::ScratchFolder& folder, const std::string& path) {
    Progress progress;
    const TracePtr trace = openPagedKtrace(path, {}, progress);
    if (!trace) return state.SkipWithError("the trace did not open");
    tourWindow(state, folder, trace);
}

void generated(benchmark::State& state) {
    const test::ScratchFolder folder;
    const auto events = static_cast<std::uint64_t>(state.range(0)) * 1'000'000;
    tourPagedFile(state, folder,
                  generatedFile(folder, {.events = events, .modules = 640, .sourceLines = 3000, .cpuStacks = 5000}));
}

/// Steps that allocate a tensor in each of 500 layers, and then release them all.
void addTensors(EventSink& sink, std::int64_t events) {
    constexpr std::uint32_t layers = 500;
    sink.add(Run{.format = "Generated"});
    sink.add(Device{.memoryBytes = std::uint64_t{16} << 30U});
    const TrackId track =
        sink.track({.kind = TrackKind::Memory, .device = DeviceId{0}, .domain = std::string(tensorDomain)});
    const DescriptorId allocation = sink.describe({EventKind::Allocation, tensorName, MemoryDetail{}});
    const DescriptorId release = sink.describe({EventKind::Release, tensorReleaseName, MemoryDetail{}});
    std::vector<ContextId> contexts;
    for (std::uint32_t layer = 0; layer < layers; ++layer) {
        const ContextId line =
            sink.context({.kind = FrameKind::Python, .name = "forward", .file = "/model.py", .line = 1 + (layer % 40)});
        contexts.push_back(sink.context({line, FrameKind::Module, fmt::format("layers.{}", layer)}));
    }
    std::uint64_t heldBytes = 0;
    for (std::int64_t index = 0; index < events; ++index) {
        const std::uint64_t layer = index % layers;
        const std::uint64_t bytes = (1 + (layer % 32)) << 20U;
        const bool allocates = index / layers % 2 == 0;
        heldBytes = allocates ? heldBytes + bytes : heldBytes - bytes;
        sink.addEvent(track, {index * 1000, index * 1000, allocates ? allocation : release, 0, contexts[layer]},
                      {.bytes = bytes,
                       .address = (layer + 1) << 30U,
                       .named = {{std::string(totalAllocatedName), heldBytes},
                                 {std::string(totalReservedName), std::uint64_t{9} << 30U}}});
    }
    sink.add(Ending{});
}

void tensors(benchmark::State& state) {
    const test::ScratchFolder folder;
    const std::string path = folder.file("tensors.ktrace");
    test::writeKtrace(path, [&](EventSink& sink) { addTensors(sink, state.range(0) * 1'000'000); });
    tourPagedFile(state, folder, path);
}

void file(benchmark::State& state) {
    const test::ScratchFolder folder;
    Progress progress;
    const std::vector paths{qEnvironmentVariable("KERNELTRAIL_BENCHMARK_FILE").toStdString()};
    const auto trace = openTrace(paths, {}, progress);
    if (!trace) return state.SkipWithError("set KERNELTRAIL_BENCHMARK_FILE to a trace");
    tourWindow(state, folder, *trace);
}

// In millions of events.
BENCHMARK(generated)->Arg(1)->Arg(10)->Arg(100)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK(tensors)->Arg(1)->Arg(10)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);
BENCHMARK(file)->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond);

}  // namespace
}  // namespace kt::gui

int main(int argc, char** argv) {
    kt::gui::runWindowBenchmarks(argc, argv);
}
