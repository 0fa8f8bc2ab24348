#pragma once

#include <QObject>
#include <cstdint>
#include <optional>

#include "gui/common/trail.h"
#include "model/trace/trace.h"

namespace kt::gui {

/// The span of time in view, and the history of how it got there.
class Navigator : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    TimeSpan view() const { return m_view; }
    /// The whole run with a margin. The view stays inside.
    TimeSpan bounds() const { return m_bounds; }
    /// The GPU's work, or the whole run where there is none.
    TimeSpan home() const { return m_home; }

    /// Forgets the history and shows `home()`. Takes null for no trace.
    void reset(const Trace* trace);
    /// Takes a later snapshot, and keeps its end in view unless the user has gone elsewhere.
    void grow(const Trace& trace);

    /// From the next snapshot on, `home()` is at least this long.
    void setLeastWorkNs(std::int64_t durationNs) { m_leastWorkNs = durationNs; }

    /// One step of the history.
    void jumpTo(TimeSpan view);
    /// A part of a gesture: moves that follow each other closely make one step of the history.
    void moveTo(TimeSpan view);
    /// Shows the end at the present zoom, and stays with it while the trace grows.
    void followEnd();

    bool canGoBack() const { return m_trail.canGoBack(); }
    bool canGoForward() const { return m_trail.canGoForward(); }
    void goBack() { returnTo(m_trail.goBack(m_view)); }
    void goForward() { returnTo(m_trail.goForward(m_view)); }

Q_SIGNALS:
    void changed();

private:
    enum class Following : std::uint8_t { Nothing, Everything, End };
    void change(TimeSpan view, void (Trail<TimeSpan>::*leave)(TimeSpan));
    void returnTo(std::optional<TimeSpan> view);
    TimeSpan endView() const { return {m_bounds.endNs - m_view.durationNs(), m_bounds.endNs}; }

    TimeSpan m_view{0, 1000};
    TimeSpan m_bounds{0, 1000};
    TimeSpan m_home{0, 1000};
    std::int64_t m_leastWorkNs = 0;
    Following m_following = Following::Everything;
    Trail<TimeSpan> m_trail;
};

}  // namespace kt::gui
