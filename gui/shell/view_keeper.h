#pragma once

#include <QObject>
#include <QTimer>
#include <optional>

#include "gui/analysis/analyser.h"
#include "model/session/session.h"

namespace kt::gui {

class Workspace;

/// Keeps a workspace's zoom, selected span, finding and view in its session's run, and brings them back when that is
/// shown. It stores nothing until the user has touched the window, so a screenshot leaves no trace.
class ViewKeeper : public QObject {
    Q_OBJECT

public:
    /// Belongs to the workspace. Make it after the parts whose state it restores.
    explicit ViewKeeper(Workspace* workspace);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void restore();
    void seekFinding();
    void restoreFinding(const AnalysisPtr& ofSelection);
    void store();

    Workspace* m_workspace;
    bool m_touched = false;
    QTimer m_rest;
    std::optional<RunFinding> m_awaited;  ///< Until there is an analysis to find it in.
    Analyser m_spanAnalyser;
};

}  // namespace kt::gui
