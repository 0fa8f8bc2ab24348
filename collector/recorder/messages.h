#pragma once

#include <string_view>

namespace kt::recorder {

/// Prints a line of ours to standard error.
void printMessage(std::string_view message);

/// Knows the tables that `--log-file` holds. An old log is replaced without a question, as nvprof does it.
bool isEarlierLog(std::string_view start);

}  // namespace kt::recorder
