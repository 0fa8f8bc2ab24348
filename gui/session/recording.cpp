#include "gui/session/recording.h"

#include <QFile>
#include <QFileInfo>

#include "gui/common/text.h"
#include "gui/session/command_line_tool.h"
#include "model/base/names.h"
#include "model/base/text.h"
#include "model/session/run_files.h"

namespace kt::gui {
namespace {

QByteArray endOfFile(const QString& path) {
    constexpr qint64 size = 8192;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly)) return {};
    file.seek(std::max<qint64>(0, file.size() - size));
    return file.read(size);
}

QString describe(const Fault& fault) {
    const QString message = toQString(fault.message).section('\n', 0, 0);
    if (fault.kernel.empty()) return Recording::tr("GPU fault: %1").arg(message.left(400));
    return Recording::tr("GPU fault in %1: %2")
        .arg(toQString(listedName(demangle(fault.kernel))).left(200), message.left(400));
}

/// A fault matters more than how the program ended, and the program may not even have noticed it.
RecordingResult withFaults(RecordingResult result) {
    if (!result.trace || result.trace->faults().empty() || !result.remoteRun.isEmpty()) return result;
    const auto faults = result.trace->faults();
    const QString where = faults.size() == 1 ? Recording::tr("The Faults view has the details.")
                                             : Recording::tr("The Faults view lists all %1.").arg(faults.size());
    result.problem = QString("%1. %2 %3").arg(describe(faults.front()), where, result.problem).trimmed();
    result.outcome = Recording::tr("GPU fault, %1").arg(result.outcome);
    return result;
}

}  // namespace

QString logPathOf(const QString& tracePath) {
    return toQString(logFileOf(tracePath.toStdString()).string());
}

Recording::Recording(const Session& session, const QStringList& command, const QString& tracePath, QObject* parent)
    : QObject(parent),
      m_tracePath(tracePath),
      m_check(command.front() == "check"),
      m_paused(session.settings.startPaused || session.settings.delayNs > 0 || !session.settings.captureRange.empty()),
      m_follower(std::make_shared<TraceFollower>(tracePath.toStdString())) {
    // Through a file, since QProcess can pass only Unicode, and the target's arguments are bytes.
    const QString sessionPath = m_scratch.filePath("run.ktsession");
    prepareTool(m_process, command.front() == "fetch"
                               ? command
                               : command + QStringList{"--session", sessionPath, "-o", tracePath});
    m_process.setInputChannelMode(QProcess::ForwardedInputChannel);
    const Status attached = m_status.attach(m_process);

    connect(&m_status, &StatusReader::reported, this, &Recording::takeStatus);
    connect(&m_process, &QProcess::errorOccurred, this, [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart) return;
        m_launchProblem = toolMissingMessage(m_process);
        m_ended = true;
    });
    connect(&m_process, &QProcess::finished, this, [this] {
        m_log.whenComplete([this] {
            m_ended = true;
            follow();
        });
    });
    connect(&m_timer, &QTimer::timeout, this, &Recording::follow);
    m_timer.start(200);
    m_clock.start();

    const Status saved = m_scratch.isValid() ? saveSession(session, sessionPath.toStdString())
                                             : fail("cannot make a temporary folder; check TMPDIR");
    if (const Status started = attached.and_then([&] { return Status(saved); }).and_then([&] {
            return m_log.start(m_process, logPathOf(tracePath));
        });
        !started) {
        m_launchProblem = sentence(started.error().message);
        m_ended = true;
    }
}

Recording::~Recording() {
    m_process.disconnect();
    if (m_process.state() == QProcess::NotRunning) return;
    askToEnd(m_process);
    m_process.waitForFinished(10'000);
}

void Recording::stop() {
    constexpr int politeRequests = 2;
    ++m_stopRequests > politeRequests ? m_process.kill() : askToEnd(m_process);
    Q_EMIT ticked();
}

void Recording::setPaused(bool paused) {
    askTool({"control", paused ? "stop" : "start", QString::number(m_process.processId())}, this,
            [this](const ToolAnswer& answer) {
                if (!answer.succeeded) Q_EMIT said(answer.message, true);
            });
}

void Recording::takeStatus(const QString& kind, const QJsonObject& event) {
    if (kind == "recording" || kind == "paused") m_paused = kind == "paused";
    if (kind == "detached") m_remoteRun = event["run"].toString();
    Q_EMIT ticked();
}

void Recording::takeSnapshot() {
    askTool({"control", "snapshot", QString::number(m_process.processId())}, this, [this](const ToolAnswer& answer) {
        if (!answer.succeeded) return Q_EMIT said(answer.message, true);
        const QString path = QString::fromUtf8(answer.output).trimmed();
        if (path != m_tracePath && QFileInfo(path).isFile()) return Q_EMIT snapshotSaved(path);
        Q_EMIT said(tr("All that is recorded so far is in %1").arg(path), false);
    });
}

void Recording::follow() {
    Q_EMIT ticked();
    if (m_job.isRunning() || !m_timer.isActive()) return;
    if (!m_ended) {
        // An error that lasts comes back from `finish`.
        return m_job.start([follower = m_follower](Progress& progress) { return follower->poll(progress); },
                           [this](const Result<TracePtr>& trace) { show(trace); });
    }
    m_timer.stop();
    m_job.start([follower = m_follower](Progress& progress) { return follower->finish(progress); },
                [this](const Result<TracePtr>& trace) {
                    if (m_follower->restarts() != m_restartsShown) show(trace);
                    m_follower.reset();
                    Q_EMIT finished(m_check ? resultOf(trace) : withFaults(resultOf(trace)));
                });
}

void Recording::show(const Result<TracePtr>& trace) {
    if (!trace || !*trace) return;
    m_full = m_follower->isFull();
    if (m_full)
        Q_EMIT said(tr("The trace has outgrown memory, so the views follow it no further. Recording goes on, and the "
                       "whole run opens when it ends."),
                    false);
    if ((*trace)->isPaged()) Q_EMIT said({}, false);
    if (std::exchange(m_restartsShown, m_follower->restarts()) == m_follower->restarts())
        Q_EMIT grown(*trace);
    else
        Q_EMIT replaced(*trace);
}

RecordingResult Recording::resultOf(const Result<TracePtr>& trace) const {
    if (!m_launchProblem.isEmpty()) return {nullptr, tr("did not start"), m_launchProblem};
    const QString lastMessage = m_status.problem(endOfFile(logPathOf(m_tracePath)));
    if (!m_remoteRun.isEmpty()) {
        const QString cause = isStopping() ? tr("No longer following the run.") : tr("The connection was lost.");
        return {trace.value_or(nullptr), tr("left on the other machine"),
                tr("%1 The job runs on, with no more input: Run > Fetch the Rest gets all of it.").arg(cause),
                m_remoteRun};
    }
    if (!QFileInfo::exists(m_tracePath)) {
        if (isStopping()) return {nullptr, tr("stopped"), tr("Stopped before anything was recorded.")};
        return {nullptr, tr("did not start"), lastMessage.isEmpty() ? tr("The recorder wrote nothing.") : lastMessage};
    }
    if (!trace || !*trace) return {nullptr, tr("unreadable"), trace ? lastMessage : sentence(trace.error().message)};

    const int status = m_process.exitCode();
    if (isStopping()) return {*trace, tr("stopped")};
    const auto runs = (*trace)->runs();
    const Ending ending = runs.empty() ? Ending{} : runs.front().ending.value_or(Ending{});
    // The recorder also dies of the signal that ended the target, once it has finished the file.
    if (m_process.exitStatus() == QProcess::CrashExit && !ending.signal)
        return {*trace, tr("recorder killed"), tr("The recorder was killed. This is what it had written.")};
    if (m_check) {
        const std::size_t faults = (*trace)->faults().size();
        if (faults > 0) return {*trace, toQString(countOf(faults, "error"))};
        return status == 0 ? RecordingResult{*trace, tr("no errors")}
                           : RecordingResult{*trace, tr("failed"), lastMessage};
    }

    // 125 is the recorder's own failure, unless the target chose that status too.
    if (status == 125 && ending.exitCode != status) return {*trace, tr("recorder failed"), lastMessage};
    QString outcome = tr("exit status %1").arg(ending.exitCode.value_or(status));
    if (ending.signal)
        outcome = ending.description.empty() ? tr("signal %1").arg(*ending.signal) : toQString(ending.description);
    if (status == 0 && !ending.signal) return {*trace, outcome};
    return {*trace, outcome, tr("The program failed (%1). The console has its output.").arg(outcome)};
}

}  // namespace kt::gui
