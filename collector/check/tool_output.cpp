#include "collector/check/tool_output.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <sstream>

#include <fmt/format.h>
#include <re2/re2.h>

#include "model/base/text.h"
#include "model/schema/notices.h"

namespace kt {
namespace {

/// Paths and names need not be UTF-8.
class Pattern {
public:
    explicit Pattern(const char* text) : m_expression(text, RE2::Latin1) {}

    template <class... Groups>
    bool find(const std::string& text, Groups*... groups) const {
        return RE2::PartialMatch(text, m_expression, groups...);
    }

private:
    RE2 m_expression;
};

std::optional<Dim3> coordinates(const Pattern& pattern, const std::string& text) {
    Dim3 found;
    return pattern.find(text, &found.x, &found.y, &found.z) ? std::optional(found) : std::nullopt;
}

/// Says whether the text names a thread.
bool readThread(const std::string& text, Fault& fault) {
    static const Pattern thread(R"([Tt]hread \((\d+), ?(\d+), ?(\d+)\))");
    static const Pattern block(R"(block \((\d+), ?(\d+), ?(\d+)\))");
    if (!fault.block) fault.block = coordinates(block, text);
    const std::optional<Dim3> found = coordinates(thread, text);
    if (!fault.thread) fault.thread = found;
    return found.has_value();
}

struct Place {
    std::string function;
    std::string file;
    std::optional<std::uint32_t> line;
};

/// "f(int)+0x40 in a.cu:14", or before CUDA 12.3 "0x40 in a.cu:14:f(int)". Without line information, no "a.cu:14".
Place readPlace(const std::string& text) {
    static const Pattern withLine(R"(^(.+)\+0x[0-9a-f]+ in (.+):(\d+)$)");
    static const Pattern oldWithLine(R"(^(?:0x[0-9a-f]+ in )?([^(]+?):(\d+):(.+?)(?: \[0x[0-9a-f]+\])?$)");
    static const Pattern bare(R"(^(?:0x[0-9a-f]+ in )?(.*?)(?:\+0x[0-9a-f]+| \[0x[0-9a-f]+\])?$)");
    Place place;
    std::uint32_t line = 0;
    if (withLine.find(text, &place.function, &place.file, &line) ||
        oldWithLine.find(text, &place.file, &line, &place.function))
        place.line = line;
    else
        bare.find(text, &place.function);
    return place;
}

void setPlace(Fault& fault, const Place& place) {
    fault.kernel = place.function;
    fault.file = place.file;
    fault.line = place.line;
}

/// A line inside `__syncwarp` or `atomicAdd` helps nobody, so such a frame gives way to its caller's.
bool isToolkitHeader(const std::string& file) {
    static const Pattern header(R"(/(?:targets/[^/]+|cuda[^/]*|nvidia/[^/]+)/(?:bin/+\.\./+)?include/)");
    return header.find(file);
}

/// A line of the sanitizer's log with the indented ones below it, all without prefix and indent.
struct Paragraph {
    std::string headline;
    std::vector<std::string> details;
};

std::vector<Paragraph> readParagraphs(std::string_view log) {
    static const Pattern logLine(R"(^========= (\s*)(\S.*?)\s*$)");
    std::vector<Paragraph> paragraphs;
    std::istringstream lines{std::string(log)};
    std::string indent;
    std::string text;
    for (std::string line; std::getline(lines, line);) {
        if (!logLine.find(line, &indent, &text)) continue;
        if (indent.empty() || paragraphs.empty())
            paragraphs.push_back({.headline = text});
        else
            paragraphs.back().details.push_back(text);
    }
    return paragraphs;
}

std::optional<Fault> readRace(const Paragraph& paragraph) {
    static const Pattern first(R"(^(\w+): Race reported between (\w+) access at (.+)$)");
    static const Pattern other(R"(^and (\w+) access at (.+) \[\d+ hazards?\]$)");
    std::string severity;
    std::string access;
    std::string where;
    if (!first.find(paragraph.headline, &severity, &access, &where)) return std::nullopt;
    Fault fault{.message =
                    fmt::format("{} between this {} access", severity == "Error" ? "Race" : "Possible race", access)};
    setPlace(fault, readPlace(where));
    for (const std::string& detail : paragraph.details) {
        if (!other.find(detail, &access, &where)) continue;
        const Place place = readPlace(where);
        const std::string partner = place.line
                                        ? fmt::format(" and a {} access at {}:{}", access, place.file, *place.line)
                                        : fmt::format(" and a {} access in {}", access, place.function);
        if (fault.message.find(partner) == std::string::npos) fault.message += partner;
    }
    return fault;
}

Fault readError(const Paragraph& paragraph) {
    static const Pattern hostFrame(R"(^Host Frame: ?(.*?) ?\[0x[0-9a-f]+\](?: in (.*))?$)");
    static const Pattern pythonFrame(R"(^Host Frame: ?(.+ in .+:\d+)$)");
    static const Pattern deviceFrame(R"(^Device Frame: ?(.+)$)");
    Fault fault{.message = paragraph.headline};
    std::string explanation;
    std::string name;
    std::string module;
    bool inStack = false;
    for (const std::string& detail : paragraph.details) {
        if (detail.starts_with("at ")) {
            setPlace(fault, readPlace(detail.substr(3)));
        } else if (deviceFrame.find(detail, &name)) {
            const Place caller = readPlace(name);
            if (caller.line && isToolkitHeader(fault.file)) setPlace(fault, caller);
            fault.kernel = caller.function;  // The outermost frame is the kernel.
        } else if (hostFrame.find(detail, &name, &module)) {
            fault.stack += (fault.stack.empty() ? "" : "\n") + (name.empty() ? "?? in " + module : name);
        } else if (pythonFrame.find(detail, &name)) {
            fault.stack += (fault.stack.empty() ? "" : "\n") + name;
        } else if (detail.starts_with("Saved host backtrace")) {
            inStack = true;
        } else if (!readThread(detail, fault) && !inStack) {
            explanation += " " + detail;
        }
    }
    // Without debug information, the stack of a failed assertion stops short of its kernel.
    if (fault.kernel == "__assertfail") fault.kernel.clear();
    if (!explanation.empty()) fault.message += ":" + explanation;
    return fault;
}

/// cuda-gdb's first error, from among its reports on threads and libraries.
std::string firstComplaint(const std::string& log) {
    static const Pattern complaint(R"((?m)^(.*(?:fatal: |ptrace: |[Ee]rror).*)$)");
    std::string line;
    return complaint.find(log, &line) ? printable(line) : "its raw output has what it said";
}

/// Addresses differ from thread to thread, and they follow the colon.
std::string_view kindOf(const Fault& fault) {
    const std::string_view message = fault.message;
    return fault.thread ? message.substr(0, message.find(": ")) : message;
}

}  // namespace

void ToolFindings::add(Fault fault) {
    const auto same = std::ranges::find_if(faults, [&](const Fault& other) {
        return kindOf(other) == kindOf(fault) && other.kernel == fault.kernel && other.file == fault.file &&
               other.line == fault.line && other.stack == fault.stack;
    });
    if (same == faults.end())
        faults.push_back(std::move(fault));
    else
        same->count += fault.count;
}

ToolFindings readSanitizerLog(std::string_view log, std::string_view tool) {
    static const Pattern summary(R"(^(?:ERROR|RACECHECK|LEAK) SUMMARY: )");
    static const Pattern unlisted(R"(SUMMARY: (\d+) errors were not printed)");
    static const Pattern chatter(R"(^(?:COMPUTE-SANITIZER|Target application returned an error))");
    static const Pattern trouble(R"(^(?:Error: |Fatal: |(Internal Sanitizer |Target application ))(.*))");
    ToolFindings findings;
    bool summarised = false;
    for (const Paragraph& paragraph : readParagraphs(log)) {
        const std::string& headline = paragraph.headline;
        if (std::uint64_t count = 0; unlisted.find(headline, &count)) {
            findings.unlistedCount += count;
            findings.notices.push_back(makeNotice("check-errors-unlisted", {{"tool", tool}}, count));
        }
        summarised |= summary.find(headline);
        if (summary.find(headline) || chatter.find(headline)) continue;

        Fault fault = readRace(paragraph).value_or(readError(paragraph));
        fault.tool = tool;
        std::string subject;
        std::string rest;
        if (fault.kernel.empty() && trouble.find(headline, &subject, &rest))
            findings.failure += fmt::format("{}{}{}", findings.failure.empty() ? "" : "; ", subject, rest);
        else if (fault.kernel.empty() && headline.starts_with("Warning: "))
            findings.notices.push_back(makeNotice("check-warning", {{"tool", tool}, {"detail", fault.message}}));
        else
            findings.add(std::move(fault));
    }
    if (!summarised && findings.failure.empty()) findings.failure = "it stopped before its summary";
    return findings;
}

Result<Fault> readDebuggerLog(std::string_view log) {
    static const Pattern exception(R"(CUDA Exception: (.+))");
    static const Pattern signal(R"(received signal CUDA_EXCEPTION_\d+, (.+)\.)");
    static const Pattern focus(R"(\[(?:Current focus set|Switching focus) to CUDA (.+)\])");
    static const Pattern frame(R"((?m)^#\d+ +(?:0x[0-9a-f]+ in )?(.+?) \(.*$)");
    static const Pattern kernelFrame(R"((?m)^#\d+ +(?:0x[0-9a-f]+ in )?(.+?)(<<<.+?>>>))");
    static const Pattern errorLine(R"re((?m)^Line (\d+) of "(.+)")re");
    static const Pattern triggerLine(R"((?m)^The exception was triggered at PC .*\(([^()]+):(\d+)\)$)");
    static const Pattern frameLine(R"((?m)^#0 .* at (.+):(\d+)$)");
    const std::string text(log);
    Fault fault{.tool = "debugger", .message = "The kernel stopped on a trap or a failed assertion"};
    std::string position;
    if (!focus.find(text, &position))
        return fail("a kernel hit an exception, but cuda-gdb could not inspect it: " + firstComplaint(text));
    readThread(position, fault);
    if (!exception.find(text, &fault.message)) signal.find(text, &fault.message);
    if (!kernelFrame.find(text, &fault.kernel, &fault.launch)) frame.find(text, &fault.kernel);
    // A warp runs on for a few instructions, so its frame is only the last resort.
    std::uint32_t line = 0;
    if (errorLine.find(text, &line, &fault.file) || triggerLine.find(text, &fault.file, &line) ||
        frameLine.find(text, &fault.file, &line))
        fault.line = line;
    return fault;
}

}  // namespace kt
