#pragma once

// What QProcess does not do in the same way on every system. posix.cpp or windows.cpp answers.

#include <QProcess>
#include <QString>
#include <functional>
#include <memory>

#include "model/base/result.h"

namespace kt::gui {

/// Lets the process inherit the descriptor, and gives the number by which it knows it.
int handOver(QProcess& process, int descriptor);
/// Has the process asked to end if the window is killed. Only Linux can.
void endWithWindow(QProcess& process);

/// Starts the process with all its output going to a file. Gives the process that copies it there, if one is needed,
/// which deletes itself at its end.
Result<QProcess*> startWithLog(QProcess& process, const QString& path);

/// While the result lives, `read` is called when the pipe may hold something.
std::unique_ptr<QObject> watchPipe(int descriptor, std::function<void()> read);

}  // namespace kt::gui
