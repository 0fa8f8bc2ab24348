#pragma once

// The parts of the session's forms.

#include <QFormLayout>
#include <QString>
#include <string>

namespace kt::gui {

/// Bytes as a field shows them: as they are, or as $'...' where they are not UTF-8 or hold control characters.
QString editableText(const std::string& bytes);
/// Undoes `editableText`.
std::string editedBytes(const QString& text);

/// A roomy form on `page`.
QFormLayout* makeForm(QWidget* page);

/// Adds a field, with its label as its accessible name, and a line of help under it.
void addField(QFormLayout* form, const QString& label, QWidget* field, const QString& help = {},
              QWidget* beside = nullptr);

/// The same for a field that fills a column of its own.
QLayout* titledColumn(const QString& label, QWidget* field, const QString& help);

}  // namespace kt::gui
