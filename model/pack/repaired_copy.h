#pragma once

#include <string>

#include "model/base/progress.h"
#include "model/base/result.h"

namespace kt {

/// Writes all that is sound in a damaged or cut-off .ktrace to a new one, which has an index and notices of what was
/// lost. Its memory does not grow with the number of events. The copy appears whole or not at all.
Status writeRepairedCopy(const std::string& path, const std::string& copy, Progress& progress);

}  // namespace kt
