#include "gui/session/console_view.h"

#include <QFile>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/common/wording.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

// Laying out more at a time, or longer lines, would hold up the window.
constexpr qint64 mostBytesAtOnce = 48 * 1024;
constexpr qsizetype mostLinesAtOnce = 1000;
constexpr int longestLine = 2000;

/// The recorder writes to the program's terminal, and its lines begin with its name.
void rewordOwnLine(QTextCursor line) {
    static const QString lead = "kerneltrail: ";
    const QString text = line.block().text();
    if (!text.startsWith(lead)) return;
    const QString worded = lead + inWindowWords(text.mid(lead.size()).toStdString());
    if (worded == text) return;
    line.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
    line.insertText(worded);
}

}  // namespace

ConsoleView::ConsoleView(SessionDocument* document, QWidget* parent) : QPlainTextEdit(parent), m_document(document) {
    setAccessibleName(tr("Console"));
    showAsCode(this);
    setLineWrapMode(WidgetWidth);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    setMaximumBlockCount(20'000);
    setPlaceholderText(tr("No output. What the program writes appears here when it runs."));
    connect(document, &SessionDocument::stateChanged, this, &ConsoleView::catchUp);
}

void ConsoleView::showEvent(QShowEvent* event) {
    QPlainTextEdit::showEvent(event);
    catchUp();
}

void ConsoleView::catchUp() {
    if (!isVisible()) return;
    const auto& shown = m_document->shownRun();
    const SessionRun* run = shown ? &m_document->session().runs[*shown] : nullptr;
    const QString path = run && !run->files.empty() ? logPathOf(toQString(run->files.front())) : QString();
    if (std::exchange(m_path, path) != path) {
        clear();
        m_position = 0;
        m_decoder.resetState();
        m_unfinishedCode.clear();
        m_linesUp = 0;
    }
    QFile log(m_path);
    if (m_path.isEmpty() || !log.open(QIODevice::ReadOnly) || log.size() <= m_position) return;

    const qint64 start = std::max(m_position, log.size() - mostBytesAtOnce);
    log.seek(start);
    QByteArray bytes = log.read(mostBytesAtOnce);
    const qint64 end = start + bytes.size();
    qsizetype cut = 0;
    for (qsizetype lines = bytes.count('\n'); lines > mostLinesAtOnce; --lines) cut = bytes.indexOf('\n', cut) + 1;
    bytes.remove(0, cut);
    if (const qint64 skipped = start + cut - m_position; skipped > 0) {
        m_unfinishedCode.clear();
        m_linesUp = 0;
        write(tr("\n[%1 not shown here; all output is in %2]\n").arg(toQString(formatBytes(skipped)), m_path));
    }
    m_position = end;
    write(m_decoder.decode(bytes));
}

void ConsoleView::write(QString text) {
    static const QRegularExpression unfinishedCode(R"(\x1b(\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]?)\z)");
    // A control sequence, a title or a link, a short escape, a control character, or text.
    static const QRegularExpression pieces(
        QString(R"(\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~])"
                R"(|[\x00-\x08\x0a-\x1f]|([^\x00-\x08\x0a-\x1f]{1,%1}))")
            .arg(longestLine));
    text.prepend(m_unfinishedCode);
    m_unfinishedCode = unfinishedCode.match(text).captured();
    text.chop(m_unfinishedCode.size());

    QScrollBar* bar = verticalScrollBar();
    const bool follows = bar->value() == bar->maximum();
    QTextCursor cursor(document());
    const auto toLineEnd = [&] {
        m_linesUp = std::min(m_linesUp, document()->blockCount() - 1);
        cursor.setPosition(document()->findBlockByNumber(document()->blockCount() - 1 - m_linesUp).position());
        cursor.movePosition(QTextCursor::EndOfBlock);
    };
    const auto eraseLine = [&] {
        cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
        cursor.removeSelectedText();
    };
    toLineEnd();
    cursor.beginEditBlock();
    for (const QRegularExpressionMatch& match : pieces.globalMatch(text)) {
        const QString piece = match.captured();
        const QString command = match.captured(2);
        const int count = match.captured(1).toInt();
        if (match.hasCaptured(3)) {
            if (std::exchange(m_overwritesLine, false)) eraseLine();
            if (cursor.block().length() > longestLine) cursor.insertBlock();
            cursor.insertText(piece);
        } else if (piece == "\n") {
            rewordOwnLine(cursor);
            toLineEnd();
            m_overwritesLine = m_linesUp > 0;
            if (m_linesUp == 0) cursor.insertBlock();
            m_linesUp = std::max(m_linesUp - 1, 0);
            toLineEnd();
        } else if (piece == "\r" || (command == "G" && count <= 1)) {
            m_overwritesLine = true;
        } else if (piece == "\b" && !cursor.atBlockStart()) {
            cursor.deletePreviousChar();
        } else if (command == "A" || command == "F") {
            m_linesUp += std::clamp(count, 1, 100);
            m_overwritesLine = true;
            toLineEnd();
        } else if (command == "K" && (count > 0 || m_overwritesLine)) {
            eraseLine();
        }
    }
    cursor.endEditBlock();
    if (follows) bar->setValue(bar->maximum());
}

}  // namespace kt::gui
