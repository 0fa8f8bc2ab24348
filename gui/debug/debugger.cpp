#include "gui/debug/debugger.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTimer>
#include <algorithm>
#include <csignal>
#include <map>

#include "gui/common/text.h"
#include "gui/session/command_line_tool.h"
#include "gui/session/terminal_log.h"
#include "gui/system/processes.h"
#include "model/base/os/signals.h"

namespace kt::gui {

struct Debugger::Run : QObject {
    QTemporaryDir scratch;
    StatusReader status;
    TerminalLog log;
    QProcess process;
    QFile output{scratch.filePath("output")};
    QStringDecoder decoder{QStringDecoder::Utf8};
    QTimer timer;

    std::map<int, Breakpoint> set;  ///< By their numbers.
    int unanswered = 1;             ///< Commands, and the start.
    bool running = false;
    bool stopping = false;
    bool ended = false;
    QString lastVerb;
    QString resumeWith;  ///< Set where a pause is only there to let a command in.
};

Debugger::Debugger(QObject* parent) : QObject(parent) {}

Debugger::~Debugger() {
    if (!m_run) return;
    m_run->process.disconnect();
    askToEnd(m_run->process);
    m_run->process.waitForFinished(10'000);
}

Debugger::State Debugger::state() const {
    if (!m_run) return State::Idle;
    if (m_run->stopping || m_run->ended) return State::Busy;
    if (m_run->running) return State::Running;
    return m_run->unanswered > 0 ? State::Busy : State::Stopped;
}

void Debugger::start(const Session& session) {
    if (m_run) return;
    m_run = std::make_unique<Run>();
    Run* run = m_run.get();
    const QString sessionPath = run->scratch.filePath("debug.ktsession");
    prepareTool(run->process, {"debug", "--commands", "-", "--session", sessionPath});
    Status ready = run->scratch.isValid() ? run->status.attach(run->process)
                                          : fail("cannot make a temporary folder; check TMPDIR");
    endWithWindow(run->process);  // A kernel that hangs must not outlive a window that is killed.
    connect(&run->status, &StatusReader::reported, this, &Debugger::takeEvent);
    connect(&run->timer, &QTimer::timeout, this, &Debugger::readOutput);
    connect(&run->process, &QProcess::errorOccurred, this, [this, run](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) finish(toolMissingMessage(run->process));
    });
    connect(&run->process, &QProcess::finished, this, [this, run] {
        run->log.whenComplete([this, run] {
            const QString problem = run->status.problem({});
            const bool expected = run->ended || run->stopping ||
                                  (run->process.exitStatus() == QProcess::NormalExit && run->process.exitCode() == 0);
            finish(expected ? QString() : problem.isEmpty() ? tr("The debugger ended unexpectedly.") : problem);
        });
    });
    ready = ready
                .and_then([&] {
                    return saveSession({.target = session.target, .remote = session.remote}, sessionPath.toStdString());
                })
                .and_then([&] { return run->log.start(run->process, run->output.fileName()); });
    if (!ready) return finish(sentence(ready.error().message));
    run->timer.start(100);
    for (const Breakpoint& breakpoint : m_breakpoints) send({"break", breakpoint.where, breakpoint.condition});
    send({m_breakpoints.empty() ? "kernel" : "continue"});
}

void Debugger::finish(const QString& problem) {
    if (!m_run) return;
    readOutput();
    m_run->timer.stop();
    m_run.release()->deleteLater();
    Q_EMIT stateChanged();
    if (!problem.isEmpty()) Q_EMIT failed(problem);
}

void Debugger::readOutput() {
    if (!m_run || (!m_run->output.isOpen() && !m_run->output.open(QIODevice::ReadOnly | QIODevice::Unbuffered))) return;
    // Of a flood, only the end would stay on the screen.
    constexpr qint64 mostBytes = 1 << 16;
    QFile& output = m_run->output;
    output.seek(std::max(output.pos(), output.size() - mostBytes));
    if (const QString text = m_run->decoder(output.read(mostBytes)); !text.isEmpty()) Q_EMIT printed(text);
}

void Debugger::pause() {
    if (state() != State::Running) return;
    m_run->resumeWith.clear();
    os::sendSignal(static_cast<os::ProcessId>(m_run->process.processId()), SIGINT);
}

void Debugger::stop() {
    if (!m_run) return;
    m_run->stopping = true;
    askToEnd(m_run->process);
    Q_EMIT stateChanged();
}

void Debugger::write(const QByteArray& line) {
    if (!m_run) return;
    ++m_run->unanswered;
    m_run->process.write(line + '\n');
    Q_EMIT stateChanged();
}

void Debugger::send(const QStringList& words) {
    if (m_run && !m_run->running) m_run->lastVerb = words.front();
    write(QJsonDocument(QJsonArray::fromStringList(words)).toJson(QJsonDocument::Compact));
}

void Debugger::type(const QString& line) {
    if (m_run && !m_run->running) m_run->lastVerb.clear();
    write(line.section('\n', 0, 0).toUtf8());
}

/// Commands are read only while the program is stopped.
void Debugger::sendBetween(const QStringList& words) {
    if (state() == State::Running && m_run->resumeWith.isEmpty()) {
        pause();
        if (m_run->lastVerb == "continue" || m_run->lastVerb == "kernel") m_run->resumeWith = m_run->lastVerb;
    }
    send(words);
}

void Debugger::addBreakpoint(const Breakpoint& breakpoint) {
    if (std::ranges::count(m_breakpoints, breakpoint) > 0) return;
    m_breakpoints.push_back(breakpoint);
    sendBetween({"break", breakpoint.where, breakpoint.condition});
    Q_EMIT breakpointsChanged();
}

void Debugger::removeBreakpoint(const Breakpoint& breakpoint) {
    std::erase(m_breakpoints, breakpoint);
    if (m_run) {
        for (const auto& [number, known] : m_run->set)
            if (known == breakpoint) sendBetween({"delete", QString::number(number)});
    }
    Q_EMIT breakpointsChanged();
}

/// The user may have typed commands that changed them.
void Debugger::takeBreakpoints(const QJsonArray& list) {
    std::map<int, Breakpoint> now;
    for (const auto& entry : list) {
        const QJsonObject it = entry.toObject();
        now[it["number"].toInt()] = {it["where"].toString(), it["condition"].toString()};
    }
    for (const auto& [number, breakpoint] : m_run->set)
        if (!now.contains(number)) std::erase(m_breakpoints, breakpoint);
    for (const auto& [number, breakpoint] : now)
        if (!m_run->set.contains(number) && std::ranges::count(m_breakpoints, breakpoint) == 0)
            m_breakpoints.push_back(breakpoint);
    m_run->set = std::move(now);
    Q_EMIT breakpointsChanged();
}

void Debugger::takeEvent(const QString& kind, const QJsonObject& event) {
    if (!m_run) return;
    if (kind == "ready") --m_run->unanswered;
    if (kind == "running" || kind == "stopped") m_run->running = kind == "running";
    if (kind == "ended") m_run->ended = true;
    if (kind == "breakpoints") takeBreakpoints(event["breakpoints"].toArray());
    const QString resume = kind == "stopped" ? std::exchange(m_run->resumeWith, {}) : QString();
    if (!resume.isEmpty() && event["reason"] == "pause") return send({resume});
    Q_EMIT reported(kind, event);
    Q_EMIT stateChanged();
}

}  // namespace kt::gui
