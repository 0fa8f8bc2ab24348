#include "collector/remote/name_pattern.h"

#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

namespace kt::remote {
namespace {

struct Pieces {
    std::string fields;              ///< The letter of each.
    std::vector<std::string> texts;  ///< What lies around them.
};

Pieces piecesOf(std::string_view pattern) {
    Pieces pieces{.texts = {""}};
    while (!pattern.empty()) {
        const bool isVariable = pattern.starts_with("%q{") && pattern.find('}') != std::string_view::npos;
        if (isVariable || pattern.starts_with("%r") || pattern.starts_with("%h") || pattern.starts_with("%p")) {
            pieces.fields += pattern[1];
            pieces.texts.emplace_back();
            pattern.remove_prefix(isVariable ? pattern.find('}') + 1 : 2);
        } else {
            pieces.texts.back() += pattern.front();
            pattern.remove_prefix(pattern.starts_with("%%") ? 2 : 1);
        }
    }
    return pieces;
}

}  // namespace

Result<NamePattern> NamePattern::parse(const std::filesystem::path& path) {
    if (!path.empty() && !path.has_filename()) return fail(path.string() + " is a folder: name a file in it");
    const Pieces folder = piecesOf(path.parent_path().string());
    if (!folder.fields.empty())
        return fail(fmt::format("with a host, %{} may stand in the file's name but not in its folder, as in {}",
                                folder.fields.front(), path.string()));
    return NamePattern{folder.texts.front(), path.filename().string()};
}

std::filesystem::path NamePattern::firstFile() const {
    const Pieces pieces = piecesOf(name);
    if (name.empty() || pieces.fields.find_first_not_of('r') != std::string::npos) return {};
    return folder / fmt::to_string(fmt::join(pieces.texts, "0"));
}

bool NamePattern::mayGive(const std::string& fileName) const {
    std::vector<std::string> texts = piecesOf(name).texts;
    for (std::string& text : texts) text = RE2::QuoteMeta(text);
    const RE2 pattern(fmt::to_string(fmt::join(texts, "[^/]*")), RE2::Latin1);
    // A field does not make a hidden file.
    return fileName.starts_with('.') == name.starts_with('.') && RE2::FullMatch(fileName, pattern);
}

std::string literalPattern(std::string_view text) {
    std::string pattern(text);
    RE2::GlobalReplace(&pattern, "%", "%%");
    return pattern;
}

}  // namespace kt::remote
