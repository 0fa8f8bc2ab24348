#include "gui/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QProxyStyle>
#include <QSettings>
#include <QSvgRenderer>
#include <QTreeView>
#include <algorithm>
#include <map>

#include "gui/common/palette.h"
#include "model/base/os/system.h"

namespace kt::gui {
namespace {

QByteArray readResource(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// Replaces the grey in which the icons are drawn.
class TintedIconEngine final : public QIconEngine {
public:
    TintedIconEngine(QString name, const QColor& color) : m_name(std::move(name)), m_color(color) {}

    QIconEngine* clone() const override { return new TintedIconEngine(m_name, m_color); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State state) override {
        const int side = qRound(std::min(rect.width(), rect.height()) * painter->device()->devicePixelRatioF());
        painter->drawPixmap(rect, pixmap({side, side}, mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QString color = colorFor(mode).name();
        const QString key = QString("kt-%1%2-%3").arg(m_name, color).arg(size.width());
        QPixmap image;
        if (size.isEmpty() || QPixmapCache::find(key, &image)) return image;
        image = QPixmap(size);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        QSvgRenderer(readResource(":/icons/" + m_name + ".svg").replace("#808894", color.toLatin1())).render(&painter);
        painter.end();
        QPixmapCache::insert(key, image);
        return image;
    }

private:
    QColor colorFor(QIcon::Mode mode) const {
        const QPalette palette = QApplication::palette();
        if (mode == QIcon::Disabled) return palette.color(QPalette::Disabled, QPalette::Text);
        return m_color.isValid() ? m_color : mixColors(palette.text().color(), palette.base().color(), 0.25);
    }

    QString m_name;
    QColor m_color;
};

/// Gives the cells of trees their margins, which a style sheet can do only for some of them.
class Style final : public QProxyStyle {
public:
    Style() : QProxyStyle("Fusion") {}

    int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override {
        const bool isCellMargin = metric == PM_FocusFrameHMargin && qobject_cast<const QTreeView*>(widget);
        return isCellMargin ? 5 : QProxyStyle::pixelMetric(metric, option, widget);
    }
};

std::map<QString, QColor> themeColors(bool dark) {
    const auto pick = [dark](QRgb light, QRgb night) { return QColor(dark ? night : light); };
    return {{"window", pick(0xf4f5f8, 0x22252c)},    {"base", pick(0xffffff, 0x191b20)},
            {"stripe", pick(0xf9fafc, 0x1d2026)},    {"hover", pick(0xe9ebf0, 0x2d313a)},
            {"rule", pick(0xe1e4ea, 0x31353e)},      {"border", pick(0xcdd2db, 0x434955)},
            {"text", pick(0x1c2230, 0xe3e6ec)},      {"muted", pick(0x5f6878, 0x9ba3b1)},
            {"disabled", pick(0xa3aab7, 0x646c7a)},  {"accent", pick(0x2b6be0, 0x3673e0)},
            {"pressed", pick(0x2059c4, 0x4a84ec)},   {"link", pick(0x2160cf, 0x7fb0ff)},
            {"selection", pick(0xdfeafd, 0x263a5c)}, {"failure", pick(0xfde8e7, 0x4a2628)}};
}

QPalette makePalette(const std::map<QString, QColor>& colors) {
    QPalette palette(colors.at("window"), colors.at("window"));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, colors.at("text"));
        palette.setColor(QPalette::Disabled, role, colors.at("disabled"));
    }
    palette.setColor(QPalette::Base, colors.at("base"));
    palette.setColor(QPalette::AlternateBase, colors.at("stripe"));
    palette.setColor(QPalette::ToolTipBase, colors.at("base"));
    palette.setColor(QPalette::PlaceholderText, colors.at("muted"));
    palette.setColor(QPalette::Mid, colors.at("border"));
    palette.setColor(QPalette::Midlight, colors.at("rule"));
    palette.setColor(QPalette::Highlight, colors.at("accent"));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, colors.at("link"));
    palette.setColor(QPalette::LinkVisited, colors.at("link"));
    return palette;
}

/// Where no desktop has chosen a font, Qt falls back to a wide one at a small size.
void chooseFont() {
    QFont font = QApplication::font();
    if (font.family() != "Sans Serif" && font.family() != "DejaVu Sans" && font.family() != "Helvetica") return;
    if (os::isWindows) {
        font.setFamily(QFontDatabase::hasFamily("Segoe UI") ? "Segoe UI" : "Tahoma");  // Wine has only the second.
    } else {
        font.setFamilies({"Inter", "Noto Sans", "Cantarell", "Liberation Sans", font.family()});
    }
    font.setPointSizeF(9.5);
    font.setStyleStrategy(QFont::PreferNoShaping);  // Inter would draw the x of "128x64" as a times sign.
    QApplication::setFont(font);
}

}  // namespace

void applyTheme(Theme theme) {
    static const bool systemIsDark = [] {
        const bool dark = isDark(QApplication::palette());
        QApplication::setStyle(new Style);
        QApplication::setWindowIcon(icon("kerneltrail"));
        chooseFont();
        return dark;
    }();
    const auto colors = themeColors(theme == Theme::System ? systemIsDark : theme == Theme::Dark);
    QString sheet = readResource(":/theme.qss");
    for (const auto& [name, color] : colors) sheet.replace('@' + name, color.name());
    QApplication::setPalette(makePalette(colors));
    qApp->setStyleSheet(sheet);
}

void chooseTheme(Theme theme) {
    QSettings().setValue("theme", static_cast<int>(theme));
    applyTheme(theme);
}

Theme chosenTheme() {
    return static_cast<Theme>(std::clamp(QSettings().value("theme").toInt(), 0, static_cast<int>(Theme::Dark)));
}

QIcon icon(const QString& name, const QColor& color) {
    return QIcon(new TintedIconEngine(name, color));
}

}  // namespace kt::gui
