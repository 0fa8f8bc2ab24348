#include "collector/recorder/cupti_search.h"

#include <algorithm>
#include <sstream>

#include <dlfcn.h>
#include <fmt/format.h>

#include "model/base/child_process.h"
#include "model/base/os/paths.h"

namespace kt::recorder {
namespace {

namespace fs = std::filesystem;

void searchUnder(const std::string& root, const std::string& pattern, std::vector<std::string>& found) {
    for (const std::string& match : os::pathsMatching(root, pattern + "/libcupti.so.1[23]")) {
        std::error_code error;
        const std::string path = fs::absolute(match, error).lexically_normal();
        const auto same = [&](const std::string& known) { return fs::equivalent(known, path, error); };
        if (std::ranges::none_of(found, same)) found.push_back(path);
    }
}

constexpr const char* toolkitFolders = "{lib64,lib,extras/CUPTI/lib64,targets/*/lib}";
constexpr const char* wheelFolders = "lib{,64}/python3*/{site,dist}-packages/nvidia/{cu13,cuda_cupti}/lib";

/// A variable as the target will see it.
std::string valueFor(const Target& target, const char* name) {
    std::string value = environmentValue(name);
    for (const auto& [given, text] : target.environment)
        if (given == name) value = text;
    return value;
}

}  // namespace

Result<fs::path> findCollector() {
    fs::path path = os::ownProgram().parent_path().parent_path() / "lib/kerneltrail/libkerneltrail-collector.so";
    if (std::error_code error; fs::exists(path, error)) return path;
    return fail(
        fmt::format("the collector {} is missing, as in a build made without the CUPTI headers: "
                    "run ./quickstart again with network access, or install a package.",
                    path.string()));
}

std::vector<std::string> findCuptiLibraries(const Target& target) {
    const auto variable = [&](const char* name) { return valueFor(target, name); };
    const auto prefixOf = [&](const std::string& program) -> std::string {
        const auto path = findExecutable(program, variable("PATH"));
        return path ? path->parent_path().parent_path() : "";
    };
    // pip puts this program into the environment that has PyTorch's wheels, which need not be the active one.
    const std::string installation = os::ownProgram().parent_path().parent_path();
    std::vector<std::string> found;
    std::istringstream libraryPath(variable("LD_LIBRARY_PATH"));
    for (std::string folder; std::getline(libraryPath, folder, ':');) searchUnder(folder, ".", found);
    for (const std::string& prefix :
         {prefixOf(target.program), variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"), prefixOf("python3"),
          installation, variable("CUDA_HOME"), variable("CUDA_PATH"), prefixOf("nvcc")}) {
        searchUnder(prefix, wheelFolders, found);
        searchUnder(prefix, toolkitFolders, found);
    }
    searchUnder("/", fmt::format("{{usr/local/cuda,usr/local/cuda-*,opt/cuda,usr}}/{}", toolkitFolders), found);
    searchUnder("/usr/lib", "*-linux-gnu", found);
    searchUnder(variable("HOME"), fmt::format(".local/{}", wheelFolders), found);
    searchUnder("/usr/local", wheelFolders, found);
    searchUnder(installation, "cuda/lib", found);  // Where ./quickstart unpacks it.
    return found;
}

Result<std::string> resolveCupti(const std::string& chosen) {
    std::error_code error;
    if (fs::is_regular_file(chosen, error)) return fs::absolute(chosen, error).string();
    std::vector<std::string> found;
    searchUnder(chosen, ".", found);
    searchUnder(chosen, toolkitFolders, found);
    if (!found.empty()) return found.front();
    return fail(
        fmt::format("there is no CUPTI library at {}: give --cupti a libcupti.so.12 or .13 or its folder, "
                    "or leave it out to search.",
                    chosen));
}

CuptiChoice chooseCupti(const std::string& chosen, const std::string& program) {
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    const std::vector<std::string> paths =
        chosen.empty() ? wire::rankCupti(fmt::to_string(fmt::join(findCuptiLibraries({.program = program}), "\n")),
                                         wire::driverVersion(driver))
                       : std::vector{resolveCupti(chosen).value_or(chosen)};
    CuptiChoice best{.library = {.refusal = "no CUPTI library that suits the driver was found"}};
    for (const std::string& path : paths) {
        CuptiChoice choice{path, wire::openCupti(path, driver)};
        if (choice.library.handle) return choice;
        if (best.path.empty()) best = std::move(choice);
    }
    return best;
}

std::string ownCupti(const std::string& chosen, const std::string& program) {
    const CuptiChoice choice = chooseCupti(chosen, program);
    return choice.library.handle ? choice.path : "";
}

}  // namespace kt::recorder
