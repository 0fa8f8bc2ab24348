#include "gui/common/text.h"

#include <QHelpEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QToolTip>

#include "gui/common/wording.h"
#include "model/base/message.h"
#include "model/base/names.h"

namespace kt::gui {

QString sentence(std::string_view message) {
    QString text = inWindowWords(printableMessage(message.substr(0, message.find_last_not_of(" \n") + 1))).trimmed();
    if (text.isEmpty()) return text;
    // A file's name keeps its case.
    const QString first = text.section(' ', 0, 0);
    if (std::ranges::all_of(first, [](QChar letter) { return letter.isLower(); })) text[0] = text[0].toUpper();
    return text.endsWith('.') || text.endsWith('?') ? text : text + '.';
}

std::string listedName(std::string_view name) {
    constexpr std::size_t briefArguments = 24;
    std::string label = shortName(name);
    const std::size_t start = name.find(label + '<');
    const std::size_t end = name.find(">(", start);
    if (end == std::string_view::npos || end - start > label.size() + briefArguments) return label;
    return std::string(name.substr(start, end + 1 - start));
}

QString wrappable(QString text) {
    static const QRegularExpression time(R"((?<=\d) (?=[num]?s\b))");
    static const QRegularExpression longWord(R"(\S{48,})");
    static const QRegularExpression joint("(::|[#(<])");
    text.replace(time, QChar(QChar::Nbsp));
    for (auto word = longWord.match(text); word.hasMatch();) {
        const QString broken = word.captured().replace(joint, QString("\\1") + QChar(0x200b));
        const qsizetype start = word.capturedStart();
        text.replace(start, word.capturedLength(), broken);
        word = longWord.match(text, start + broken.size());
    }
    return text;
}

QString plainToolTip(const QString& text) {
    constexpr qsizetype longest = 1200;
    if (text.isEmpty()) return {};
    QString shown = text.size() > longest ? text.left(longest) + "…" : text;
    const bool wraps = shown.size() > 100;
    if (wraps) shown.replace("::", QString("::") + QChar(0x200b));  // Lets a template break.
    return QString("<p style='white-space:%1'>%2</p>").arg(wraps ? "pre-wrap" : "pre", shown.toHtmlEscaped());
}

QString withoutMnemonics(QString text) {
    return text.replace('&', "&&");
}

QLabel* plainLabel(const QString& text, const char* role, QWidget* parent) {
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("role", QString(role));
    label->setText(text);
    return label;
}

ElidedLabel::ElidedLabel(const char* role, QWidget* parent) : QLabel(parent) {
    setTextFormat(Qt::PlainText);
    setProperty("role", QString(role));
}

QSize ElidedLabel::minimumSizeHint() const {
    return {0, fontMetrics().height()};
}

bool ElidedLabel::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || sizeHint().width() <= width()) return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
    return true;
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.drawText(contentsRect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                     fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

}  // namespace kt::gui
