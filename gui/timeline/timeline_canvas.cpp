#include "gui/timeline/timeline_canvas.h"

#include <QApplication>
#include <QKeyEvent>
#include <QPainter>
#include <QSettings>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/common/text.h"
#include "gui/timeline/event_text.h"
#include "gui/timeline/overlay_painter.h"
#include "model/base/names.h"

namespace kt::gui {
namespace {

constexpr int gripPx = 4;
constexpr double notch = 120;  // One step of a wheel, in eighths of a degree.

bool isGlideKey(const QKeyEvent* event) {
    const int key = event->key();
    return (key == Qt::Key_W || key == Qt::Key_A || key == Qt::Key_S || key == Qt::Key_D) &&
           (event->modifiers() & ~Qt::ShiftModifier) == Qt::NoModifier;
}

}  // namespace

TimelineCanvas::TimelineCanvas(Timeline* timeline, QWidget* parent)
    : QWidget(parent), m_timeline(timeline), m_painter(std::make_unique<ScenePainter>(*timeline, font())) {
    setAccessibleName(tr("Timeline rows"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(240, 60);
    if (const int saved = QSettings().value("layout/rowTitles").toInt(); saved > 0) m_chosenTitleWidth = saved;
    timeline->setPalette(palette());
    connect(timeline, &Timeline::changed, this, [this, view = timeline->view()]() mutable {
        if (std::exchange(view, m_timeline->view()) == m_timeline->view()) m_painter->forgetTitles();
        m_sceneIsStale = true;
        update();
    });
    connect(timeline, &Timeline::selectionChanged, this, &TimelineCanvas::announce);

    m_restTimer.setSingleShot(true);
    m_restTimer.setInterval(120);
    connect(&m_restTimer, &QTimer::timeout, this, &TimelineCanvas::readAhead);
    m_glideTimer.setTimerType(Qt::PreciseTimer);
    m_glideTimer.setInterval(16);
    connect(&m_glideTimer, &QTimer::timeout, this,
            [this] { glide(std::min(static_cast<double>(m_sinceGlide.restart()) / 1000, 0.1)); });
}

CanvasFrame TimelineCanvas::frame() const {
    const int line = m_painter->linePx();
    const int wanted = m_chosenTitleWidth.value_or(std::clamp(width() / 5, 11 * line, 16 * line));
    return {size(), std::min(std::max(wanted, 4 * line), width() * 3 / 5), m_painter->rulerPx(), m_timeline->view()};
}

std::optional<Hover> TimelineCanvas::hover() const {
    if (!m_pointer || (m_drag.gesture != Gesture::None && m_drag.gesture != Gesture::Click)) return std::nullopt;
    return hoverAt(*m_timeline, frame(), *m_pointer, m_restTimer.isActive());
}

double TimelineCanvas::zoomAnchor() const {
    const CanvasFrame now = frame();
    std::optional<double> x;
    if (const auto span = m_timeline->selectedEventSpan()) x = now.xOf(span->startNs + span->durationNs() / 2);
    if (m_pointer && m_pointer->x() >= now.plot.left()) x = m_pointer->x();
    const double anchor = x ? (*x - now.plot.left()) / now.plot.width() : 0.5;
    return anchor >= 0 && anchor <= 1 ? anchor : 0.5;
}

void TimelineCanvas::zoom(double factor) {
    m_timeline->navigator().moveTo(zoomed(m_timeline->view(), factor, zoomAnchor()));
}

void TimelineCanvas::scrollBy(int pixels) {
    if (pixels != 0) m_timeline->changeLayout([&](RowLayout& layout) { layout.setScroll(layout.scroll() + pixels); });
}

void TimelineCanvas::applyGeometry() {
    m_timeline->changeLayout(
        [&](RowLayout& layout) { layout.setGeometry(m_painter->linePx(), frame().plot.height()); });
    Q_EMIT titleWidthChanged();
}

// A screen reader has only this to go by.
void TimelineCanvas::announce() {
    QStringList lines;
    const auto& selected = m_timeline->context().selectedEvent();
    if (selected && m_timeline->trace() == m_timeline->context().trace().get()) {
        lines = describeEvent(*m_timeline->trace(), *selected, frame().viewport.bucketNs());
    } else if (const auto& cursor = m_timeline->cursor()) {
        lines << toQString(m_timeline->row(cursor->row).title);
    }
    if (const QString text = lines.join(". "); text != accessibleDescription()) setAccessibleDescription(text);
    update();
}

bool TimelineCanvas::event(QEvent* event) {
    switch (event->type()) {
    case QEvent::ShortcutOverride:
        // The menu's actions have these keys too, but an action cannot tell that a key is held.
        if (isGlideKey(static_cast<QKeyEvent*>(event))) event->accept();
        break;
    case QEvent::NativeGesture:
        if (const auto* pinch = static_cast<QNativeGestureEvent*>(event);
            pinch->gestureType() == Qt::ZoomNativeGesture) {
            m_pointer = pinch->position().toPoint();
            zoom(std::exp(-pinch->value()));
            return true;
        }
        break;
    case QEvent::ToolTip: showRowToolTip(static_cast<QHelpEvent*>(event)); return true;
    case QEvent::Leave:
        m_pointer.reset();
        update();
        break;
    case QEvent::FocusOut:
        m_heldKeys.clear();
        m_glideTimer.stop();
        break;
    case QEvent::PaletteChange: m_timeline->setPalette(palette()); break;
    case QEvent::FontChange: m_painter = std::make_unique<ScenePainter>(*m_timeline, font()); [[fallthrough]];
    case QEvent::Resize: applyGeometry(); break;
    default: break;
    }
    return QWidget::event(event);
}

void TimelineCanvas::showRowToolTip(QHelpEvent* event) {
    const Hover target = hoverAt(*m_timeline, frame(), event->pos());
    if (!target.spot || event->x() >= frame().plot.left()) return QToolTip::hideText();
    const Row& row = m_timeline->row(target.spot->row);
    QString text = toQString(row.kernel ? demangle(m_timeline->trace()->name(*row.kernel)) : row.title);
    if (!row.help.empty()) text = row.kernel ? toQString(row.help) + '\n' + text : text + '\n' + toQString(row.help);
    QToolTip::showText(event->globalPos(), plainToolTip(text), this, frame().rowRect(*target.place));
}

void TimelineCanvas::paintPicture(QPainter& painter) const {
    const CanvasFrame now = frame();
    m_painter->paint(painter, now);
    paintSelection(painter, *m_timeline, now, font(), m_timeline->context().selectedSpan());
}

const QImage& TimelineCanvas::restingScene(const CanvasFrame& now) {
    const double ratio = devicePixelRatioF();
    const QSize pixels(static_cast<int>(std::ceil(width() * ratio)), static_cast<int>(std::ceil(height() * ratio)));
    if (m_scene.size() != pixels || m_scene.devicePixelRatio() != ratio) {
        m_scene = QImage(pixels, QImage::Format_RGB32);
        m_scene.setDevicePixelRatio(ratio);
        m_scene.fill(m_timeline->style().chrome().base);
        m_sceneIsStale = true;
    }
    if (std::exchange(m_sceneIsStale, false)) {
        QPainter painter(&m_scene);
        m_painter->paint(painter, now);
    }
    return m_scene;
}

// Full detail may need many pages of a paged trace. The view stays coarse until a job has read them.
void TimelineCanvas::readAhead() {
    if (!m_timeline->trace() || !m_timeline->trace()->isPaged()) return update();
    std::vector<Strip> strips;
    for (const PlacedRow& place : m_timeline->layout().inView()) {
        const Row& row = m_timeline->row(place.row);
        if (row.kind == RowKind::Group && !row.drawsUtilisation(place.folded)) continue;
        const std::vector<Strip>& drawn = row.knows(m_timeline->view()) ? row.strips : row.streams;
        strips.insert(strips.end(), drawn.begin(), drawn.end());
    }
    m_readJob.start(
        [strips = std::move(strips), viewport = frame().viewport](Progress& progress) {
            std::vector<Bucket> buckets;
            for (const Strip& strip : strips)
                if (!progress.isCancelled()) strip.aggregate(viewport, buckets);
            return true;
        },
        [this](bool) { update(); });
}

void TimelineCanvas::paintEvent(QPaintEvent* /*event*/) {
    const CanvasFrame now = frame();
    const std::pair place(m_timeline->view(), m_timeline->layout().scroll());
    const bool moved = std::exchange(m_paintedPlace, place) != place;
    if (std::exchange(m_paintedTrace, m_timeline->trace()) != m_timeline->trace()) {
        m_restTimer.stop();
        m_readJob.cancel();
        if (m_timeline->trace() && m_timeline->trace()->isPaged()) readAhead();
    } else if (moved) {
        m_readJob.cancel();
        m_restTimer.start();
    }
    QPainter painter(this);
    if (m_restTimer.isActive() || m_readJob.isRunning()) {
        m_painter->paint(painter, now, true);
    } else {
        painter.drawImage(0, 0, restingScene(now));
    }
    paintSelection(painter, *m_timeline, now, font(), m_drag.span ? m_drag.span : m_timeline->context().selectedSpan());
    if (const auto target = hover()) paintHover(painter, *m_timeline, now, font(), *target);
}

bool TimelineCanvas::isOnDivider(QPoint point) const {
    const int distance = frame().plot.left() - point.x();
    return distance > 0 && distance <= gripPx + 1;
}

std::optional<PlacedRow> TimelineCanvas::rowEndingAt(QPoint point) const {
    constexpr int reachPx = 2;
    const QRect plot = frame().plot;
    const int y = point.y() - plot.top();
    const auto place = point.x() < plot.left() ? m_timeline->layout().at(y - reachPx) : std::nullopt;
    if (!place || y < place->bottom() - reachPx) return std::nullopt;
    const Row& row = m_timeline->row(place->row);
    return row.kind != RowKind::Group || !row.strips.empty() ? place : std::nullopt;
}

std::optional<std::int64_t> TimelineCanvas::otherEndOfSpanAt(QPoint point) const {
    const CanvasFrame now = frame();
    const auto& span = m_timeline->context().selectedSpan();
    if (!span || point.x() < now.plot.left()) return std::nullopt;
    if (std::abs(now.xOf(span->endNs) - point.x()) <= gripPx) return span->startNs;
    if (std::abs(now.xOf(span->startNs) - point.x()) <= gripPx) return span->endNs;
    return std::nullopt;
}

// Near the edge of a wide event, that edge is what the user means to measure from.
std::int64_t TimelineCanvas::snappedTimeAt(QPoint point) const {
    const CanvasFrame now = frame();
    point.setX(std::clamp(point.x(), now.plot.left(), width()));
    const auto spot = hoverAt(*m_timeline, now, point).spot;
    if (spot && spot->position) {
        const Event event = m_timeline->row(spot->row).strips[spot->strip].drawnAt(*spot->position);
        const bool isWide = event.durationNs() > 3 * gripPx * now.viewport.bucketNs();
        for (const std::int64_t edgeNs : {event.startNs, event.endNs}) {
            if (isWide && std::abs(now.xOf(edgeNs) - point.x()) <= gripPx) return edgeNs;
        }
    }
    return now.timeAt(point.x());
}

void TimelineCanvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::BackButton) return m_timeline->navigator().goBack();
    if (event->button() == Qt::ForwardButton) return m_timeline->navigator().goForward();
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) return;
    const QPoint point = event->pos();
    m_drag = {Gesture::Click, point, point, snappedTimeAt(point)};
    if (event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
        m_drag.gesture = Gesture::Pan;
        setCursor(Qt::ClosedHandCursor);
    } else if (isOnDivider(point)) {
        m_drag.gesture = Gesture::Resize;
    } else if (const auto place = rowEndingAt(point)) {
        m_drag.gesture = Gesture::ResizeRow;
        m_drag.rowKey = m_timeline->row(place->row).key;
        m_drag.rowHeight = place->height;
    } else if (const auto otherEndNs = otherEndOfSpanAt(point)) {
        m_drag.anchorNs = *otherEndNs;
    }
}

void TimelineCanvas::mouseMoveEvent(QMouseEvent* event) {
    const QPoint point = event->pos();
    const QPoint moved = point - std::exchange(m_drag.last, point);
    const QRect plot = frame().plot;
    m_pointer = point;
    if (m_drag.gesture == Gesture::Click && m_drag.start.x() >= plot.left() &&
        std::abs(point.x() - m_drag.start.x()) >= gripPx) {
        m_drag.gesture = Gesture::Measure;
    }
    switch (m_drag.gesture) {
    case Gesture::None:
        setCursor(isOnDivider(point)        ? Qt::SplitHCursor
                  : rowEndingAt(point)      ? Qt::SplitVCursor
                  : otherEndOfSpanAt(point) ? Qt::SizeHorCursor
                                            : Qt::ArrowCursor);
        break;
    case Gesture::Measure: {
        const std::int64_t timeNs = snappedTimeAt(point);
        m_drag.span = TimeSpan{std::min(timeNs, m_drag.anchorNs), std::max(timeNs, m_drag.anchorNs)};
        break;
    }
    case Gesture::Pan:
        m_timeline->navigator().moveTo(panned(m_timeline->view(), -static_cast<double>(moved.x()) / plot.width()));
        scrollBy(-moved.y());
        break;
    case Gesture::Resize:
        m_chosenTitleWidth = point.x();
        applyGeometry();
        break;
    case Gesture::ResizeRow:
        if (const auto row = m_timeline->layout().find(m_drag.rowKey))
            m_timeline->previewHeight(*row, m_drag.rowHeight + point.y() - m_drag.start.y());
        break;
    case Gesture::Click: break;
    }
    update();
}

void TimelineCanvas::mouseReleaseEvent(QMouseEvent* /*event*/) {
    const Drag drag = std::exchange(m_drag, {});
    unsetCursor();
    if (drag.gesture == Gesture::Click) click(hoverAt(*m_timeline, frame(), drag.start));
    if (drag.gesture == Gesture::ResizeRow) m_timeline->changeLayout([](RowLayout&) {});
    if (drag.gesture == Gesture::Resize && m_chosenTitleWidth)
        QSettings().setValue("layout/rowTitles", frame().plot.left());
    // Only now do the tables hear of the span, since each change makes them count again.
    if (drag.span && drag.span->durationNs() > 0) {
        m_timeline->context().selectEvent(std::nullopt);
        m_timeline->context().selectSpan(drag.span);
    }
    update();
}

void TimelineCanvas::click(const Hover& target) {
    const bool onTitle = target.point.x() < frame().plot.left();
    if (!target.spot) {
        m_timeline->context().selectEvent(std::nullopt);
        return m_timeline->context().selectSpan(std::nullopt);
    }
    const std::size_t index = target.spot->row;
    const bool isBlank = m_timeline->row(index).kind == RowKind::Group && !m_timeline->row(index).device;
    if (m_timeline->row(index).pinnable() && frame().pinRect(*target.place).contains(target.point)) {
        m_timeline->changeLayout([&](RowLayout& layout) { layout.setPinned(index, !layout.isPinned(index)); });
    } else if ((onTitle || isBlank) && m_timeline->row(index).foldable()) {
        m_timeline->changeLayout([&](RowLayout& layout) { layout.setFolded(index, !layout.isFolded(index)); });
    } else {
        m_timeline->select(*target.spot);
        if (!onTitle && !target.spot->position) m_timeline->context().selectSpan(target.step);
    }
}

void TimelineCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    const Hover target = hoverAt(*m_timeline, frame(), event->pos());
    if (event->button() == Qt::LeftButton && target.bookmark) {
        Q_EMIT bookmarkActivated(*target.bookmark);
    } else if (const auto place = rowEndingAt(event->pos())) {
        m_timeline->changeLayout([&](RowLayout& layout) { layout.setHeight(place->row, std::nullopt); });
    } else if (event->button() == Qt::LeftButton && target.spot && (target.spot->position || target.step)) {
        click(target);
        m_timeline->fit();
    } else {
        mousePressEvent(event);
    }
}

void TimelineCanvas::wheelEvent(QWheelEvent* event) {
    m_pointer = event->position().toPoint();
    const QPointF notches = QPointF(event->angleDelta()) / notch;
    // A trackpad gives pixels; a wheel gives notches.
    QPointF pixels = event->pixelDelta().isNull() ? notches * 4 * m_painter->linePx() : QPointF(event->pixelDelta());
    if (event->modifiers().testFlag(Qt::ShiftModifier) && pixels.x() == 0) pixels = pixels.transposed();
    const bool isSideways = std::abs(pixels.x()) > std::abs(pixels.y());

    if (event->modifiers().testFlag(Qt::ControlModifier) || (frame().ruler().contains(*m_pointer) && !isSideways)) {
        zoom(std::pow(0.75, notches.y()));
    } else if (isSideways) {
        m_timeline->navigator().moveTo(panned(m_timeline->view(), -pixels.x() / frame().plot.width()));
    } else {
        scrollBy(-static_cast<int>(std::lround(pixels.y())));
    }
    event->accept();
}

void TimelineCanvas::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_PageDown) return scrollBy(frame().plot.height() * 4 / 5);
    if (event->key() == Qt::Key_PageUp) return scrollBy(-frame().plot.height() * 4 / 5);
    if (!isGlideKey(event)) return QWidget::keyPressEvent(event);
    if (!m_heldKeys.insert(event->key()).second) return;
    glide(0.04);  // So that the shortest tap moves.
    m_sinceGlide.start();
    m_glideTimer.start();
}

void TimelineCanvas::keyReleaseEvent(QKeyEvent* event) {
    if (!event->isAutoRepeat()) m_heldKeys.erase(event->key());
    if (m_heldKeys.empty()) m_glideTimer.stop();
    QWidget::keyReleaseEvent(event);
}

void TimelineCanvas::glide(double seconds) {
    constexpr double doublingsPerSecond = 5;
    constexpr double viewsPerSecond = 1.2;
    if (QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier)) seconds *= 3;
    const auto axis = [&](int less, int more) { return m_heldKeys.contains(more) - m_heldKeys.contains(less); };
    const double factor = std::exp2(axis(Qt::Key_W, Qt::Key_S) * doublingsPerSecond * seconds);
    m_timeline->navigator().moveTo(panned(zoomed(m_timeline->view(), factor, zoomAnchor()),
                                          axis(Qt::Key_A, Qt::Key_D) * viewsPerSecond * seconds));
}

void TimelineCanvas::contextMenuEvent(QContextMenuEvent* event) {
    Hover target = hoverAt(*m_timeline, frame(), event->pos());
    if (event->reason() == QContextMenuEvent::Keyboard) {
        target = {.point = event->pos(), .spot = m_timeline->cursor()};
    } else if (target.spot) {
        m_timeline->select(*target.spot);
    }
    Q_EMIT menuRequested(target);
}

}  // namespace kt::gui
