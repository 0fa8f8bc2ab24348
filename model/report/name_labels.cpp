#include "model/report/name_labels.h"

#include <utility>
#include <vector>

namespace kt {

std::vector<std::string> namesIn(const Table& table, const Progress& progress) {
    constexpr std::size_t sampleSize = 20'000;
    std::unordered_set<std::string> seen;
    std::vector<std::string> names;
    for (std::size_t column = 0; column < table.columns().size(); ++column) {
        if (table.columns()[column].unit != Unit::Name) continue;
        for (std::size_t row = 0; row < table.rowCount(); row += 1 + (table.rowCount() / sampleSize)) {
            if (progress.isCancelled()) return names;
            Cell cell = table.cell(row, column);
            auto* name = std::get_if<std::string>(&cell);
            if (name != nullptr && seen.insert(*name).second) names.push_back(std::move(*name));
        }
    }
    return names;
}

NameLabels NameLabels::of(const Table& table, Shorten shorten, const Progress& progress,
                          std::span<const std::string> otherNames) {
    NameLabels result(shorten);
    std::vector<std::string> names = namesIn(table, progress);
    if (progress.isCancelled()) return result;
    names.insert(names.end(), otherNames.begin(), otherNames.end());
    const std::vector<std::string> labels = distinctLabels(names, shorten);
    for (std::size_t index = 0; index < names.size(); ++index) result.m_labels[names[index]] = labels[index];
    result.m_taken = {labels.begin(), labels.end()};
    return result;
}

const std::string& NameLabels::labelOf(const std::string& name) {
    if (const auto known = m_labels.find(name); known != m_labels.end()) return known->second;
    const auto [label, isFree] = m_taken.insert(m_shorten(name));
    return m_labels[name] = isFree ? *label : name;
}

}  // namespace kt
