// The part of `Commands` that hands work to someone else: as a pack, or as a web page.

#include <numeric>

#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/shell/commands.h"
#include "gui/shell/main_window.h"
#include "gui/shell/workspace.h"
#include "gui/timeline/timeline_view.h"
#include "model/base/text.h"
#include "model/pack/pack.h"
#include "model/report/analysis/analysis_output.h"
#include "model/session/run_files.h"

namespace kt::gui {

void Commands::connectHandoff(SessionDocument* session) {
    connect(session, &SessionDocument::packRequested, this, &Commands::askPack);
    connect(session, &SessionDocument::reportRequested, this, &Commands::askSaveReport);
    connect(session, &SessionDocument::openRequested, m_window, &MainWindow::open);
    connect(session, &SessionDocument::watchRequested, this, [this] { withTarget(&SessionDocument::watch); });
}

void Commands::askPack(std::vector<std::size_t> runs) {
    if (m_exportJob.isRunning()) return m_window->say(tr("Wait until the other file is written."), false);
    SessionDocument* source = document();
    Q_EMIT source->changesWanted();
    const std::vector<SessionRun>& all = source->session().runs;
    if (runs.empty()) {
        runs.resize(all.size());
        std::iota(runs.begin(), runs.end(), 0);
    }
    Session session{.name = source->title().toStdString()};
    std::size_t lacking = 0;
    for (const std::size_t run : runs) {
        // A trace from standard input cannot be read again.
        if (run >= all.size() || !diskBytesOf(all[run])) {
            ++lacking;
            continue;
        }
        session.runs.push_back(all[run]);
        if (run != source->shownRun()) continue;
        session.shownRun = session.runs.size() - 1;
        if (source->context()->trace()) session.runs.back().rows = m_window->current()->timeline()->rowChoicesAsShown();
    }
    if (session.runs.empty()) return m_window->say(tr("There is nothing to pack, because no run has a file."), true);

    const QString count = toQString(countOf(session.runs.size(), "run"));
    const QString omission =
        lacking == 0 ? QString() : tr(" It leaves out %1 with no file.").arg(toQString(countOf(lacking, "run")));
    askSavePath(m_window, tr("Pack %1 for a Colleague").arg(count), source->fileStem(),
                {tr("KernelTrail pack (*.ktpack)")}, [=, this](const QString& chosen) {
                    if (!chosen.endsWith(toQString(packExtension)))
                        return m_window->say(tr("The name of a pack must end in .ktpack."), true);
                    m_exportJob.start(
                        [session, file = chosen.toStdString()](Progress& progress) {
                            return writePack(session, file, progress);
                        },
                        [=, this](const Status& status) {
                            status ? m_window->say(tr("Packed %1 into %2.%3").arg(count, chosen, omission), false)
                                   : report(status, chosen);
                        });
                });
}

void Commands::askSaveReport() {
    if (m_exportJob.isRunning()) return m_window->say(tr("Wait until the other file is written."), false);
    SessionDocument* source = document();
    Q_EMIT source->changesWanted();
    const TraceContext& context = *source->context();
    if (!context.trace() || !source->shownRun()) return;
    const SessionRun& run = source->session().runs[*source->shownRun()];
    HtmlOptions options{.span = context.selectedSpan(), .note = run.note};
    for (const Bookmark& mark : run.bookmarks) options.bookmarks.emplace_back(mark.timeNs, mark.name);

    const auto write = [options, trace = context.trace(), known = context.analysis()](const std::string& file,
                                                                                      Progress& progress) {
        // Of a trace that is too large to analyse, the selected span is all that can be told.
        const TimeSpan span = trace->isPaged() ? options.span.value_or(TimeSpan::all()) : TimeSpan::all();
        const bool fits = known && known->graph->trace == trace &&
                          (known->graph->span == span || known->graph->span == TimeSpan::all() || !options.span);
        return (fits ? Result<AnalysisPtr>(known) : analyze(trace, span, progress))
            .and_then([&](const AnalysisPtr& analysis) { return saveAnalysisHtml(*analysis, {}, file, options); });
    };
    askSavePath(m_window, tr("Save as Web Page"), source->fileStem(), {tr("Web page (*.html)")},
                [this, write](const QString& path) {
                    m_exportJob.start(
                        [write, file = path.toStdString()](Progress& progress) { return write(file, progress); },
                        [this, path](const Status& status) { report(status, path); });
                });
}

}  // namespace kt::gui
