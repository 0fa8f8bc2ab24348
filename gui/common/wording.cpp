#include "gui/common/wording.h"

#include <QRegularExpression>
#include <functional>
#include <vector>

#include "gui/common/text.h"
#include "model/report/reports.h"
#include "model/session/settings.h"

namespace kt::gui {
namespace {

struct Rewording {
    QRegularExpression pattern;
    std::function<QString(const QRegularExpressionMatch&)> words;
};

/// A flag of `record`, perhaps with its value. It captures "no-", the key and the value.
QString settingFlagPattern() {
    QStringList keys, values{"overview", "full"};
    for (const SettingSpec& spec : settingSpecs()) {
        keys << toQString(spec.key);
        for (const std::string_view choice : spec.choices) values << toQString(choice);
    }
    return QString(R"(--(no-)?(%1)(?: (%2)| PATH)?(?=[.,;:)]*(?: |$)))").arg(keys.join('|'), values.join('|'));
}

/// "add --wait all" becomes "use “Wait for” set to all in Session Settings".
QString settingsInWords(const QRegularExpressionMatch& found) {
    static const QRegularExpression flag(settingFlagPattern());
    const QString list = found.captured("list");
    QString words = found.captured("lead");
    words.replace("add ", "use ").replace("leave out ", "turn off ").replace("Give a ", "Set ");
    qsizetype done = 0;
    for (const QRegularExpressionMatch& setting : flag.globalMatch(list)) {
        words += list.mid(done, setting.capturedStart() - done);
        words += QString("“%1”").arg(toQString(findSetting(setting.captured(2).toStdString())->label));
        if (setting.hasCaptured(1)) words += " off";
        if (setting.hasCaptured(3)) words += " set to " + setting.captured(3);
        done = setting.capturedEnd();
    }
    return words + found.captured("quoted") + " in Session Settings";
}

QString reportInWords(const QRegularExpressionMatch& found) {
    const Report* report = findReport(found.captured(1).toStdString());
    return report ? QString("the table “%1” lists").arg(toQString(report->title)) : found.captured();
}

/// Of those that match at the same place, the first holds.
std::vector<Rewording> makeRewordings() {
    // clang-format off
    const std::vector<std::pair<const char*, const char*>> phrases{
        {"run `kerneltrail doctor`", "see what the status bar says of this machine"},
        {R"("kerneltrail doctor" tells)", "the status bar tells"},
        {"'kerneltrail check' looks", "Run > Check for Errors looks"},
        {"run `kerneltrail control start`", "use Run > Resume Recording"},
        {R"(, "kerneltrail control start" or the toolbar)", " or Run > Resume Recording"},
        {"--sync-launches(?= names the very)", "“Wait after each launch” in Session Settings"},
        {"`kerneltrail check`(?= the line)", "Run > Check for Errors"},
        {R"(run: kerneltrail export - -o \w+\.ktrace < .*)", "use File > Save a Repaired Copy."},
        {R"(kerneltrail control(?= do not|\. Metrics))", "Run > Pause Recording"},
        {R"("kerneltrail record --list-metrics" lists)", "The Counters page of Session Settings lists"},
        {"'kerneltrail record -- PROGRAM' makes", "File > New Session makes"},
        {"Record with kerneltrail record,", "Record with File > New Session,"},
        {"open it in kerneltrail-gui, or run it with 'kerneltrail record --session'", "open it with File > Open"},
        {"as kerneltrail stats lists it", "as the tables list it"},
        {"; kerneltrail stats lists the kernels", "; the Kernels view lists them"},
        {"For all of it: kerneltrail fetch .* --force", "Run > Fetch the Rest gets all of it"},
        {"first cut each with 'kerneltrail export FILE --from T --to T'", "first cut each: select a span and use File > Export"},
        {"(?:, such as)? with --from and --to", " by dragging over the timeline"},
        {", or (?:give |add )?--force to replace it", ""},
        {"another machine with --host", "another machine with “SSH host” in Session Settings"},
        {"--assembly(?= needs)", "“Stalls by instruction”"},
        {"--hang-timeout expired", "the time in “Give up on a kernel after” ran out"},
        {"--kernels(?= '.*' is no regular expression)", "“Kernels to measure”"},
        {"--separator says what parts its columns; without a header, number them from 1, as in --column name=1 --column duration=2",
         "File > Import Table lets you choose its separator and columns"},
        {"--column ROLE=HEADER corrects", "File > Import Table corrects"},
        {"--column names a header", "File > Import Table was given a header"},
        {"--time-unit sets both", "“Time unit” in File > Import Table sets both"},
        {R"(with --column \S+=HEADER)", "in File > Import Table"},
        {R"(with --decimal-mark \. or --decimal-mark ,)", "with “Decimal mark” in File > Import Table"},
        {"give --decimal-mark ,", "choose the comma as “Decimal mark” in File > Import Table"},
        {"with --time-unit ns, us, ms or s", "with “Time unit” in File > Import Table"},
        {"with --size-unit B, KB, KiB, MB or MiB", "with “Size unit” in File > Import Table"},
    };
    // clang-format on
    std::vector<Rewording> all;
    all.reserve(phrases.size() + 3);
    for (const auto& [pattern, words] : phrases)
        all.push_back({QRegularExpression(pattern), [text = QString(words)](const auto&) { return text; }});
    all.push_back({QRegularExpression("`?kerneltrail stats --report ([a-z-]+)`? lists"), reportInWords});
    const QString leads =
        "with|add|use|give|Give a|Lower|shorten|higher|despite|Correct|leave out|fewer to|matches|name "
        "after|time:|processes,";
    all.push_back({QRegularExpression(
                       QString(R"((?<![^ (])(?<lead>(?:%1) )(?<list>%2(?:(?:,|,? or|,? and) %2)*)(?<quoted> '[^']*')?)")
                           .arg(leads, settingFlagPattern())),
                   settingsInWords});
    all.push_back(
        {QRegularExpression(R"((?<![^ (])(["']).*?\1(?!\w))"), [](const auto& found) { return found.captured(); }});
    return all;
}

}  // namespace

QString inWindowWords(std::string_view message) {
    QString text = toQString(message);
    if (!text.contains("--") && !text.contains("kerneltrail")) return text;
    static const std::vector<Rewording> rewordings = makeRewordings();
    for (qsizetype done = 0;;) {
        QRegularExpressionMatch first;
        const Rewording* chosen = nullptr;
        for (const Rewording& rewording : rewordings) {
            const QRegularExpressionMatch found = rewording.pattern.match(text, done);
            if (!found.hasMatch() || (chosen && found.capturedStart() >= first.capturedStart())) continue;
            first = found;
            chosen = &rewording;
        }
        if (!chosen) return text;
        const QString words = chosen->words(first);
        done = first.capturedStart() + words.size();
        text.replace(first.capturedStart(), first.capturedLength(), words);
    }
}

TablePtr withWindowWords(const TablePtr& notices) {
    const std::span<const Column> columns = notices->columns();
    auto table = std::make_shared<ValueTable>(std::vector(columns.begin(), columns.end()));
    for (std::size_t row = 0; row < notices->rowCount(); ++row) {
        std::vector<Cell> cells;
        for (std::size_t column = 0; column < columns.size(); ++column) {
            auto* text = std::get_if<std::string>(&cells.emplace_back(notices->cell(row, column)));
            if (text && columns[column].key == "message") *text = inWindowWords(*text).toStdString();
        }
        table->addRow(std::move(cells));
    }
    return table;
}

}  // namespace kt::gui
