#include "model/base/distinct_labels.h"

#include <algorithm>
#include <cstddef>
#include <unordered_map>

#include <fmt/format.h>

namespace kt {
namespace {

bool endsPart(char letter) {
    return letter == ',' || letter == '<' || letter == '>' || letter == '(' || letter == ')' || letter == '{' ||
           letter == '}';
}

/// One of the names that share a short form, read part by part.
struct Sharer {
    std::size_t index = 0;
    std::string_view rest;
    std::string_view part;  ///< A type, a value or a function with its scopes. Empty at the end.
    std::string difference;

    void advance() {
        while (!rest.empty() && (endsPart(rest.front()) || rest.front() == ' ')) rest.remove_prefix(1);
        part = {rest.begin(), std::ranges::find_if(rest, [](char letter) { return endsPart(letter); })};
        rest.remove_prefix(part.size());
        while (part.ends_with(' ')) part.remove_suffix(1);
        if (part.starts_with("void ")) part.remove_prefix(std::string_view("void ").size());
    }
};

std::string_view withoutScopes(std::string_view part) {
    const std::size_t scope = part.rfind("::");
    return scope == std::string_view::npos ? part : part.substr(scope + 2);
}

/// Notes the first part in which the names differ, and does the same among those that agree in it.
void tellApart(std::span<Sharer> sharers, int partsLeft) {
    if (sharers.size() < 2 || partsLeft == 0) return;
    while (std::ranges::all_of(sharers, [&](const Sharer& it) { return it.part == sharers.front().part; })) {
        if (sharers.front().part.empty()) return;
        for (Sharer& sharer : sharers) sharer.advance();
    }
    std::ranges::sort(sharers, {}, &Sharer::part);
    std::vector<std::span<Sharer>> branches;
    std::unordered_map<std::string_view, int> meanings;
    for (auto first = sharers.begin(); first != sharers.end(); first = branches.back().end()) {
        branches.emplace_back(first, std::ranges::upper_bound(first, sharers.end(), first->part, {}, &Sharer::part));
        ++meanings[withoutScopes(first->part)];
    }
    for (const std::span<Sharer> branch : branches) {
        const std::string_view part = branch.front().part;
        if (part.empty()) continue;
        const std::string_view shown = meanings[withoutScopes(part)] > 1 ? part : withoutScopes(part);
        for (Sharer& sharer : branch) sharer.difference.append(sharer.difference.empty() ? "" : ", ").append(shown);
        tellApart(branch, partsLeft - 1);
    }
}

}  // namespace

std::vector<std::string> distinctLabels(std::span<const std::string> names, Shorten shorten) {
    constexpr int mostParts = 6;
    std::unordered_map<std::string_view, std::size_t> firstOfName;
    std::vector<std::size_t> firsts;
    std::unordered_map<std::string, std::vector<Sharer>> groups;
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto [first, isNew] = firstOfName.try_emplace(names[index], index);
        firsts.push_back(first->second);
        if (isNew) groups[shorten(names[index])].push_back({.index = index, .rest = names[index]});
    }

    std::vector<std::string> labels(names.size());
    for (auto& [shared, sharers] : groups) {
        for (Sharer& sharer : sharers) sharer.advance();
        tellApart(sharers, mostParts);
        for (const Sharer& it : sharers)
            labels[it.index] = it.difference.empty() ? shared : fmt::format("{} ({})", shared, it.difference);
    }

    // Names that differ only in their brackets, or beyond the parts shown, are numbered.
    std::vector<std::pair<std::string_view, std::size_t>> byName(firstOfName.begin(), firstOfName.end());
    std::ranges::sort(byName);
    std::unordered_map<std::string, std::size_t> uses;
    for (const auto& [name, index] : byName) {
        std::string& label = labels[index];
        for (std::size_t use = ++uses[label]; use > 1; use = ++uses[label]) label += fmt::format(" [{}]", use);
    }
    for (std::size_t index = 0; index < names.size(); ++index)
        if (firsts[index] != index) labels[index] = labels[firsts[index]];
    return labels;
}

bool couldBeLabel(std::string_view label, bool isCut, std::string_view name, Shorten shorten) {
    const std::string lead = shorten(name) + " (";
    if (isCut && lead.starts_with(label)) return true;
    if (!label.starts_with(lead) || (!isCut && !label.ends_with(')'))) return false;
    Sharer shown{.rest = label.substr(lead.size())};
    Sharer own{.rest = name};
    for (shown.advance(); !shown.part.empty(); shown.advance()) {
        const auto fits = [&](std::string_view part) {
            return isCut && shown.rest.empty() ? part.starts_with(shown.part) : part == shown.part;
        };
        for (own.advance(); !fits(own.part) && !fits(withoutScopes(own.part)); own.advance())
            if (own.part.empty()) return false;
    }
    return true;
}

}  // namespace kt
