#include "gui/timeline/overview_strip.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "gui/common/palette.h"
#include "gui/common/text.h"
#include "gui/timeline/plot_painter.h"
#include "gui/timeline/scene_painter.h"
#include "model/base/units.h"

namespace kt::gui {
namespace {

constexpr int windowGripPx = 5;

using StripGroups = std::vector<std::vector<Strip>>;

// For each bucket, the mean share of time that the groups of strips are busy; negative where they have no event.
std::vector<double> meanBusyShares(const Viewport& viewport, const StripGroups& groups, const Progress& progress) {
    std::vector<double> shares(viewport.bucketCount(), -1);
    std::vector<Bucket> buckets;
    const double wholeNs = static_cast<double>(viewport.bucketNs()) * static_cast<double>(groups.size());
    for (const std::vector<Strip>& strips : groups) {
        if (progress.isCancelled()) break;
        buckets.assign(shares.size(), {});
        aggregateTogether(strips, viewport.bucketStartNs(0), viewport.bucketNs(), buckets);
        for (std::size_t index = 0; index < shares.size(); ++index) {
            if (buckets[index].longest == Bucket::none) continue;
            shares[index] = std::max(shares[index], 0.0) + buckets[index].busyNs / wholeNs;
        }
    }
    return shares;
}

// What is drawn behind the GPU's work: the calls, else whatever the trace has.
StripGroups hostStrips(const Trace& trace, bool hasGpuWork) {
    constexpr std::size_t mostStrips = 16;
    StripGroups strips;
    for (std::uint32_t index = 0; index < trace.trackCount() && strips.size() < mostStrips; ++index) {
        const TrackId id{index};
        const bool wanted = trace.track(id).kind == TrackKind::Api || (!hasGpuWork && !trace.track(id).device);
        if (wanted && !trace.lanes(id).empty()) strips.push_back({Strip(trace, id, 0)});
    }
    return strips;
}

}  // namespace

OverviewStrip::OverviewStrip(Timeline* timeline, QWidget* parent) : QWidget(parent), m_timeline(timeline) {
    setAccessibleName(tr("Overview of the whole run"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setMouseTracking(true);
    setFixedHeight(std::max(fontMetrics().height() * 3 / 2 + 2, 28));
    connect(&timeline->navigator(), &Navigator::changed, this, qOverload<>(&QWidget::update));
    connect(timeline, &Timeline::selectionChanged, this, qOverload<>(&QWidget::update));
    connect(&timeline->context(), &TraceContext::traceReplaced, this, [this] {
        m_sharesJob.cancel();
        m_shares = {};
        invalidate();
    });
    connect(&timeline->data(), &TimelineData::rowsChanged, this, &OverviewStrip::invalidate);
    connect(&timeline->data(), &TimelineData::hitsChanged, this, &OverviewStrip::invalidate);
}

void OverviewStrip::setCaptionWidth(int widthPx) {
    m_captionWidth = widthPx;
    invalidate();
}

void OverviewStrip::invalidate() {
    m_activity = {};
    update();
}

void OverviewStrip::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) invalidate();
    QWidget::changeEvent(event);
}

QRect OverviewStrip::plot() const {
    return {m_captionWidth, 0, std::max(width() - m_captionWidth, 1), height() - 1};
}

Viewport OverviewStrip::viewport() const {
    return {m_timeline->navigator().bounds(), plot().width()};
}

double OverviewStrip::xOf(std::int64_t timeNs) const {
    return plot().left() + viewport().nearXOf(timeNs);
}

std::int64_t OverviewStrip::timeAt(double x) const {
    return viewport().timeAt(std::clamp<double>(x - plot().left(), 0, plot().width()));
}

std::function<OverviewStrip::Shares(Progress&)> OverviewStrip::sharesMaker() const {
    StripGroups host;
    StripGroups work;
    if (const Trace* trace = m_timeline->trace()) host = hostStrips(*trace, trace->gpuSpan().has_value());
    for (const auto& [device, summary] : m_timeline->data().summaries().devices)
        work.push_back(summary.streams.empty() ? std::vector{summary.work} : summary.streams);
    return [host, work, bounds = m_timeline->navigator().bounds(), widthPx = plot().width()](Progress& progress) {
        const Viewport whole(bounds, widthPx);
        return Shares{bounds, widthPx, work.size(), meanBusyShares(whole, host, progress),
                      meanBusyShares(whole, work, progress)};
    };
}

bool OverviewStrip::fits(const Shares& shares) const {
    return shares.bounds == m_timeline->navigator().bounds() && shares.widthPx == plot().width() &&
           shares.devices == m_timeline->data().summaries().devices.size();
}

// Sparse lanes have all their pages read for this, which takes too long for the window to wait.
void OverviewStrip::readShares() {
    if (fits(m_shares) || m_sharesJob.isRunning()) return;
    m_sharesJob.start(sharesMaker(), [this](Shares shares) {
        m_shares = std::move(shares);
        invalidate();
    });
}

void OverviewStrip::paintActivity(QPainter& painter, const Shares& shares) const {
    const Chrome& chrome = m_timeline->style().chrome();
    painter.fillRect(rect(), chrome.panel);
    painter.fillRect(plot(), chrome.base);
    painter.fillRect(0, height() - 1, width(), 1, chrome.rule);
    painter.fillRect(m_captionWidth - 1, 0, 1, height(), chrome.rule);
    if (!m_timeline->trace()) return;

    const Viewport whole = viewport();
    const QRect area = plot().adjusted(0, 7, 0, 0);
    // While new ones are read, the shares are those of another width.
    const Viewport made(shares.widthPx > 0 ? shares.bounds : m_timeline->navigator().bounds(),
                        std::max(shares.widthPx, 1));
    const auto edgeOf = [&](std::size_t bucket) { return made.bucketX(bucket) * area.width() / made.widthPx(); };
    const auto paintShares = [&](const std::vector<double>& busy, const QColor& color) {
        ColumnPainter columns;
        columns.begin(area);
        for (std::size_t bucket = 0; bucket < busy.size(); ++bucket) {
            if (busy[bucket] < 0) continue;
            const int split = area.height() - std::clamp(qRound(busy[bucket] * area.height()), 2, area.height());
            columns.fill(edgeOf(bucket), edgeOf(bucket + 1), split, split, 0, color.rgb());
        }
        columns.end(painter);
    };
    // The GPUs of one recording pause together.
    if (const auto& pauses = m_timeline->data().summaries().pauses; !pauses.empty())
        for (const PauseBand& band : layOutPauses(*pauses.begin()->second, whole, plot()))
            paintPauseBand(painter, band.rect, chrome);
    paintShares(shares.host, mixColors(chrome.rule, chrome.muted, 0.3));
    paintShares(shares.work, kindColor(EventKind::Kernel, palette()));

    const QRect markArea(plot().left(), 1, plot().width(), 5);
    const TimelineData& found = m_timeline->data();
    for (const auto& [hits, color] : {std::pair(found.failedCalls(), chrome.error), {found.emphasis(), chrome.hit}})
        if (hits && !hits->partial) paintMarks(painter, whole, markArea, hits->occupancy, color);
}

void OverviewStrip::paintWindow(QPainter& painter) const {
    const Trace* trace = m_timeline->trace();
    if (!trace) return;
    const Chrome& chrome = m_timeline->style().chrome();
    const Viewport whole = viewport();
    const QRect area = plot();
    const auto pixelOf = [&](std::int64_t timeNs) {
        return area.left() + std::clamp(qRound(whole.nearXOf(timeNs)), 0, area.width() - 1);
    };
    const auto translucent = [](QColor color, int alpha) {
        color.setAlpha(alpha);
        return color;
    };
    const int left = std::min(pixelOf(m_timeline->view().startNs), area.right() - 2);
    const int right = std::max(pixelOf(m_timeline->view().endNs), left + 2);
    painter.fillRect(area.left(), 7, left - area.left(), area.height() - 7, translucent(chrome.base, 110));
    painter.fillRect(right, 7, area.right() + 1 - right, area.height() - 7, translucent(chrome.base, 110));
    if (const auto& span = m_timeline->context().selectedSpan()) {
        painter.fillRect(QRect(QPoint(pixelOf(span->startNs), 0), QPoint(pixelOf(span->endNs), area.bottom())),
                         translucent(chrome.accent, 60));
    }
    for (const TimelineBookmark& bookmark : m_timeline->bookmarks()) {
        painter.fillRect(pixelOf(trace->originNs() + bookmark.timeNs), 0, 1, area.height(), chrome.bookmark);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(chrome.accent, 1.5));
    painter.setBrush(translucent(chrome.accent, 16));
    painter.drawRoundedRect(QRectF(left + 0.5, 1, right - left, area.height() - 2), 3, 3);

    painter.setFont(smallFont(font()));
    painter.setPen(chrome.muted);
    const std::int64_t wholeNs = trace->span().durationNs();
    const QString caption = tr("Showing %1 of %2")
                                .arg(toQString(formatDuration(std::min(m_timeline->view().durationNs(), wholeNs))),
                                     toQString(formatDuration(wholeNs)));
    painter.drawText(QRect(10, 0, m_captionWidth - 14, area.height()), Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(caption, Qt::ElideRight, m_captionWidth - 14));
}

void OverviewStrip::paintPicture(QPainter& painter) const {
    Progress progress;
    painter.save();
    paintActivity(painter, sharesMaker()(progress));
    paintWindow(painter);
    painter.restore();
}

void OverviewStrip::paintEvent(QPaintEvent* /*event*/) {
    const TimeSpan bounds = m_timeline->navigator().bounds();
    const QSize pixels = size() * devicePixelRatioF();
    if (std::exchange(m_activityBounds, bounds) != bounds || m_activity.size() != pixels) {
        m_activity = QImage(pixels, QImage::Format_RGB32);
        m_activity.setDevicePixelRatio(devicePixelRatioF());
        m_activity.fill(m_timeline->style().chrome().base);
        QPainter painter(&m_activity);
        if (m_timeline->trace() && m_timeline->trace()->isPaged()) {
            readShares();
            paintActivity(painter, m_shares);
        } else {
            Progress progress;
            paintActivity(painter, sharesMaker()(progress));
        }
    }
    QPainter painter(this);
    painter.drawImage(0, 0, m_activity);
    paintWindow(painter);
}

OverviewStrip::Drag OverviewStrip::dragFrom(int x) const {
    const TimeSpan view = m_timeline->view();
    const double left = xOf(view.startNs);
    const double right = xOf(view.endNs);
    Drag drag{x, view};
    const bool hasEdges = right - left > 3 * windowGripPx;
    if (hasEdges && std::abs(x - left) <= windowGripPx) {
        drag.anchorNs = view.endNs;
    } else if (hasEdges && std::abs(x - right) <= windowGripPx) {
        drag.anchorNs = view.startNs;
    } else if (x < left - windowGripPx || x > right + windowGripPx || right - left > 0.9 * plot().width()) {
        drag.anchorNs = timeAt(x);
    }
    return drag;
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && plot().contains(event->pos())) m_drag = dragFrom(event->pos().x());
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
    const int x = event->pos().x();
    if (!m_drag) {
        return setCursor(x < m_captionWidth     ? Qt::ArrowCursor
                         : dragFrom(x).anchorNs ? Qt::SizeHorCursor
                                                : Qt::OpenHandCursor);
    }
    m_drag->moved |= std::abs(x - m_drag->startX) > 2;
    if (!m_drag->moved) return;
    const std::int64_t timeNs = timeAt(x);
    const std::int64_t shiftNs = timeNs - timeAt(m_drag->startX);
    m_timeline->navigator().moveTo(
        m_drag->anchorNs ? TimeSpan{std::min(timeNs, *m_drag->anchorNs), std::max(timeNs, *m_drag->anchorNs)}
                         : TimeSpan{m_drag->startView.startNs + shiftNs, m_drag->startView.endNs + shiftNs});
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const auto drag = std::exchange(m_drag, std::nullopt);
    if (drag && !drag->moved) m_timeline->navigator().jumpTo(centredOn(m_timeline->view(), timeAt(drag->startX)));
}

void OverviewStrip::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    m_timeline->navigator().jumpTo(m_timeline->navigator().bounds());
}

void OverviewStrip::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / 120;
    m_timeline->navigator().moveTo(
        panned(zoomed(m_timeline->view(), std::pow(0.75, notches.y()), 0.5), -notches.x() / 5));
}

}  // namespace kt::gui
