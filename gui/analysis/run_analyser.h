#pragma once

#include <QString>
#include <QTimer>

#include "gui/analysis/analyser.h"
#include "gui/common/trace_context.h"

namespace kt::gui {

/// Keeps `TraceContext::analysis()` up to date. A growing trace is analysed when it rests, or when a view asks.
class RunAnalyser : public Analyser {
    Q_OBJECT

public:
    /// The one of a context, to which it belongs. It is made on first use.
    static RunAnalyser* of(TraceContext* context);

    /// False where the trace has so many events that only a stretch of it is analysed unasked.
    bool coversRun() const;
    /// Does nothing where the present trace has been analysed, or is being so.
    void refresh();
    /// The range, mark or kernel with which each step begins. Empty to have the steps found.
    const QString& stepMarker() const { return m_stepMarker; }
    void setStepMarker(const QString& marker);

private:
    explicit RunAnalyser(TraceContext* context);

    TraceContext* m_context;
    QString m_stepMarker;
    QTimer m_rest;
};

}  // namespace kt::gui
