#pragma once

// Names come from other people's programs and files. Qt would take `<b>` for markup and `&` for a mnemonic.

#include <QLabel>
#include <QString>
#include <string>
#include <string_view>

namespace kt::gui {

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// A message of the model, in the window's words, with a capital and a full stop.
QString sentence(std::string_view message);

/// The short name, with template arguments that are brief, since they may be all that tells two entries of a list
/// apart.
std::string listedName(std::string_view name);

/// For a label that wraps: a time stays with its unit, and a name that is too long for a line may break.
QString wrappable(QString text);

/// A tooltip that shows `text` as it is, wrapped, and cut where it would fill the screen.
QString plainToolTip(const QString& text);
/// For a tab, button or menu item.
QString withoutMnemonics(QString text);

/// A label that never takes its text for markup. `role` is "title", "heading", "muted" or null.
QLabel* plainLabel(const QString& text = {}, const char* role = nullptr, QWidget* parent = nullptr);

/// One line of plain text that gives way when room is short, and then has the whole as its tooltip.
class ElidedLabel : public QLabel {
    Q_OBJECT

public:
    explicit ElidedLabel(const char* role = nullptr, QWidget* parent = nullptr);
    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
};

}  // namespace kt::gui
