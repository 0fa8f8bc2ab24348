#pragma once

#include <string>

#include "model/base/result.h"

namespace kt::recorder {

/// Refuses a file that another rank of this job has written. A lock keeps ranks apart only while they run, and one that
/// starts late would replace an earlier one's file.
Status checkNotAnotherRanks(const std::string& path);

}  // namespace kt::recorder
