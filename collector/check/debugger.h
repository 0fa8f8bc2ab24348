#pragma once

#include <filesystem>
#include <functional>

#include "collector/check/check.h"
#include "model/base/child_process.h"

namespace kt {

/// Runs a program at full speed, and attaches cuda-gdb to each of its processes that a GPU exception stops.
///
/// Started under cuda-gdb, a program would lose the children of its wrapper script, and stop at each SIGSEGV that a JVM
/// raises on purpose. GPU core dumps would avoid that too, but those of a virtual machine can be unreadable.
Result<CheckReport> runUnderDebugger(const std::filesystem::path& debugger, os::ChildSpec spec,
                                     const std::function<void()>& meanwhile);

}  // namespace kt
