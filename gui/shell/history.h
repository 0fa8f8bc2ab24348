#pragma once

#include <QObject>
#include <QString>
#include <QTimer>
#include <memory>
#include <optional>

#include "gui/common/trace_context.h"
#include "gui/common/trail.h"

namespace kt::gui {

class TimelineView;
class ViewPane;

/// Where the user has been in a workspace, for Back and Forward. All that one action changes is one step, and so is a
/// gesture on the timeline.
class History : public QObject {
    Q_OBJECT

public:
    History(TraceContext* context, TimelineView* timeline, ViewPane* pane, QObject* parent);

    bool canGoBack() const { return m_trail.canGoBack(); }
    bool canGoForward() const { return m_trail.canGoForward(); }
    void goBack();
    void goForward();
    /// What has just changed was not the user's doing, and makes no step.
    void skip();

Q_SIGNALS:
    void changed();

private:
    struct Place {
        QString view;
        std::shared_ptr<const Finding> finding;
        TraceContext::Highlight highlight;
        TimeSpan visibleSpan;
        std::optional<TimeSpan> selectedSpan;
        std::optional<EventRef> event;
    };

    Place here() const;
    void note();
    void returnTo(const std::optional<Place>& place);

    TraceContext* m_context;
    TimelineView* m_timeline;
    ViewPane* m_pane;
    Place m_now;
    Trail<Place> m_trail;
    bool m_skipping = false;
    QTimer m_actionEnd;
};

}  // namespace kt::gui
