#include "gui/session/terminal_log.h"

#include <QTimer>

#include "gui/system/processes.h"

namespace kt::gui {

Status TerminalLog::start(QProcess& process, const QString& path) {
    return startWithLog(process, path).map([this](QProcess* copier) { m_copier = copier; });
}

void TerminalLog::whenComplete(std::function<void()> done) {
    // A daemon may keep the terminal open for ever.
    constexpr int graceMs = 1000;
    auto* timer = new QTimer(this);
    timer->setSingleShot(true);
    connect(timer, &QTimer::timeout, this, std::move(done), Qt::SingleShotConnection);
    const bool copying = m_copier && m_copier->state() != QProcess::NotRunning;
    if (copying) connect(m_copier, &QProcess::finished, timer, [timer] { timer->start(0); });
    timer->start(copying ? graceMs : 0);
}

}  // namespace kt::gui
