#include "gui/common/fonts.h"

#include <QApplication>
#include <QDir>
#include <QFontDatabase>
#include <QFontInfo>
#include <QFontMetricsF>

namespace kt::gui {
namespace {

// As packaging/desktop carries them.
constexpr const char* bundledFamily = "DejaVu Sans";
constexpr const char* bundledFixedFamily = "DejaVu Sans Mono";

/// Qt lists "Serif" and its kin even on a machine without fonts, so ask what the font resolves to.
bool exists(const QFont& font) {
    return !QFontInfo(font).family().isEmpty();
}

bool isFixed(const QFont& font) {
    const QFontMetricsF metrics(font);
    return exists(font) && qFuzzyCompare(metrics.horizontalAdvance('i'), metrics.horizontalAdvance('m'));
}

}  // namespace

void addBundledFonts() {
    const QDir folder(QApplication::applicationDirPath() + "/../share/kerneltrail/fonts");
    if (!folder.exists() || isFixed(fixedFont())) return;
    const bool hasFonts = exists(QApplication::font());
    for (const QFileInfo& file : folder.entryInfoList({"*.ttf"})) QFontDatabase::addApplicationFont(file.filePath());
    if (!hasFonts) QApplication::setFont(QFont(bundledFamily, 9));
}

QFont fixedFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setStyleHint(QFont::Monospace);
    font.setPointSizeF(QApplication::font().pointSizeF() * 0.95);
    if (!isFixed(font)) font.setFamily(bundledFixedFamily);
    return font;
}

}  // namespace kt::gui
