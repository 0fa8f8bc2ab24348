#include "model/session/nvvp_session.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include "model/base/shell_words.h"

namespace kt {

Result<Session> parseNvvpSession(std::string_view xml, std::vector<std::string>& remarks) {
    pugi::xml_document document;
    if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed)
        return fail(fmt::format("damaged XML at byte {}: {}", parsed.offset, parsed.description()));
    const pugi::xml_node root = document.child("session");
    const pugi::xml_node executable = root.child("executable");
    if (!executable) return fail("this Visual Profiler session names no executable");

    Session session;
    session.name = std::filesystem::path(root.attribute("name").value()).stem().string();
    session.target.program = executable.attribute("file").value();
    session.target.workingDirectory = executable.attribute("cwd").value();
    // A backslash that protects nothing is part of a Windows path.
    std::string line = executable.attribute("args").value();
    std::string words;
    bool quoted = false;
    for (std::size_t at = 0; at < line.size(); ++at) {
        words += line[at];
        if (line[at] == '\'') quoted = !quoted;
        if (line[at] != '\\' || quoted) continue;
        words += std::string_view(" \"'").find(line[at + 1]) != std::string_view::npos ? line[++at] : '\\';
    }
    auto arguments = splitWords(words);
    if (!arguments) return fail(fmt::format("in the arguments, {}", arguments.error().message));
    session.target.arguments = std::move(*arguments);
    for (const pugi::xml_node variable : executable.child("envs").children()) {
        if (const pugi::xml_attribute name = variable.attribute("name")) {
            session.target.environment.emplace_back(name.value(), variable.attribute("value").value());
        } else {
            remarks.emplace_back("An environment variable without a name was left out.");
        }
    }

    const auto option = [&](const char* name, bool otherwise) { return executable.attribute(name).as_bool(otherwise); };
    Settings& settings = session.settings;
    settings.startPaused = !option("profileonstart", true);
    if (!option("apitrace", true)) settings.api = "none";
    settings.power = option("environmentprofiling", settings.power);
    settings.unifiedMemory = option("uvmprofiling", settings.unifiedMemory);
    settings.cpuSampling = option("cpuprofiling", settings.cpuSampling);
    settings.allocations = option("allocationsTracking", settings.allocations);
    if (!option("concurrentkernels", true))
        remarks.emplace_back("Concurrent kernel profiling was off. KernelTrail lets kernels overlap as they would.");
    return session;
}

}  // namespace kt
