#pragma once

#include <QImage>
#include <QWidget>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "gui/common/job.h"
#include "gui/timeline/timeline.h"

namespace kt::gui {

/// The whole run in one strip, with a window on what the timeline shows. Dragging the window moves it, dragging its
/// edge resizes it, and dragging elsewhere draws a new one.
class OverviewStrip : public QWidget {
    Q_OBJECT

public:
    explicit OverviewStrip(Timeline* timeline, QWidget* parent = nullptr);

    /// Leaves room on the left for a caption, so that the strip lines up with the plots.
    void setCaptionWidth(int widthPx);
    void paintPicture(QPainter& painter) const;
    double xOf(std::int64_t timeNs) const;

protected:
    void changeEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    struct Drag {
        int startX = 0;
        TimeSpan startView;
        std::optional<std::int64_t> anchorNs;  ///< The edge that stays; none while the window moves whole.
        bool moved = false;
    };

    /// How busy the host and the GPUs are in each bucket of the whole run.
    struct Shares {
        TimeSpan bounds;
        int widthPx = 0;
        std::size_t devices = 0;
        std::vector<double> host;
        std::vector<double> work;
    };

    /// Gives a function that owns all that it reads.
    std::function<Shares(Progress&)> sharesMaker() const;
    bool fits(const Shares& shares) const;
    void readShares();
    QRect plot() const;
    Viewport viewport() const;
    std::int64_t timeAt(double x) const;
    Drag dragFrom(int x) const;
    void invalidate();
    void paintActivity(QPainter& painter, const Shares& shares) const;
    void paintWindow(QPainter& painter) const;

    Timeline* m_timeline;
    int m_captionWidth = 0;
    Shares m_shares;  ///< Of a paged trace, which does not grow.
    Job m_sharesJob;
    QImage m_activity;
    TimeSpan m_activityBounds;
    std::optional<Drag> m_drag;
};

}  // namespace kt::gui
