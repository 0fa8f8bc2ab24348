#pragma once

// The GUI records through the `kerneltrail` program, as a user would.

#include <QProcess>
#include <QString>
#include <QStringList>
#include <functional>

namespace kt::gui {

/// Call before Qt starts, which changes the environment: targets get it as it is now.
void rememberEnvironment();

/// Sets up `process` to run the `kerneltrail` that was built or installed with this program.
void prepareTool(QProcess& process, const QStringList& arguments);
/// Why it did not start, and the remedy.
QString toolMissingMessage(const QProcess& process);

/// As SIGTERM does, on every system.
void askToEnd(const QProcess& process);

struct ToolAnswer {
    bool succeeded = false;
    QByteArray output;
    QString message;  ///< Why it failed.
};

/// Runs a short command without blocking. `done` is not called once `owner` is gone.
void askTool(const QStringList& arguments, QObject* owner, std::function<void(const ToolAnswer&)> done);

}  // namespace kt::gui
