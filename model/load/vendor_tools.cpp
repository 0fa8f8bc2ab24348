#include "model/load/vendor_tools.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "model/base/child_process.h"
#include "model/base/natural_order.h"
#include "model/base/os/paths.h"
#include "model/base/os/system.h"

namespace kt {

std::vector<std::string> findVendorTools(const std::string& name) {
    std::vector<std::string> found;
    if (const auto onPath = findProgram(name)) found.push_back(*onPath);
    const auto take = [&](const std::string& root, const std::string& pattern) {
        if (!std::filesystem::path(root).is_absolute()) return;
        std::vector<std::string> paths = os::pathsMatching(root, pattern);
        sortNaturally(paths);
        std::ranges::reverse(paths);
        for (const std::string& path : paths) {
            std::error_code ignored;
            const auto same = [&](const std::string& known) {
                return std::filesystem::equivalent(known, path, ignored);
            };
            if (os::isExecutable(path) && std::ranges::none_of(found, same)) found.push_back(path);
        }
    };
    // Nsight Compute comes with a copy of nsys, under host/.
    if (os::isWindows) {
        for (const char* folder : {"target-windows-*", "target/windows-*", "host/target-windows-*"})
            take(environmentValue("ProgramFiles"), fmt::format("NVIDIA Corporation/Nsight */{}/{}.exe", folder, name));
        return found;
    }
    const auto search = [&](const std::string& root, std::string_view folders) {
        take(root, fmt::format("{}/{{,bin/,target-linux-*/,host/target-linux-*/}}{}", folders, name));
    };
    for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"})
        search(environmentValue(variable), "{bin,nsight-*,nsight-compute/*}");
    search(environmentValue("HOME"), "{nsight-systems-*,NVIDIA-Nsight-Compute*}");
    search("/opt/nvidia", "nsight-{systems,systems-cli,compute}/*");
    search("/usr/local", "{bin,NVIDIA-Nsight-Compute*}");
    search("/", "{usr/local/cuda*,opt/cuda}/{bin,nsight-*,nsight_*}");
    search("/opt/nvidia/hpc_sdk", "*/*/compilers/bin");
    return found;
}

}  // namespace kt
