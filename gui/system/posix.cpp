#include <QScopeGuard>
#include <QSocketNotifier>
#include <csignal>

#include <unistd.h>

#include "gui/system/processes.h"
#include "model/base/os/posix/calls.h"
#include "model/base/os/posix/pseudo_terminal.h"

namespace kt::gui {
namespace {

void addPreparation(QProcess& process, std::function<void()> prepare) {
    process.setChildProcessModifier([earlier = process.childProcessModifier(), prepare = std::move(prepare)] {
        if (earlier) earlier();
        prepare();
    });
}

}  // namespace

int handOver(QProcess& process, int descriptor) {
    addPreparation(process, [descriptor] { os::keepAcrossExec(descriptor); });
    return descriptor;
}

void endWithWindow(QProcess& process) {
    addPreparation(process, [] { os::signalWhenParentEnds(SIGTERM); });
}

Result<QProcess*> startWithLog(QProcess& process, const QString& path) {
    const Result<os::TerminalEnds> terminal = os::openPseudoTerminal();
    if (!terminal) return fail(terminal.error());
    const auto closeOurs = qScopeGuard([&] {
        close(terminal->reading);
        close(terminal->writing);
    });

    // It has no parent, since a daemon that the program leaves behind must still be able to write.
    auto* copier = new QProcess;
    QObject::connect(copier, &QProcess::finished, copier, &QObject::deleteLater);
    copier->setStandardOutputFile(path);
    copier->setStandardErrorFile(QProcess::nullDevice());
    copier->setChildProcessModifier([reading = terminal->reading] {
        setsid();  // Ctrl-C in the window's own terminal must not cut off the program's last words.
        dup2(reading, STDIN_FILENO);
    });
    copier->start("/bin/cat", QStringList());
    if (!copier->waitForStarted()) {
        copier->deleteLater();
        return fail(QString("cannot write %1: %2").arg(path, copier->errorString()).toStdString());
    }

    process.setProcessChannelMode(QProcess::ForwardedChannels);
    addPreparation(process, [writing = terminal->writing] {
        dup2(writing, STDOUT_FILENO);
        dup2(writing, STDERR_FILENO);
    });
    process.start();
    return copier;
}

std::unique_ptr<QObject> watchPipe(int descriptor, std::function<void()> read) {
    auto notifier = std::make_unique<QSocketNotifier>(descriptor, QSocketNotifier::Read);
    QObject::connect(notifier.get(), &QSocketNotifier::activated, std::move(read));
    return notifier;
}

}  // namespace kt::gui
