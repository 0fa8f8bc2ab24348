#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kt {

using Shorten = std::string (*)(std::string_view name);

/// A label for each demangled name, equal only where the names are. It is what `shorten` gives and, where several names
/// share that, the parts that tell them apart: "saxpy (double, 256)". Shortens each different name once.
/// The order of the names does not matter.
std::vector<std::string> distinctLabels(std::span<const std::string> names, Shorten shorten);

/// Whether a name would get this label among some other names. A label that `isCut` lacks its end.
bool couldBeLabel(std::string_view label, bool isCut, std::string_view name, Shorten shorten);

}  // namespace kt
