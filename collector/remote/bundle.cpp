#include "collector/remote/bundle.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "model/base/child_process.h"
#include "model/base/files.h"
#include "model/base/os/system.h"
#include "model/base/text.h"
#include "model/base/version.h"

namespace kt::remote {
namespace {

namespace fs = std::filesystem;

constexpr const char* collectorPath = "lib/kerneltrail/libkerneltrail-collector.so";
#if defined(__aarch64__)
constexpr std::string_view ownProcessor = "aarch64";
#else
constexpr std::string_view ownProcessor = "x86_64";
#endif

fs::path installation() {
    return os::ownProgram().parent_path().parent_path();
}

/// The libraries that we have loaded, but for the C library's, which only work beside their own loader.
std::vector<fs::path> portableLibraries() {
    std::vector<fs::path> libraries = os::loadedLibraries();
    std::erase_if(libraries, [](const fs::path& library) {
        static constexpr std::array systemNames{"ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."};
        const std::string name = library.filename().string();
        return !library.is_absolute() ||
               std::ranges::any_of(systemNames, [&](const char* start) { return name.starts_with(start); });
    });
    return libraries;
}

Result<std::string> packInstallation() {
    const Result<TemporaryFolder> scratch = TemporaryFolder::create();
    if (!scratch) return fail(scratch.error());
    const fs::path top = scratch->path() / "kerneltrail";
    fs::create_directories(top / "bin");
    fs::create_directories(top / "lib/kerneltrail");
    fs::create_symlink(os::ownProgram(), top / "bin/kerneltrail");
    if (fs::exists(installation() / collectorPath))
        fs::create_symlink(installation() / collectorPath, top / collectorPath);
    for (const fs::path& library : portableLibraries())
        fs::create_symlink(library, top / "lib/kerneltrail" / library.filename());

    const fs::path archive = scratch->path() / "bundle.tar.gz";
    const Result<Captured> tar =
        captureChild({"tar", "-chzf", archive.string(), "-C", scratch->path().string(), "kerneltrail"});
    if (!tar) return fail(tar.error());
    if (tar->status != 0) return fail("cannot pack KernelTrail for the other machine: " + tar->text);
    return packBundle({.archive = archive});
}

std::string idOf(const std::string& content) {
    return fmt::format("{}-{:016x}", version(), std::hash<std::string>{}(content));
}

}  // namespace

Result<Bundle> findBundle(std::string_view processor) {
    Bundle bundle{.archive = environmentValue("KERNELTRAIL_BUNDLE")};
    if (bundle.archive.empty() && processor != "x86_64" && processor != "aarch64")
        return fail(fmt::format("the other machine's processor is {}, but KernelTrail runs on x86_64 and aarch64",
                                printable(processor)));
    const std::string name =
        fmt::format("kerneltrail-headless-{}{}.tar.gz", version(), processor == "aarch64" ? "-aarch64" : "");
    const fs::path carried = installation() / "share/kerneltrail" / name;
    if (bundle.archive.empty() && fs::exists(carried)) bundle.archive = carried;
    if (bundle.archive.empty() && !os::canRecord)
        return fail(carried.string() +
                    " is missing, which is what runs on the other machine; unpack all of KernelTrail again");
    if (bundle.archive.empty() && processor != ownProcessor)
        return fail(
            fmt::format("the other machine's processor is {0}, and this installation has no programs for it: "
                        "set KERNELTRAIL_BUNDLE to {1}, which `packaging/headless {0}` makes",
                        processor, name));
    if (bundle.archive.empty()) {
        bundle.id = idOf(readWholeFile(os::ownProgram()).value_or("") +
                         readWholeFile(installation() / collectorPath).value_or(""));
        return bundle;
    }
    const Result<std::string> content = packBundle(bundle);
    if (!content) return fail(content.error());
    bundle.id = idOf(*content);
    return bundle;
}

Result<std::string> packBundle(const Bundle& bundle) {
    if (bundle.archive.empty()) return packInstallation();
    std::optional<std::string> content = readWholeFile(bundle.archive);
    if (!content) return failWithErrno("cannot read the bundle " + bundle.archive.string());
    return std::move(*content);
}

}  // namespace kt::remote
