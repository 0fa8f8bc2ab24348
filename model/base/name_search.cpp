#include "model/base/name_search.h"

#include "model/base/distinct_labels.h"
#include "model/base/names.h"
#include "model/base/text.h"

namespace kt {
namespace {

/// What was typed, without the dots of a cut.
struct Query {
    std::string_view stem;
    bool isCut = false;
};

Query queryOf(std::string_view text) {
    constexpr std::string_view dots = "...";
    const bool isCut = text.size() > dots.size() && text.ends_with(dots);
    return {isCut ? text.substr(0, text.size() - dots.size()) : text, isCut};
}

/// Flags the texts that pass the test, and says whether any does.
template <class Test>
bool mark(std::vector<bool>& flags, std::span<const std::string> texts, const Test& test) {
    bool any = false;
    for (std::size_t index = 0; index < texts.size(); ++index)
        if (test(texts[index])) flags[index] = any = true;
    return any;
}

std::vector<std::string> printedLabels(std::span<const std::string> names) {
    std::vector<std::string> labels = distinctLabels(names, shortName);
    for (std::string& label : labels) label = printable(label);
    return labels;
}

}  // namespace

std::vector<bool> namesHolding(std::span<const std::string> names, std::string_view text) {
    std::vector<bool> flags(names.size());
    bool any = mark(flags, names, [&](const std::string& name) { return containsIgnoringCase(name, text); });
    // Labels are costly, and their single words are all in the names.
    if (text.find_first_of("<>()[]:,.\\") == std::string_view::npos) return flags;
    const Query query = queryOf(text);
    any |= mark(flags, printedLabels(names),
                [&](const std::string& label) { return containsIgnoringCase(label, query.stem); });
    if (!any)
        mark(flags, names,
             [&](const std::string& name) { return couldBeLabel(query.stem, query.isCut, name, shortName); });
    return flags;
}

std::vector<bool> namesCalled(std::span<const std::string> names, std::string_view text) {
    std::vector<bool> flags(names.size());
    const Query query = queryOf(text);
    const auto isLabel = [&](const std::string& label) {
        return query.isCut ? label.starts_with(query.stem) : label == text;
    };
    const bool found = text.empty() || mark(flags, names, [&](const std::string& name) { return name == text; }) ||
                       mark(flags, printedLabels(names), isLabel) ||
                       mark(flags, names, [&](const std::string& name) { return shortName(name) == text; });
    return found ? flags : namesHolding(names, text);
}

}  // namespace kt
