#include "gui/common/refresher.h"

#include <QEvent>

namespace kt::gui {

Refresher::Refresher(QWidget* view, TraceContext* context, const Job* job, std::function<void()> refresh)
    : Refresher(view, context, [job] { return job->isRunning(); }, std::move(refresh)) {}

Refresher::Refresher(QWidget* view, TraceContext* context, const std::function<bool()>& isBusy,
                     std::function<void()> refresh)
    : QObject(view), m_view(view), m_refresh(std::move(refresh)) {
    view->installEventFilter(this);
    m_growth.setInterval(500);
    connect(context, &TraceContext::traceReplaced, this, &Refresher::invalidate);
    connect(context, &TraceContext::selectedSpanChanged, this, &Refresher::invalidate);
    connect(&m_growth, &QTimer::timeout, this, [this, isBusy] {
        if (!m_stale) return m_growth.stop();
        if (!isBusy()) invalidate();
    });
    connect(context, &TraceContext::traceGrown, this, [this, isBusy] {
        m_stale = true;
        if (m_growth.isActive() || !m_view->isVisible()) return;
        m_growth.start();
        if (!isBusy()) invalidate();
    });
}

void Refresher::invalidate() {
    m_stale = !m_view->isVisible();
    m_stale ? m_growth.stop() : m_refresh();
}

bool Refresher::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Show && m_stale) invalidate();
    return false;
}

}  // namespace kt::gui
