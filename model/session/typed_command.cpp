#include "model/session/typed_command.h"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "model/base/os/system.h"
#include "model/base/shell_words.h"

namespace kt {
namespace {

bool isAssignment(const std::string& word) {
    const std::size_t equals = word.find('=');
    return equals != std::string::npos && equals > 0 && word.find_first_of("/ ") > equals;
}

bool programExists(const Target& target) {
    if (!os::canRecord) return false;  // And looking could log in to a machine that a stranger's session names.
    const auto isIn = [&](const std::string& folder) {
        std::error_code ignored;
        return std::filesystem::is_regular_file(
            std::filesystem::path(target.workingDirectory) / folder / target.program, ignored);
    };
    if (isIn("")) return true;
    if (target.program.find('/') != std::string::npos) return false;
    const char* inherited = std::getenv("PATH");
    std::istringstream folders(inherited != nullptr ? inherited : "");
    for (const auto& [name, value] : target.environment)
        if (name == "PATH") folders.str(value);
    for (std::string folder; std::getline(folders, folder, ':');)
        if (isIn(folder)) return true;
    return false;
}

/// Outside quotes.
bool hasShellSigns(std::string_view line) {
    char quote = 0;
    for (const char letter : line) {
        if (quote == 0 && std::string_view("|&;<>$`*~").find(letter) != std::string_view::npos) return true;
        if (letter == quote) {
            quote = 0;
        } else if (quote == 0 && (letter == '\'' || letter == '"')) {
            quote = letter;
        }
    }
    return false;
}

}  // namespace

TypedProgram judgeProgram(const Target& target, bool isRemote) {
    if (target.program.find_first_of(" \t") == std::string::npos || (!isRemote && programExists(target)))
        return TypedProgram::Program;
    if (hasShellSigns(target.program)) return TypedProgram::Script;
    const Target split = splitProgram(target);
    if (split == target) return TypedProgram::Program;
    return !isRemote && programExists(split) ? TypedProgram::Command : TypedProgram::Doubtful;
}

Target splitProgram(Target target) {
    const std::vector<std::string> words = splitWords(target.program).value_or(std::vector<std::string>());
    const auto program = std::ranges::find_if_not(words, isAssignment);
    if (program == words.end()) return target;
    for (auto word = words.begin(); word != program; ++word)
        target.environment.emplace_back(word->substr(0, word->find('=')), word->substr(word->find('=') + 1));
    target.program = *program;
    target.arguments.insert(target.arguments.begin(), program + 1, words.end());
    return target;
}

}  // namespace kt
