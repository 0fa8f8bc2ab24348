#include "gui/shell/commands.h"

#include <QFileInfo>
#include <QInputDialog>

#include "gui/analysis/run_analyser.h"
#include "gui/common/job_bar.h"
#include "gui/common/picture.h"
#include "gui/common/text.h"
#include "gui/common/widgets.h"
#include "gui/session/session_dialog.h"
#include "gui/shell/compare_menu.h"
#include "gui/shell/debug_tabs.h"
#include "gui/shell/history.h"
#include "gui/shell/main_window.h"
#include "gui/shell/view_pane.h"
#include "gui/shell/workspace.h"
#include "model/base/secrets.h"
#include "model/base/shell_words.h"
#include "model/base/units.h"
#include "model/export/export.h"
#include "model/load/open.h"
#include "model/pack/bookmark_marks.h"
#include "model/pack/repaired_copy.h"
#include "query/parquet.h"

namespace kt::gui {

Commands::Commands(MainWindow* window)
    : QObject(window), m_window(window), m_buttons(new QWidget), m_progress(nullptr) {
    m_progress = new JobBar(&m_exportJob, tr("Exporting"));
    buildFileMenu();
    buildSessionMenu();
    buildRunMenu();
    buildViewMenu();
    buildHelpMenu();
    buildButtons();
    connect(window, &MainWindow::currentChanged, this, &Commands::showState);
    connect(window, &MainWindow::workspaceAdded, this, &Commands::watch);
    connect(&m_exportJob, &Job::runningChanged, this, &Commands::showState);
}

SessionDocument* Commands::document() const {
    return m_window->current() ? m_window->current()->document() : nullptr;
}

void Commands::watch(Workspace* workspace) {
    connectHandoff(workspace->document());
    connect(workspace->history(), &History::changed, this, &Commands::showState);
    connect(workspace, &Workspace::runRequested, m_run, &QAction::trigger);
    connect(workspace, &Workspace::settingsRequested, m_settings, &QAction::trigger);
    connect(workspace->document(), &SessionDocument::comparisonRequested, this,
            [this](std::size_t run) { compareWithRun(m_window, run); });
    connect(workspace->document()->context(), &TraceContext::debugRequested, this,
            [this](const QString& where, const QString& condition) {
                withTarget([=, this](SessionDocument& session) { debugSession(m_window, &session, where, condition); });
            });
    connect(workspace->document()->context(), &TraceContext::collectMetricsRequested, this,
            [this](const QString& kernel) {
                if (!isMet(Needs::Idle))
                    return m_window->say(tr("Metrics need a run of their own. Wait for this one, or stop it."), false);
                withTarget([kernel](SessionDocument& session) { session.collectMetrics(kernel); });
            });
}

void Commands::newSession() {
    auto* dialog = new SessionDialog({}, m_window->recordingHint(), m_window);
    connect(dialog, &SessionDialog::confirmed, this, [this](const Session& session, bool run) {
        SessionDocument* created = m_window->addDocument(new SessionDocument(session))->document();
        created->save();
        if (run) created->record();
    });
    dialog->open();
}

void Commands::configure(SessionDocument* session, const std::function<void()>& run) {
    const Session suggested = session->suggestedSession();
    const bool fromTrace = suggested.target != session->session().target;
    QString hint =
        fromTrace ? tr("This command comes from the trace. Check it before you run it.") : m_window->recordingHint();
    if (fromTrace && joinWords(suggested.target.arguments).find(secretMask) != std::string::npos)
        hint += ' ' + tr("A trace keeps no secrets: type them in place of %1.").arg(toQString(secretMask));
    auto* dialog = new SessionDialog(suggested, hint, m_window);
    connect(dialog, &SessionDialog::confirmed, session,
            [session, run, before = session->session()](const Session& edited, bool andRun) {
                session->editSince(before, edited);
                if (andRun) run();
            });
    dialog->open();
}

void Commands::withTarget(const std::function<void(SessionDocument&)>& run) {
    SessionDocument* session = document();
    session->hasTarget() ? run(*session) : configure(session, [session, run] { run(*session); });
}

void Commands::askOpen() {
    askOpenPathsOf(false);
}

void Commands::askOpenPathsOf(bool folder) {
    askOpenPaths(m_window, folder ? tr("Open a Folder of Traces") : tr("Open Traces or a Session"),
                 folder ? OpenKind::Folder : OpenKind::Files, [this](const QStringList& chosen) {
                     std::vector<std::string> paths;
                     for (const QString& path : chosen) paths.push_back(path.toStdString());
                     m_window->open(paths);
                 });
}

void Commands::save(bool askForPlace) {
    SessionDocument* session = document();
    if (!askForPlace && !session->isDraft()) return session->save();
    askSavePath(m_window->current(), tr("Save Session"), session->fileStem(), {tr("KernelTrail session (*.ktsession)")},
                [this, session](const QString& chosen) {
                    // Any other name might be that of a trace, and would not be saved to again.
                    const QString path = chosen.endsWith(".ktsession") ? chosen : chosen + ".ktsession";
                    if (path != chosen && QFileInfo::exists(path))
                        return m_window->say(tr("%1 exists. To replace it, choose that name.").arg(path), true);
                    session->saveAs(path.toStdString());
                });
}

void Commands::clone() {
    Session copy = document()->session();
    copy.name = tr("%1 copy").arg(document()->title()).toStdString();
    if (document()->hasTarget()) copy.runs.clear();
    SessionDocument* created = m_window->addDocument(new SessionDocument(copy))->document();
    created->save();
    if (!copy.runs.empty()) created->showRun(0);
}

void Commands::rename() {
    SessionDocument* session = document();
    auto* dialog = new QInputDialog(m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Rename Session"));
    dialog->setLabelText(tr("&Name"));
    dialog->setTextValue(session->title());
    dialog->resize(380, dialog->sizeHint().height());
    connect(dialog, &QInputDialog::textValueSelected, session, [session](const QString& name) {
        session->edit([&](Session& stored) { stored.name = name.trimmed().toStdString(); });
    });
    dialog->open();
}

void Commands::askExport() {
    const TraceContext& context = *document()->context();
    const std::optional<TimeSpan> span = context.selectedSpan();
    QStringList filters;
    for (const ExportFormat& format : exportFormats())
        filters << QString("%1 (*%2)").arg(toQString(format.title), toQString(format.extension));
    filters << tr("Parquet table of events (*.parquet)");
    const QString title =
        span ? tr("Export the Selected %1").arg(toQString(formatDuration(span->durationNs()))) : tr("Export the Trace");
    const SessionRun run = document()->session().runs.at(*document()->shownRun());
    askSavePath(m_window, title, document()->fileStem() + "-export", filters,
                [this, trace = context.trace(), span, run,
                 marker = RunAnalyser::of(document()->context())->stepMarker().toStdString()](const QString& path) {
                    m_exportJob.start(
                        [=, file = path.toStdString()](Progress& progress) {
                            if (query::isParquetPath(file))
                                return query::exportParquet({trace, span.value_or(TimeSpan::all()), marker},
                                                            {.path = file, .mayReplace = true}, progress);
                            return checkExportPath(file, filesOf(run.files), true).and_then([&] {
                                return exportWithBookmarks(trace, run.bookmarks, file, span.value_or(TimeSpan::all()),
                                                           progress);
                            });
                        },
                        [this, path](const Status& status) { report(status, path); });
                });
}

void Commands::askRepair() {
    const std::string damaged = document()->session().runs.at(*document()->shownRun()).files.front();
    askSavePath(m_window, tr("Save a Repaired Copy"), document()->fileStem() + "-repaired",
                {tr("KernelTrail trace (*.ktrace)")}, [this, damaged](const QString& path) {
                    const std::string copy = path.toStdString();
                    m_exportJob.start([=](Progress& progress) { return writeRepairedCopy(damaged, copy, progress); },
                                      [=, this](const Status& status) {
                                          if (status) m_window->open({copy});
                                          report(status, path);
                                      });
                });
}

void Commands::askSavePicture(bool ofTimeline) {
    QWidget* page = m_window->currentPage();
    Workspace* workspace = m_window->current();
    QString name = "comparison";
    if (workspace) name = document()->fileStem() + '-' + (ofTimeline ? "timeline" : workspace->pane()->currentKey());
    askSavePath(
        page, tr("Save as Picture"), name, {"PNG (*.png)", "SVG (*.svg)", "PDF (*.pdf)"},
        [=, this](const QString& path) {
            if (!workspace) return report(savePicture(pictureOf(page), path), path);
            report(savePicture(ofTimeline ? workspace->timelinePicture() : pictureOf(workspace->pane()->currentView()),
                               path),
                   path);
        });
}

void Commands::report(const Status& status, const QString& path) {
    m_window->say(status ? tr("Saved %1").arg(path) : sentence(status.error().message), !status);
}

}  // namespace kt::gui
