#include "collector/check/tool_search.h"

#include <fmt/format.h>

namespace kt {
namespace {

namespace fs = std::filesystem;

/// A variable as the target will see it.
std::string targetVariable(const Target& target, const char* name) {
    std::string value = environmentValue(name);
    for (const auto& [key, setting] : target.environment) {
        if (key == name) value = setting;
    }
    return value;
}

}  // namespace

Result<fs::path> findCudaTool(const Target& target, const std::string& name, std::string_view condaPackage) {
    // A toolkit that the user names is the only one searched, so that its version is the one that runs.
    std::string toolkit = targetVariable(target, "CUDA_HOME");
    if (toolkit.empty()) toolkit = targetVariable(target, "CUDA_PATH");
    if (toolkit.empty()) toolkit = "/usr/local/cuda";
    if (const auto tool = findExecutable(name, fmt::format("{}:{}/bin", targetVariable(target, "PATH"), toolkit)))
        return fs::absolute(*tool);
    return fail(fmt::format(
        "{} is not in PATH or {}/bin: it comes with the CUDA Toolkit (https://developer.nvidia.com/cuda-downloads), "
        "and with conda-forge's package {}",
        name, toolkit, condaPackage));
}

Result<os::ChildSpec> targetSpec(const Target& target) {
    const bool isPath = target.program.find('/') != std::string::npos;
    const std::string name = isPath ? (fs::path(target.workingDirectory) / target.program).string() : target.program;
    const std::optional<fs::path> program = findExecutable(name, targetVariable(target, "PATH"));
    if (!program) return fail(fmt::format("cannot run {}: there is no such executable file", target.program));
    os::ChildSpec spec{
        .arguments = {fs::absolute(*program)}, .folder = target.workingDirectory, .environment = target.environment};
    spec.arguments.insert(spec.arguments.end(), target.arguments.begin(), target.arguments.end());
    return spec;
}

}  // namespace kt
