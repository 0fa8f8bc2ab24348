#pragma once

#include <QObject>
#include <QString>
#include <cstddef>
#include <memory>
#include <optional>

#include "gui/common/job.h"
#include "model/analysis/analysis.h"

namespace kt::gui {

/// Works out one analysis at a time in the background, and keeps the latest.
class Analyser : public QObject {
    Q_OBJECT

public:
    struct Scope {
        TimeSpan span = TimeSpan::all();
        /// In place of the span: a stretch from the middle of the run, with at most this many events.
        std::optional<std::size_t> stretchEvents;
        QString stepMarker;

        bool operator==(const Scope&) const = default;
    };

    using QObject::QObject;

    /// Does nothing where just this has been analysed, or is being so.
    void analyse(const TracePtr& trace, const Scope& scope);
    /// Cancels, and lets go of the result.
    void forget();

    /// While the job runs, both are still those of the time before.
    const AnalysisPtr& analysis() const { return m_analysis; }
    /// Why there is no analysis, once it has been tried.
    const QString& problem() const { return m_problem; }
    Job* job() { return &m_job; }

Q_SIGNALS:
    /// With an analysis or a problem.
    void finished();

private:
    std::weak_ptr<const Trace> m_trace;  ///< With the scope, the latest that was begun.
    Scope m_scope;
    bool m_finished = false;
    AnalysisPtr m_analysis;
    QString m_problem;
    Job m_job;
};

}  // namespace kt::gui
