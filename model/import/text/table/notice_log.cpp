#include "model/import/text/table/notice_log.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/base/text.h"
#include "model/schema/notices.h"

namespace kt::tabular {

std::string quotedText(std::string_view text, std::size_t width) {
    return fmt::format("'{}'", elide(printable(text.substr(0, 4 * width + 4)), width));
}

std::uint64_t NoticeLog::lineInFile(std::uint64_t line) const {
    return line == 0 || m_lineNumbers.empty() ? line
                                              : m_lineNumbers[std::min<std::uint64_t>(line, m_lineNumbers.size()) - 1];
}

std::string NoticeLog::describe(const Place& place, std::string_view problem) const {
    std::string text = m_fileName;
    if (place.line != 0) text += fmt::format(", line {}", lineInFile(place.line));
    if (!place.column.empty()) text += ", column " + quotedText(place.column);
    text += ": ";
    if (place.value) text += place.value->empty() ? "an empty cell " : quotedText(*place.value) + ' ';
    return text.append(problem);
}

void NoticeLog::add(Severity severity, const Place& place, std::string_view problem, std::string_view outcome) {
    constexpr std::size_t mostNotices = 100;
    m_key.assign(problem).append(outcome).append(place.column);
    if (m_entries.size() >= mostNotices && !m_indexes.contains(m_key)) {
        m_key = severity == Severity::Warning ? "further problems" : "further remarks";
    }
    const auto [found, isNew] = m_indexes.try_emplace(m_key, m_entries.size());
    if (!isNew) {
        Entry& entry = m_entries[found->second];
        ++entry.notice.count;
        entry.lastLine = lineInFile(place.line);
        return;
    }
    Notice notice =
        makeNotice(severity == Severity::Warning ? NoticeCode("table-repair") : "table-remark",
                   {{"file", m_fileName}, {"place", describe(place, "")}, {"problem", problem}, {"outcome", outcome}});
    if (place.line != 0) notice.line = lineInFile(place.line);
    m_entries.push_back({std::move(notice), lineInFile(place.line)});
}

void NoticeLog::warn(const Place& place, std::string_view problem, std::string_view outcome) {
    if (m_strict) {
        fail(place, fmt::format("{} (without --strict, {})", problem, outcome));
    } else {
        add(Severity::Warning, place, problem, outcome);
    }
}

void NoticeLog::inform(const Place& place, std::string_view message) {
    add(Severity::Info, place, message, {});
}

void NoticeLog::fail(const Place& place, std::string_view message) {
    if (!m_error) m_error = describe(place, message);
}

std::vector<Notice> NoticeLog::notices() const {
    std::vector<Notice> notices;
    for (const auto& [notice, lastLine] : m_entries) {
        notices.push_back(notice);
        if (!notice.line) {
            notices.back().count = 1;
        } else if (notice.count > 1) {
            notices.back().message += fmt::format(" (and {} more, the last at line {})", notice.count - 1, lastLine);
        }
    }
    return notices;
}

}  // namespace kt::tabular
