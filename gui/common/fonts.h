#pragma once

#include <QFont>

namespace kt::gui {

/// Loads the fonts that a bundle brings, where the machine lacks its own.
void addBundledFonts();

/// For source lines and a program's output.
QFont fixedFont();

}  // namespace kt::gui
