#include "gui/charts/ring.h"

#include <QHelpEvent>
#include <QPainter>
#include <algorithm>

namespace kt::gui {

void Ring::setSlices(std::vector<Slice> slices) {
    m_slices = std::move(slices);
    update();
}

std::vector<QPainterPath> Ring::outlines() const {
    const auto circle = [this](double part) {
        const double diameter = part * std::min(width(), height());
        return QRectF((width() - diameter) / 2, (height() - diameter) / 2, diameter, diameter);
    };
    const QRectF outer = circle(0.88), inner = circle(0.6);
    std::vector<QPainterPath> paths;
    double degrees = 90;
    for (const Slice& slice : m_slices) {
        const double sweep = -360 * slice.share;
        QPainterPath& path = paths.emplace_back();
        path.arcMoveTo(outer, degrees);
        path.arcTo(outer, degrees, sweep);
        degrees += sweep;
        path.arcTo(inner, degrees, -sweep);
        path.closeSubpath();
    }
    return paths;
}

int Ring::sliceAt(QPointF point) const {
    const std::vector<QPainterPath> paths = outlines();
    const auto found = std::ranges::find_if(paths, [&](const QPainterPath& path) { return path.contains(point); });
    return found == paths.end() ? -1 : static_cast<int>(found - paths.begin());
}

bool Ring::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const int index = sliceAt(static_cast<QHelpEvent*>(event)->pos());
        setToolTip(index < 0 ? QString() : m_slices[index].toolTip);
    }
    return QWidget::event(event);
}

void Ring::mousePressEvent(QMouseEvent* event) {
    if (const int index = sliceAt(event->position()); index >= 0) Q_EMIT clicked(index);
}

void Ring::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), palette().base());
    painter.setRenderHint(QPainter::Antialiasing);
    auto slice = m_slices.begin();
    for (const QPainterPath& path : outlines()) {
        // A border would hide a thin slice.
        painter.setPen(slice->share < 0.01 ? QPen(Qt::NoPen) : QPen(palette().base(), 1.5));
        painter.setBrush((slice++)->color);
        painter.drawPath(path);
    }
}

}  // namespace kt::gui
