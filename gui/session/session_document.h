#pragma once

#include <QObject>
#include <QString>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gui/common/job.h"
#include "gui/common/trace_context.h"
#include "gui/live/live_watch.h"
#include "gui/session/recording.h"
#include "gui/session/run_store.h"
#include "model/base/os/paths.h"
#include "model/session/session.h"
#include "model/session/session_file.h"

namespace kt::gui {

/// An open session: its file, the run that is shown, and the recording in progress. Files that were merely opened are a
/// session with one run and no target. Every change is saved at once; until the user picks a place, in the
/// application's data folder. Each save first takes in what others have changed in the file, which may move runs to
/// other indices.
class SessionDocument : public QObject {
    Q_OBJECT

public:
    /// `path` is empty for a session that has no file yet. Neither loads nor runs anything.
    explicit SessionDocument(Session session, std::string path = {}, QObject* parent = nullptr);
    /// With the bookmarks and the note that these files had when they were last open.
    static SessionDocument* forFiles(const std::vector<std::string>& files, const TableOptions& table);
    /// For a document of these files that is open already.
    void reopen(const std::vector<std::string>& files, const TableOptions& table);

    const Session& session() const { return m_session; }
    void edit(const std::function<void(Session&)>& change);
    /// Makes the changes that lead from `before` to `after`, and keeps those that others have made in the meantime.
    void editSince(const Session& before, const Session& after);
    QString title() const;
    /// For the names of files that are made from it.
    QString fileStem() const;
    bool hasTarget() const { return !m_session.target.program.empty(); }
    /// The session, with the command line of the trace as its target where it has none. For the user to confirm.
    Session suggestedSession() const;

    std::string path() const { return os::portableText(m_file.path()); }
    /// Whether the user has yet to pick a place for it.
    bool isDraft() const;
    /// Whether the file has every change.
    bool isSaved() const { return m_file.holds(m_session); }
    /// Takes in what has changed in the file. False where that cannot be read, which is said.
    bool refresh();
    void save();
    /// Replaces what is there, unless that is this session's own file and can be read. The runs go along.
    void saveAs(const std::string& path);

    TraceContext* context() { return &m_context; }
    const std::optional<std::size_t>& shownRun() const { return m_shownRun; }
    /// Does nothing while recording.
    void showRun(std::size_t index);
    /// Takes a run off the list, unless it is being recorded. Its files stay.
    void forgetRun(std::size_t index);
    RunStore* runStore() { return &m_runStore; }
    /// For the shown run. It is no edit, and nothing is said where it cannot be saved.
    void storeView(const RunView& view);
    Job* loadJob() { return &m_loadJob; }
    /// Why the shown run has no trace.
    const QString& problem() const { return m_problem; }

    // These do nothing while recording.
    void record();
    /// Records only the last seconds, and keeps `live` up to date.
    void watch();
    void check(const QString& tool);
    void collectMetrics(const QString& kernelName);
    /// Where the shown run was left on another machine: follows it to its end, as a new run.
    void fetchRest();
    bool canFetchRest() const;
    /// Null unless it is under way.
    Recording* recording() const { return m_recording; }
    LiveWatch* live() { return &m_live; }

    /// Says it, along with what the user must know about the session's file.
    void tell(const QString& message = {}, bool failure = false);

Q_SIGNALS:
    void edited();
    /// Changes from the file were taken in. `edited` is sent too.
    void changedElsewhere();
    void saved(const std::string& formerPath);
    /// Another run is shown, or loading or recording has begun, gone on or ended.
    void stateChanged();
    void said(const QString& message, bool failure);
    /// By the key that gui/shell/views.cpp gives it.
    void viewRequested(const QString& key);
    /// Of that run with the one that is shown.
    void comparisonRequested(std::size_t run);
    /// The shown run is about to be left or handed on, so whoever holds changes to it must store them now.
    void changesWanted();
    /// No runs stand for all.
    void packRequested(const std::vector<std::size_t>& runs);
    void reportRequested();
    void watchRequested();
    /// In a tab of their own.
    void openRequested(const std::vector<std::string>& files);

private:
    void adopt(Session merged, const std::vector<std::string>& overruled);
    void setFileProblem(const QString& problem);
    void showNoRun();
    void showLoaded(const Result<TracePtr>& trace);
    bool mayRun();
    void start(const Session& session, const QStringList& command, const QString& note, const QString& resultView);
    void follow(Recording* recording, const QString& tracePath, const QString& note, const QString& resultView,
                std::int64_t keptNs = 0);
    void finish(const RecordingResult& result, const QString& resultView);
    Result<QString> newTracePath() const;

    Session m_session;
    SessionFile m_file;
    QString m_fileProblem;  ///< Why the file could not be read or written, the last time.
    std::vector<std::string> m_toldRemarks;
    std::vector<std::string> m_overruled;  ///< What merges have replaced, until a run has ended.
    TraceContext m_context;
    std::optional<std::size_t> m_shownRun;
    QString m_problem;
    Recording* m_recording = nullptr;
    LiveWatch m_live;
    RunStore m_runStore{this};
    Job m_loadJob;
};

}  // namespace kt::gui
