#pragma once

#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>
#include <QTreeWidget>

#include "gui/session/session_document.h"

namespace kt::gui {

class HistoryChart;
class Placeholder;
class TotalsBar;

/// A watched program's step time, GPU busy share and top kernels, with a button that keeps its last seconds as a run.
class LiveView : public QStackedWidget {
    Q_OBJECT

public:
    explicit LiveView(SessionDocument* document, QWidget* parent = nullptr);

private:
    QWidget* buildFigures();
    void showState();
    void showFigures();
    void showKernels(const LiveFigures& figures);
    /// Null where there is none.
    const SessionRun* latestKeptRun() const;

    SessionDocument* m_document;
    Placeholder* m_placeholder;
    QLabel* m_state;
    QPushButton* m_keep;
    QPushButton* m_openKept;
    QLabel* m_stepTime;
    QLabel* m_busyShare;
    HistoryChart* m_stepChart;
    HistoryChart* m_busyChart;
    QTreeWidget* m_kernels;
    TotalsBar* m_totals;
};

}  // namespace kt::gui
