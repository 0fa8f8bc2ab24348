#include "collector/recorder/doctor.h"

#include <algorithm>
#include <array>

#include <dlfcn.h>
#include <fmt/format.h>

#include "collector/counters/metric_list.h"
#include "collector/recorder/cupti_search.h"
#include "collector/wire/cupti_version.h"
#include "model/base/child_process.h"

namespace kt::recorder {
namespace {

/// Calls a function of the driver, all of which return a status; -1 where it is missing. This needs no headers.
template <class... Arguments>
int call(void* library, const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
    return function ? function(arguments...) : -1;
}

Check checkCollector() {
    const auto collector = findCollector();
    if (collector) return {"Collector", true, *collector};
    return {"Collector", false, "this build has no collector",
            "run ./quickstart again with network access, or install a package"};
}

Check checkDriver(void* driver, int version) {
    if (!driver)
        return {"Driver", false, "no NVIDIA driver is installed",
                "install one (in a container, start it with --gpus all), or record on another machine with --host"};
    return {"Driver", true, "CUDA " + wire::cudaRelease(version)};
}

Check checkDevices(void* driver) {
    int count = 0;
    const int result = call(driver, "cuInit", 0U);
    if (result != 0 || call(driver, "cuDeviceGetCount", &count) != 0 || count == 0) {
        const char* name = "no device";
        if (result != 0) call(driver, "cuGetErrorName", result, &name);
        return {"GPU", false, fmt::format("the driver offers no GPU ({})", name ? name : "unknown error"),
                "check nvidia-smi and CUDA_VISIBLE_DEVICES, or ask the scheduler for a GPU"};
    }
    std::vector<std::string> names;
    for (int device = 0; device < count; ++device) {
        std::array<char, 256> name{};
        call(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
        names.emplace_back(name.data());
    }
    return {"GPU", true, fmt::to_string(fmt::join(names, ", "))};
}

Check checkCupti(const std::string& chosen, int driverVersion) {
    const auto [path, library] = chooseCupti(chosen);
    if (library.handle) return {"CUPTI", true, fmt::format("{} at {}", wire::cuptiRelease(library.version), path)};
    if (!library.needsDriver || driverVersion != 0)
        return {"CUPTI", false, library.refusal, wire::cuptiRemedy(driverVersion)};
    constexpr int firstToNeedDriver = 13'020;
    const int version = wire::cuptiVersionOnDisk(path);
    return {"CUPTI", true,
            fmt::format("{} at {}", version < firstToNeedDriver ? "13.2 or later" : wire::cudaRelease(version), path)};
}

Check checkTool(const char* name, std::string_view use) {
    if (const auto path = findExecutable(name, environmentValue("PATH") + ":/usr/local/cuda/bin"))
        return {name, true, *path};
    return {name, false, fmt::format("not found; only {} needs it", use), "it comes with the CUDA Toolkit"};
}

}  // namespace

Diagnosis diagnose(const Settings& settings) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    const int version = wire::driverVersion(driver);

    Diagnosis diagnosis{.checks = {checkDriver(driver, version)}};
    std::vector<Check>& checks = diagnosis.checks;
    if (driver) checks.push_back(checkDevices(driver));
    checks.push_back(checkCollector());
    checks.push_back(checkCupti(settings.cupti, version));
    const auto failed = std::ranges::find(checks, false, &Check::ok);
    diagnosis.canRecordGpu = failed == checks.end();
    diagnosis.summary = diagnosis.canRecordGpu ? fmt::format("Ready to record GPU work on {}.", checks[1].detail)
                                               : fmt::format("Recording GPU work is unavailable: {}.", failed->detail);

    std::ranges::move(counters::checkCounters(settings, diagnosis.canRecordGpu), std::back_inserter(checks));
    checks.push_back(checkTool("compute-sanitizer", "`kerneltrail check`"));
    checks.push_back(checkTool("cuda-gdb", "`kerneltrail check --tool debugger`"));
    return diagnosis;
}

}  // namespace kt::recorder
