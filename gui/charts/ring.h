#pragma once

#include <QColor>
#include <QPainterPath>
#include <QString>
#include <QWidget>
#include <vector>

namespace kt::gui {

/// Shares of a whole, clockwise from the top.
class Ring : public QWidget {
    Q_OBJECT

public:
    struct Slice {
        double share = 0;  ///< Of 1.
        QColor color;
        QString toolTip;
    };

    using QWidget::QWidget;

    void setSlices(std::vector<Slice> slices);

Q_SIGNALS:
    void clicked(int index);

protected:
    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<QPainterPath> outlines() const;
    /// -1 for none.
    int sliceAt(QPointF point) const;

    std::vector<Slice> m_slices;
};

}  // namespace kt::gui
