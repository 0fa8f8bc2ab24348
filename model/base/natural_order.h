#pragma once

#include <string>
#include <vector>

namespace kt {

/// Puts "rank2" before "rank10".
void sortNaturally(std::vector<std::string>& names);

}  // namespace kt
