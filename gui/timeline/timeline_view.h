#pragma once

#include <QList>
#include <QWidget>
#include <cstdint>
#include <vector>

#include "gui/common/trace_context.h"
#include "gui/timeline/bookmark.h"
#include "model/session/row_choices.h"

class QAction;

namespace kt::gui {

class Timeline;
class TimelineActions;
class TimelineCanvas;
class OverviewStrip;

/// The timeline with its own toolbar. It follows its context, and needs nothing else from its host.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(TraceContext* context, QWidget* parent = nullptr);
    ~TimelineView() override;

    /// For a menu, with separators and submenus. Their shortcuts are already bound to this view.
    QList<QAction*> menuActions() const;

    /// Sorted by time. Replacing the trace clears them without a signal, so set them after it.
    std::vector<TimelineBookmark> bookmarks() const;
    /// Sends no signal.
    void setBookmarks(std::vector<TimelineBookmark> bookmarks);

    /// Replacing the trace clears these too.
    const RowChoices& rowChoices() const { return m_rowChoices; }
    /// Those that give the same rows in a window of any size.
    RowChoices rowChoicesAsShown() const;
    /// Sends no signal.
    void setRowChoices(const RowChoices& choices);

    /// Draws what is in view, without toolbar or scroll bar, from (0, 0) to `pictureSize()`: as shapes and text, so
    /// that SVG and PDF stay sharp.
    void paintPicture(QPainter& painter) const;
    QSize pictureSize() const;

    /// The time in view.
    TimeSpan visibleSpan() const;
    void setVisibleSpan(TimeSpan span);
    /// As it does until it is first moved.
    bool showsAllWork() const;
    /// Leaves room for this much time from the GPU's first work on, so that runs of different lengths share a scale.
    void setLeastWorkNs(std::int64_t durationNs);
    /// For a host that has no kernel page and collects no metrics.
    void disableKernelCommands();
    /// For a host whose own Back and Forward cover the zoom.
    void leaveHistoryToHost();

Q_SIGNALS:
    /// The user added, renamed or removed one.
    void bookmarksChanged();
    /// A row was folded, pinned, hidden or resized, or that was undone.
    void rowChoicesChanged();
    void visibleSpanChanged();
    /// The zoom comes a moment after the context's `findingChanged`, but belongs to the same action.
    void aboutToZoomToFinding();

private:
    QWidget* makeRows();

    Timeline* m_timeline;
    TimelineCanvas* m_canvas;
    OverviewStrip* m_overview;
    TimelineActions* m_actions;
    RowChoices m_rowChoices;
};

}  // namespace kt::gui
