#pragma once

// Our own process, and those that it starts.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/base/os/descriptors.h"
#include "model/base/result.h"

namespace kt::os {

using ProcessId = std::int32_t;

/// Call first in `main`. Afterwards the three standard streams are open, and carry bytes as they are.
void prepareProgram();
/// For a window that has nothing more to print: on Windows, it then outlives the console that started it.
void leaveConsole();
std::filesystem::path ownProgram();
/// The shared libraries that we have loaded, on Linux.
std::vector<std::filesystem::path> loadedLibraries();
ProcessId ownProcess();
std::string hostName();
/// Whether a child that asks its console for a password would wait unseen, as under a window on Windows.
bool consoleIsHidden();
/// Has the system prefer other threads to this one for the rest of its life, and on Linux to those that it starts.
void lowerThreadPriority();

/// Set for a child whose output goes to a file that someone watches, on a system without pseudo-terminals.
inline constexpr const char* watchedVariable = "KERNELTRAIL_OUTPUT_IS_WATCHED";

struct ChildSpec {
    std::vector<std::string> arguments;                            ///< The first is looked up in PATH.
    std::string folder;                                            ///< Empty for our own.
    std::vector<std::pair<std::string, std::string>> environment;  ///< Set on top of our own.
    int input = standardInput;
    int output = standardOutput;
    int errors = standardError;
    /// Not on Windows: runs in the child just before the program does. It may call only what a signal's handler may.
    std::function<void()> prepare;
    bool outlivesInterrupts = false;  ///< It shares our terminal, but Ctrl-C and `otherSignals` are not meant for it.
    bool endsWithUs = false;          ///< It is killed if we are. On Linux, that is when the starting thread ends.
    bool talksOnSockets = false;      ///< `input` and `output` are sockets, which Windows tells from files.
};

/// Starts a program, and fails if it could not be executed.
Result<ProcessId> startChild(const ChildSpec& spec);
/// The exit status as a shell gives it: 128 plus the signal, where one ended the child.
int waitForChild(ProcessId child);
/// The same without waiting; nothing while it runs.
std::optional<int> pollChild(ProcessId child);
/// Runs a program in place of this one. Returns only with the reason why it could not.
Error becomeProgram(std::vector<std::string> arguments);

bool isExecutable(const std::filesystem::path& path);
bool isRunning(ProcessId process);

}  // namespace kt::os
