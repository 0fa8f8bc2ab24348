#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "model/base/progress.h"
#include "model/base/result.h"

namespace kt {

/// Files are merged in memory. This fails, without reading an event, where the indexes of the .ktrace files among
/// `files` show that they would not fit.
Status checkMergeFits(std::span<const std::string> files, std::uint64_t memoryBytes, Progress& progress);

}  // namespace kt
