#pragma once

// Finds and runs other programs: NVIDIA's tools, ssh, launchers, and kerneltrail itself.

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/base/os/processes.h"
#include "model/base/os/signals.h"
#include "model/base/progress.h"
#include "model/base/result.h"

namespace kt {

struct Finished {
    int status = 0;
    bool interrupted = false;  ///< We got SIGINT, SIGTERM or SIGHUP. The status hides that if the program handles them.
};
/// Runs a program to its end. Meanwhile we outlive Ctrl-C, and SIGTERM and SIGHUP go on to the program.
/// `meanwhile` is called every 20 ms.
Result<Finished> runChild(const os::ChildSpec& spec, const std::function<void()>& meanwhile = {});

struct Captured {
    int status = 0;
    std::string text;  ///< Standard output and standard error.
};
Result<Captured> captureChild(std::vector<std::string> arguments);

/// Runs a program to its end with its output in two new files, and gives its exit status. Cancelling kills it.
Result<int> runProgram(std::vector<std::string> arguments, const std::string& outputPath, const std::string& errorPath,
                       const Progress& progress);

/// The executable that `name` means to a shell with this search path.
std::optional<std::filesystem::path> findExecutable(const std::string& name, const std::string& searchPath);
/// The same for PATH, less its relative entries: those would run whatever lies beside a downloaded report.
std::optional<std::string> findProgram(const std::string& name);

/// The value of an environment variable; empty where it is not set.
std::string environmentValue(const char* name);

}  // namespace kt
