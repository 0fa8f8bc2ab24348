#include "gui/session/session_document.h"

#include <QDateTime>
#include <QDir>
#include <QScopeGuard>
#include <QTemporaryDir>
#include <algorithm>
#include <filesystem>

#include "gui/common/text.h"
#include "gui/session/drafts.h"
#include "model/analysis/kernel/kernel_profile.h"
#include "model/base/names.h"
#include "model/base/os/paths.h"
#include "model/base/shell_words.h"
#include "model/load/open.h"
#include "model/pack/bookmark_marks.h"
#include "model/session/run_files.h"
#include "model/session/session_merge.h"
#include "model/session/typed_command.h"

namespace kt::gui {
namespace {

namespace fs = std::filesystem;

std::string isoDate(const QDateTime& time = QDateTime::currentDateTimeUtc()) {
    return time.toUTC().toString(Qt::ISODate).toStdString();
}

std::string nameOfFiles(const std::vector<std::string>& files) {
    const fs::path first(files.front());
    const std::string name = os::portableText(first.has_filename() ? first.filename() : first.parent_path().filename());
    return files.size() == 1 ? name : name + " +" + std::to_string(files.size() - 1);
}

void listFirst(Session& session, const std::vector<std::string>& files, const TableOptions& table) {
    SessionRun run{files, isoDate(QFileInfo(toQString(files.front())).lastModified()), "opened"};
    if (session.runs.empty() || session.runs.front().files != files) session.runs.insert(session.runs.begin(), run);
    // Bookmarks and the view belong to what the file held when they were made. What the user wrote is never dropped.
    run.note = session.runs.front().note;
    if (session.runs.front().date != run.date) session.runs.front() = run;
    session.runs.front().table = table;
}

Result<TracePtr> openRun(const SessionRun& run, Progress& progress) {
    for (const std::string& file : run.files)
        if (os::namesAnotherMachine(file))
            return fail(file +
                        " is on another machine, to which Windows would send your login; if you trust it, open any "
                        "file from there with File > Open, and then show this run again");
    return openTrace(run.files, {.table = run.table}, progress);
}

}  // namespace

SessionDocument::SessionDocument(Session session, std::string path, QObject* parent)
    : QObject(parent), m_session(std::move(session)), m_file(std::move(path), m_session) {
    connect(&m_loadJob, &Job::runningChanged, this, &SessionDocument::stateChanged);
}

SessionDocument* SessionDocument::forFiles(const std::vector<std::string>& files, const TableOptions& table) {
    const QByteArray key = QByteArray::fromStdString(joinWords(files));
    // Standard input is another trace each time.
    const std::string path = std::ranges::count(files, "-") > 0 ? newDraftPath() : draftPathFor(key);
    auto* document = new SessionDocument(loadSession(path).value_or(Session{.name = nameOfFiles(files)}), path);
    listFirst(document->m_session, files, table);
    return document;
}

void SessionDocument::reopen(const std::vector<std::string>& files, const TableOptions& table) {
    refresh();
    if (!m_recording) edit([&](Session& session) { listFirst(session, files, table); });
}

void SessionDocument::edit(const std::function<void(Session&)>& change) {
    const Session before = m_session;
    change(m_session);
    if (m_session == before) return;
    save();
    Q_EMIT edited();
}

void SessionDocument::editSince(const Session& before, const Session& after) {
    refresh();
    const std::size_t known = m_overruled.size();
    edit([&](Session& session) { session = mergeSessions(before, after, session, m_overruled); });
    if (m_overruled.size() > known) tell();
}

QString SessionDocument::title() const {
    if (!m_session.name.empty()) return toQString(m_session.name);
    return hasTarget() ? toQString(m_session.target.program).section('/', -1) : tr("Untitled");
}

QString SessionDocument::fileStem() const {
    return hasTarget() ? title() : title().section('.', 0, 0);
}

Session SessionDocument::suggestedSession() const {
    Session session = m_session;
    const TracePtr& trace = m_context.trace();
    if (hasTarget() || !trace || trace->runs().empty()) return session;
    const std::span<const RunRecord> runs = trace->runs();
    const std::vector<std::string>& words = runs.front().run.commandLine;
    if (!words.empty()) session.target = {words.front(), {words.begin() + 1, words.end()}};
    return session;
}

bool SessionDocument::isDraft() const {
    const std::string folder = draftFolder().toStdString();
    return path().empty() || path().starts_with(folder);
}

bool SessionDocument::refresh() {
    if (path().empty()) return true;
    Session merged = m_session;
    std::vector<std::string> overruled;
    if (const Status read = m_file.takeIn(merged, overruled); !read) {
        if (!m_fileProblem.contains(toQString(read.error().message)))
            setFileProblem(sentence(read.error().message) + ' ' +
                           tr("Nothing is saved to it or run until it is mended, or you use Session > Save As."));
        return false;
    }
    adopt(std::move(merged), overruled);
    if (!m_fileProblem.isEmpty()) m_file.holds(m_session) ? setFileProblem({}) : save();
    return true;
}

void SessionDocument::save() {
    if (isDraft()) makeDraftFolder();
    if (path().empty()) m_file = {newDraftPath(), m_session};
    if (m_session.name.empty()) m_session.name = title().toStdString();
    Session merged = m_session;
    std::vector<std::string> overruled;
    const Status status = m_file.save(merged, overruled);
    setFileProblem(status ? QString() : sentence(status.error().message));
    adopt(std::move(merged), overruled);
    if (status) Q_EMIT saved(path());
}

void SessionDocument::storeView(const RunView& view) {
    if (std::exchange(m_session.runs.at(*m_shownRun).view, view) == view || path().empty()) return;
    // Merely looking must not bring back a file that was deleted, nor leave a spare one beside one that is damaged.
    if (!isDraft() && !QFileInfo::exists(toQString(path()))) return;
    if (!m_fileProblem.isEmpty() || !refresh()) return;
    if (isDraft()) makeDraftFolder();
    Session merged = m_session;
    std::vector<std::string> overruled;
    static_cast<void>(m_file.save(merged, overruled));
    adopt(std::move(merged), overruled);
}

void SessionDocument::saveAs(const std::string& path) {
    Q_EMIT changesWanted();
    const bool readable = refresh();
    const std::string formerPath = this->path();
    if (readable && path == formerPath) return save();
    const bool wasDraft = isDraft();
    if (m_session.name.empty()) m_session.name = title().toStdString();
    if (const Status status = m_file.replace(path, m_session); !status)
        return tell(sentence(status.error().message), true);
    // A draft that has found its place would be listed twice.
    if (std::error_code ignored; wasDraft && readable && !fs::equivalent(path, formerPath, ignored))
        fs::remove(formerPath, ignored);
    setFileProblem({});
    Q_EMIT saved(formerPath);
    if (!formerPath.empty()) m_runStore.takeRunsAlong(formerPath, wasDraft && readable);
}

void SessionDocument::adopt(Session merged, const std::vector<std::string>& overruled) {
    const bool changed = !differOnlyInViews(merged, m_session);
    if (changed && m_shownRun) {
        std::optional<std::size_t> shown = findSameRun(m_session, *m_shownRun, merged);
        if (!shown && m_recording) {
            shown = merged.runs.size();
            merged.runs.push_back(m_session.runs[*m_shownRun]);
        }
        shown ? void(m_shownRun = shown) : showNoRun();
    }
    m_session = std::move(merged);
    m_overruled.insert(m_overruled.end(), overruled.begin(), overruled.end());
    if (changed || !overruled.empty() || m_toldRemarks != m_file.remarks())
        tell(changed ? tr("This session was changed elsewhere. Those changes are now here too.") : QString());
    if (!changed) return;
    Q_EMIT changedElsewhere();
    Q_EMIT edited();
    Q_EMIT stateChanged();
}

void SessionDocument::setFileProblem(const QString& problem) {
    if (problem.isEmpty() && m_fileProblem.isEmpty()) return;
    m_fileProblem = problem;
    tell();
}

void SessionDocument::tell(const QString& message, bool failure) {
    m_toldRemarks = m_file.remarks();
    QStringList parts{m_fileProblem, message};
    for (const auto* sentences : {&m_overruled, &m_toldRemarks})
        for (const std::string& text : *sentences) parts << toQString(text);
    parts.removeAll(QString());
    Q_EMIT said(parts.join(' '), failure || !m_fileProblem.isEmpty());
}

void SessionDocument::showRun(std::size_t index) {
    if (m_recording) return;
    const Session before = m_session;
    Q_EMIT changesWanted();
    showNoRun();
    m_shownRun = findSameRun(before, index, m_session);
    if (m_shownRun) {
        m_loadJob.start([run = m_session.runs[*m_shownRun]](Progress& progress) { return openRun(run, progress); },
                        [this](const Result<TracePtr>& trace) { showLoaded(trace); });
    }
    Q_EMIT stateChanged();
}

void SessionDocument::showLoaded(const Result<TracePtr>& trace) {
    SessionRun& run = m_session.runs[*m_shownRun];
    if (trace) {
        if (run.bookmarks.empty()) run.bookmarks = bookmarksIn(**trace);
        m_context.setTrace(*trace);
    } else {
        m_problem = sentence(trace.error().message);
        if (!isDraft() && !diskBytesOf(run))
            m_problem += ' ' + tr("A session's file holds no traces. Copy its folder of runs with it, or have it sent "
                                  "with File > Pack for a Colleague.");
    }
    Q_EMIT stateChanged();
}

void SessionDocument::showNoRun() {
    m_shownRun.reset();
    m_problem.clear();
    m_loadJob.cancel();
    m_context.setTrace(nullptr);
}

void SessionDocument::forgetRun(std::size_t index) {
    if (m_recording && m_shownRun == index) return;
    if (m_shownRun == index) {
        showNoRun();
    } else if (m_shownRun > index) {
        --*m_shownRun;
    }
    edit([index](Session& session) { session.runs.erase(session.runs.begin() + static_cast<std::ptrdiff_t>(index)); });
    Q_EMIT stateChanged();
}

/// What an unreadable file asks for is not known, and the run could not be listed in it.
bool SessionDocument::mayRun() {
    if (m_recording) return false;
    Q_EMIT changesWanted();
    if (refresh()) return true;
    tell(tr("Nothing was run."), true);
    return false;
}

void SessionDocument::record() {
    if (mayRun()) start(m_session, {"record"}, {}, "overview");
}

void SessionDocument::watch() {
    constexpr std::int64_t usualKeptNs = 10'000'000'000;
    if (!mayRun()) return;
    Session session = m_session;
    if (session.settings.keepLastNs == 0) session.settings.keepLastNs = usualKeptNs;
    start(session, {"record"}, tr("Watched live"), "live");
}

void SessionDocument::check(const QString& tool) {
    if (mayRun()) start(m_session, {"check", "--tool", tool}, tr("Check with %1").arg(tool), "faults");
}

void SessionDocument::collectMetrics(const QString& kernelName) {
    if (!mayRun()) return;
    const std::string name = kernelName.toStdString();
    Session session = m_session;
    session.settings.metrics = "full";
    session.settings.kernels = exactKernelPattern(name);
    start(session, {"record"}, tr("Metrics of %1").arg(toQString(shortName(name))), "kernel");
}

/// In a folder beside the session's file, so that both can be moved together.
Result<QString> SessionDocument::newTracePath() const {
    const std::string beside = os::portableText(runsFolderOf(path()));
    QString folder = toQString(beside);
    // The recorder is given the path as Unicode, and would expand a percent sign in it.
    if (folder.toStdString() != beside || folder.contains('%') || !QDir().mkpath(folder))
        folder = draftFolder() + "/runs";
    if (!QDir().mkpath(folder) || !QFileInfo(folder).isWritable())
        return fail("cannot write to " + folder.toStdString() + "; save the session somewhere else");
    const QString stem = folder + QDateTime::currentDateTime().toString("/yyyy-MM-dd-HHmmss");
    for (int attempt = 1;; ++attempt) {
        QString path = attempt == 1 ? stem + ".ktrace" : QString("%1-%2.ktrace").arg(stem).arg(attempt);
        if (!QFileInfo::exists(path) && !QFileInfo::exists(logPathOf(path))) return path;
    }
}

void SessionDocument::start(const Session& session, const QStringList& command, const QString& note,
                            const QString& resultView) {
    if (path().empty()) save();
    const Result<QString> trace = newTracePath();
    if (!trace) return Q_EMIT said(sentence(trace.error().message), true);

    follow(new Recording(session, command, *trace, this), *trace, note, resultView,
           command.front() == "record" ? session.settings.keepLastNs : 0);
}

bool SessionDocument::canFetchRest() const {
    if (m_recording || !m_shownRun || m_session.remote.host.empty()) return false;
    const SessionRun& run = m_session.runs[*m_shownRun];
    return !run.remoteRun.empty() && !run.files.empty();
}

void SessionDocument::fetchRest() {
    if (!mayRun() || !canFetchRest()) return;
    const std::size_t partial = *m_shownRun;
    const Session before = m_session;
    const QFileInfo part(toQString(m_session.runs[partial].files.front()));
    const QString name = toQString(m_session.runs[partial].remoteRun);
    // The trace keeps its name, and the part that has arrived must stay until the whole has.
    QTemporaryDir folder(part.path() + "/fetched-XXXXXX");
    if (!folder.isValid())
        return Q_EMIT said(tr("Cannot write to %1: %2.").arg(part.path(), folder.errorString()), true);
    folder.setAutoRemove(false);
    const QString path = folder.filePath(part.fileName());
    const QStringList command{"fetch", "--into", folder.path(), "--", toQString(m_session.remote.host), name};

    follow(new Recording(m_session, command, path, this), path, tr("All of run %1").arg(partial + 1), "overview");
    connect(m_recording, &Recording::finished, this, [this, before, partial](const RecordingResult& result) {
        const std::optional<std::size_t> run = findSameRun(before, partial, m_session);
        if (!run || !result.trace || !result.remoteRun.isEmpty()) return;
        edit([&](Session& session) {
            session.runs[*run].outcome = "connection lost";
            session.runs[*run].remoteRun.clear();
        });
    });
}

void SessionDocument::follow(Recording* recording, const QString& tracePath, const QString& note,
                             const QString& resultView, std::int64_t keptNs) {
    m_recording = recording;
    m_live.begin(keptNs);
    connect(m_recording, &Recording::ticked, this,
            [this, recording] { m_live.take(m_context.trace(), recording->isPaused() || !recording->isFollowing()); });
    connect(m_recording, &Recording::grown, &m_context, &TraceContext::growTrace);
    connect(m_recording, &Recording::replaced, &m_context, &TraceContext::setTrace);
    connect(m_recording, &Recording::ticked, this, &SessionDocument::stateChanged);
    connect(m_recording, &Recording::said, this, &SessionDocument::said);
    connect(m_recording, &Recording::snapshotSaved, this, [this](const QString& file) {
        edit([&](Session& all) { all.runs.push_back({{file.toStdString()}, isoDate(), "snapshot"}); });
        tell(tr("Saved a snapshot as %1. It is listed under Runs.").arg(file));
    });
    connect(m_recording, &Recording::finished, this,
            [this, resultView](const RecordingResult& result) { finish(result, resultView); });

    tell();
    showNoRun();
    // Listed from the start, so that the trace is found again should this program be killed.
    edit([&](Session& all) {
        all.runs.push_back({{tracePath.toStdString()}, isoDate(), "unfinished", note.toStdString()});
        all.shownRun.reset();
        m_shownRun = all.runs.size() - 1;
    });
    Q_EMIT stateChanged();
    Q_EMIT viewRequested(resultView == "live" ? "live" : "console");
}

void SessionDocument::finish(const RecordingResult& result, const QString& resultView) {
    edit([&](Session& session) {
        session.runs[*m_shownRun].outcome = result.outcome.toStdString();
        session.runs[*m_shownRun].remoteRun = result.remoteRun.toStdString();
    });
    std::exchange(m_recording, nullptr)->deleteLater();
    const auto forget = qScopeGuard([this] { m_overruled.clear(); });
    if (result.trace) {
        m_context.growTrace(result.trace);
    } else if (!m_context.trace()) {
        m_problem = result.problem;
        if (judgeProgram(m_session.target, !m_session.remote.host.empty()) != TypedProgram::Program)
            m_problem +=
                ' ' + tr("“Program” in Session Settings takes only the program. The rest goes into “Arguments”.");
    }
    Q_EMIT stateChanged();
    if (m_problem.isEmpty() && !result.problem.isEmpty()) tell(result.problem, true);
    if (!result.trace) return;
    if (!result.trace->faults().empty()) return Q_EMIT viewRequested("faults");
    if (!result.problem.isEmpty()) return;
    if (resultView == "faults") return tell(tr("The check ended: %1.").arg(result.outcome));
    const bool hasResult =
        resultView == "kernel" ? !result.trace->metrics().empty() : result.trace->eventCount(EventKind::Kernel) > 0;
    Q_EMIT viewRequested(hasResult ? resultView : (result.trace->notices().empty() ? "console" : "notices"));
}

}  // namespace kt::gui
