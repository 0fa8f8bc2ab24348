#pragma once

// Finds demangled names by what a user types, which may be a label as some table printed it: "saxpy (2048)",
// "reduce_kernel<sum_functor>", with escapes, or cut with "...". A label is read as among all of `names`; one that none
// of them has, as among any others. Both functions give a flag for each name.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kt {

/// For a search: the names that hold `text` in any case, or whose labels do.
std::vector<bool> namesHolding(std::span<const std::string> names, std::string_view text);

/// For a choice: the names that are `text`; failing that, those with that label, then those with that short name, and
/// then those that hold it.
std::vector<bool> namesCalled(std::span<const std::string> names, std::string_view text);

}  // namespace kt
