#include "model/base/natural_order.h"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

namespace kt {
namespace {

std::string naturalKey(std::string_view name) {
    constexpr std::string_view digits = "0123456789";
    std::string key;
    while (!name.empty()) {
        const std::size_t length = std::min(name.find_first_not_of(digits), name.size());
        key += length == 0 ? std::string(1, name.front()) : fmt::format("{:0>20}", name.substr(0, length));
        name.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return key;
}

}  // namespace

void sortNaturally(std::vector<std::string>& names) {
    std::vector<std::pair<std::string, std::string>> keyed;
    keyed.reserve(names.size());
    for (const std::string& name : names) keyed.emplace_back(naturalKey(name), name);
    std::ranges::sort(keyed);
    std::ranges::transform(keyed, names.begin(), [](const auto& entry) { return entry.second; });
}

}  // namespace kt
