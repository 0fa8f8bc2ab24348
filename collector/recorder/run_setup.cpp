#include "collector/recorder/run_setup.h"

#include <chrono>
#include <fstream>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/recorder/cupti_search.h"
#include "collector/wire/rank.h"
#include "model/base/child_process.h"
#include "model/base/version.h"

namespace kt::recorder {
namespace {

/// Python's kerneltrail.prepare() runs a placeholder, and names itself as the process that is really recorded.
std::vector<std::string> commandOf(const Target& target) {
    std::vector<std::string> words;
    if (environmentValue("KERNELTRAIL_RECORDS_PARENT").empty()) {
        words = target.arguments;
        words.insert(words.begin(), target.program);
    } else {
        std::ifstream parent(fmt::format("/proc/{}/cmdline", getppid()));
        for (std::string word; std::getline(parent, word, '\0');) words.push_back(word);
    }
    return words;
}

}  // namespace

Result<std::unique_ptr<wire::Settings>> collectorSettings(const Target& target, const Settings& settings) {
    using wire::ApiLevel;
    auto made = std::make_unique<wire::Settings>();
    made->api = settings.api == "all" ? ApiLevel::All : settings.api == "work" ? ApiLevel::Work : ApiLevel::None;
    made->wholeGraphs = settings.graphs == "whole";
    made->context = settings.context && made->api != ApiLevel::None;
    made->kernels = true;
    made->copies = settings.copies;
    made->transferSize = settings.transferSize;
    made->nvtx = settings.nvtx;
    made->allocations = settings.allocations;
    made->unifiedMemory = settings.unifiedMemory;
    made->power = settings.power;
    made->hangTimeoutNs = settings.hangTimeoutNs;
    made->syncLaunches = settings.syncLaunches;
    // Many programs call cudaProfilerStop out of habit; it must not cut short a recording that did not ask for it.
    made->obeyProfilerApi = settings.startPaused;
    if (!made->captureRange.assign(settings.captureRange))
        return fail("the name after --capture-range is longer than 1,024 bytes.");

    if (!settings.cupti.empty()) {
        const Result<std::string> chosen = resolveCupti(settings.cupti);
        if (!chosen) return fail(chosen.error());
        made->cupti.assign(*chosen);
    } else {
        made->cuptiFallbacks.assign(fmt::to_string(fmt::join(findCuptiLibraries(target), "\n")));
    }
    return made;
}

Run describeRun(const Target& target, const Settings& settings) {
    const std::int64_t startNs = wire::nowNs();
    const std::chrono::nanoseconds wallClock = std::chrono::system_clock::now().time_since_epoch();
    Run run{.format = "KernelTrail recording",
            .host = os::hostName(),
            .rank = wire::rankFromEnvironment(),
            .commandLine = commandOf(target),
            .versions = {{"KernelTrail", std::string(version())}},
            .startNs = startNs,
            .wallClockOffsetNs = wallClock.count() - startNs};
    std::ifstream("/proc/sys/kernel/random/uuid") >> run.uuid;
    run.collected.add(Feature::Kernels)
        .add(Feature::Copies, settings.copies)
        .add(Feature::Memsets, settings.copies)
        .add(Feature::TransferSizes, settings.copies && settings.transferSize)
        .add(Feature::ApiCalls, settings.api != "none")
        .add(Feature::Ranges, settings.nvtx)
        .add(Feature::Allocations, settings.allocations)
        .add(Feature::UnifiedMemory, settings.unifiedMemory);
    return run;
}

std::string processName(std::uint32_t pid) {
    std::string name;
    std::getline(std::ifstream(fmt::format("/proc/{}/comm", pid)), name);
    return name;
}

void raiseDescriptorLimit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace kt::recorder
