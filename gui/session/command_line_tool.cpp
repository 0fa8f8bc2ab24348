#include "gui/session/command_line_tool.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <optional>

#include "gui/common/text.h"
#include "gui/session/status_reader.h"
#include "model/base/os/signals.h"
#include "model/base/os/system.h"

namespace kt::gui {
namespace {

std::optional<QProcessEnvironment>& rememberedEnvironment() {
    static std::optional<QProcessEnvironment> environment;
    return environment;
}

}  // namespace

void rememberEnvironment() {
    rememberedEnvironment() = QProcessEnvironment::systemEnvironment();
}

void prepareTool(QProcess& process, const QStringList& arguments) {
    const QString beside = QCoreApplication::applicationDirPath() + "/kerneltrail" + os::programSuffix;
    process.setProgram(QFileInfo(beside).isExecutable() ? beside : "kerneltrail");
    process.setArguments(arguments);
    if (rememberedEnvironment()) process.setProcessEnvironment(*rememberedEnvironment());
}

QString toolMissingMessage(const QProcess& process) {
    return QObject::tr("Cannot start kerneltrail (%1). It belongs in %2, or on the PATH.")
        .arg(process.errorString(), QCoreApplication::applicationDirPath());
}

void askToEnd(const QProcess& process) {
    os::sendSignal(static_cast<os::ProcessId>(process.processId()), SIGTERM);
}

void askTool(const QStringList& arguments, QObject* owner, std::function<void(const ToolAnswer&)> done) {
    auto* process = new QProcess(QCoreApplication::instance());
    prepareTool(*process, arguments);
    auto* reader = new StatusReader(process);
    // Without a pipe to spare, the process does not start either, which is reported.
    static_cast<void>(reader->attach(*process));
    QObject::connect(process, &QProcess::errorOccurred, owner, [process, done](QProcess::ProcessError error) {
        if (error == QProcess::FailedToStart) done({.message = toolMissingMessage(*process)});
    });
    QObject::connect(process, &QProcess::finished, owner, [process, reader, done = std::move(done)](int status) {
        const QByteArray output = process->readAllStandardOutput();
        done({status == 0 && process->exitStatus() == QProcess::NormalExit, output,
              reader->problem(output + process->readAllStandardError())});
    });
    QObject::connect(process, &QProcess::stateChanged, process, [process](QProcess::ProcessState state) {
        if (state == QProcess::NotRunning) process->deleteLater();
    });
    QObject::connect(QCoreApplication::instance(), &QCoreApplication::aboutToQuit, process, [process] {
        process->disconnect();
        process->kill();
        process->waitForFinished(1000);
    });
    process->start(QIODevice::ReadOnly);
}

}  // namespace kt::gui
