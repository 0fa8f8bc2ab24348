#include "gui/session/fields.h"

#include <QCheckBox>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "model/base/shell_words.h"

namespace kt::gui {

QString editableText(const std::string& bytes) {
    const std::string quoted = quoteWord(bytes);
    if (bytes.starts_with("$'")) return "$''" + toQString(quoted);  // Or it would be taken for an escape.
    return toQString(quoted.starts_with("$'") ? quoted : bytes);
}

std::string editedBytes(const QString& text) {
    std::string bytes = text.toStdString();
    if (!bytes.starts_with("$'")) return bytes;
    const auto words = splitWords(bytes);
    return words && words->size() == 1 ? words->front() : bytes;
}

QFormLayout* makeForm(QWidget* page) {
    auto* form = new QFormLayout(page);
    form->setContentsMargins(20, 18, 20, 14);
    form->setHorizontalSpacing(16);
    form->setVerticalSpacing(11);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    return form;
}

void addField(QFormLayout* form, const QString& label, QWidget* field, const QString& help, QWidget* beside) {
    field->setAccessibleName(QString(label).remove('&'));
    field->setAccessibleDescription(help);
    QBoxLayout* row = tightLayout(Qt::Horizontal);
    row->setSpacing(6);
    row->addWidget(field, 1);
    if (beside) row->addWidget(beside, 0, Qt::AlignTop);
    if (field->maximumWidth() < QWIDGETSIZE_MAX) row->addStretch();
    QBoxLayout* column = tightLayout(Qt::Vertical);
    column->setSpacing(3);
    column->addLayout(row);

    auto* box = qobject_cast<QCheckBox*>(field);
    if (!help.isEmpty()) {
        QLabel* line = plainLabel(help, "muted");
        line->setWordWrap(true);
        line->setIndent(box ? 24 : 0);
        column->addWidget(line);
    }
    if (box) {
        box->setText(label);
        return form->addRow(column);
    }
    QLabel* title = plainLabel(label);
    title->setBuddy(field);
    title->setFixedHeight(title->fontMetrics().height() + 10);
    form->addRow(title, column);
}

QLayout* titledColumn(const QString& label, QWidget* field, const QString& help) {
    field->setAccessibleName(label);
    field->setAccessibleDescription(help);
    QLabel* title = plainLabel(label);
    title->setBuddy(field);
    title->setFixedHeight(title->fontMetrics().height() + 10);
    QLabel* line = plainLabel(help, "muted");
    line->setWordWrap(true);
    auto* column = new QVBoxLayout;
    column->setContentsMargins(20, 18, 0, 14);
    column->setSpacing(8);
    column->addWidget(title);
    column->addWidget(field, 1);
    column->addWidget(line);
    return column;
}

}  // namespace kt::gui
