#pragma once

#include <QByteArray>
#include <QJsonObject>
#include <QObject>
#include <QProcess>
#include <QString>
#include <memory>

#include "model/base/files.h"

namespace kt::gui {

/// Reads what a command of `kerneltrail` reports through `--status-fd`.
class StatusReader : public QObject {
    Q_OBJECT

public:
    using QObject::QObject;

    /// Call when the process has its arguments, and before it starts.
    Status attach(QProcess& process);
    /// Why the command has failed. One that could not say so, such as a launcher, has the last line of `output`.
    QString problem(const QByteArray& output) const;

Q_SIGNALS:
    /// All are sent before those who connect to the process after `attach` hear that it has finished.
    void reported(const QString& kind, const QJsonObject& event);

private:
    void readEvents();

    os::Pipe m_pipe;
    std::unique_ptr<QObject> m_watch;
    QByteArray m_unfinishedLine;
    QString m_error;
};

}  // namespace kt::gui
