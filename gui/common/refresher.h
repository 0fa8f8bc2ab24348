#pragma once

#include <QObject>
#include <QTimer>
#include <QWidget>
#include <functional>

#include "gui/common/job.h"
#include "gui/common/trace_context.h"

namespace kt::gui {

/// Tells a view when to recompute: after the trace or the selected span has changed, and only while the view is
/// visible. A growing trace waits for the view's job to end, so that slow work still delivers.
class Refresher : public QObject {
    Q_OBJECT

public:
    /// Belongs to `view`.
    Refresher(QWidget* view, TraceContext* context, const Job* job, std::function<void()> refresh);
    /// For a view whose job is not always the same one.
    Refresher(QWidget* view, TraceContext* context, const std::function<bool()>& isBusy, std::function<void()> refresh);

    /// Refreshes now, or when the view is next shown.
    void invalidate();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* m_view;
    std::function<void()> m_refresh;
    QTimer m_growth;
    bool m_stale = true;
};

}  // namespace kt::gui
