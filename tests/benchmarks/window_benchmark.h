#pragma once

// What the benchmarks of the real window share.
// Where KERNELTRAIL_BENCHMARK_TRACES names a folder, the generated files are kept there for the next run.

#include <QApplication>
#include <QEventLoop>
#include <QTimer>
#include <algorithm>
#include <ctime>
#include <filesystem>
#include <functional>
#include <string>

#include <benchmark/benchmark.h>

#include "gui/common/job.h"
#include "gui/common/theme.h"
#include "model/base/slab_memory.h"
#include "tests/support/paths.h"
#include "tests/support/trace_generator.h"

namespace kt::gui {

inline double nowMs(clockid_t clock = CLOCK_MONOTONIC) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

inline std::string generatedFile(const test::ScratchFolder& scratch, const test::GeneratorOptions& options) {
    const std::string folder =
        qEnvironmentVariable("KERNELTRAIL_BENCHMARK_TRACES", scratch.path().c_str()).toStdString();
    std::string path = folder + "/generated-" + std::to_string(options.events) +
                       (options.modules > 0 ? "-modules" : "") + (options.cpuStacks > 0 ? "-sampled" : "") + ".ktrace";
    if (!std::filesystem::exists(path)) {
        test::generateKtrace(path + ".part", options);
        std::filesystem::rename(path + ".part", path);
    }
    return path;
}

/// Does something, and runs the event loop until all jobs have delivered and the window is painted. Gives the longest
/// time for which a timer of the window had to wait, in milliseconds.
inline double perform(const std::function<void()>& action, const std::function<bool()>& busy = Job::anyRunning) {
    QEventLoop loop;
    double longestMs = 0;
    double beatMs = nowMs();
    int quietBeats = 0;
    QTimer heart;
    heart.setTimerType(Qt::PreciseTimer);
    QObject::connect(&heart, &QTimer::timeout, [&] {
        longestMs = std::max(longestMs, nowMs() - beatMs);
        beatMs = nowMs();
        quietBeats = busy() ? 0 : quietBeats + 1;
        if (quietBeats == 2) loop.quit();
    });
    heart.start(4);
    QMetaObject::invokeMethod(&loop, action, Qt::QueuedConnection);
    loop.exec();
    return longestMs;
}

/// The whole of `main`.
inline void runWindowBenchmarks(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    // The user's layout and recent files are neither read nor changed.
    const test::ScratchFolder home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME"}) qputenv(variable, home.path().c_str());
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("KernelTrail");
    returnFreedMemoryPromptly();
    applyTheme(Theme::Light);
    benchmark::RunSpecifiedBenchmarks();
}

}  // namespace kt::gui
