#pragma once

// Where a target and NVIDIA's tools are, by the target's own PATH.

#include <filesystem>
#include <string>
#include <string_view>

#include "model/base/child_process.h"
#include "model/session/session.h"

namespace kt {

/// A program of the CUDA Toolkit. The error says where to get it.
Result<std::filesystem::path> findCudaTool(const Target& target, const std::string& name,
                                           std::string_view condaPackage);

/// How to start the target, with the absolute path of its program.
Result<os::ChildSpec> targetSpec(const Target& target);

}  // namespace kt
