#include "gui/session/status_reader.h"

#include <QJsonDocument>

#include "gui/common/text.h"
#include "gui/system/processes.h"

namespace kt::gui {

Status StatusReader::attach(QProcess& process) {
    Result<os::Pipe> pipe = makePipe();
    if (!pipe) return fail(pipe.error());
    m_pipe = std::move(*pipe);
    QStringList arguments = process.arguments();
    arguments.insert(1, QString("--status-fd=%1").arg(handOver(process, m_pipe.writing.get())));
    process.setArguments(arguments);
    m_watch = watchPipe(m_pipe.reading.get(), [this] { readEvents(); });
    connect(&process, &QProcess::finished, this, &StatusReader::readEvents);
    return {};
}

void StatusReader::readEvents() {
    // Our own copy of the writing end keeps the pipe from ending.
    while (const std::optional<std::string> bytes = os::readReady(m_pipe.reading.get(), 4096))
        m_unfinishedLine += QByteArray::fromStdString(*bytes);
    QByteArrayList lines = m_unfinishedLine.split('\n');
    m_unfinishedLine = lines.takeLast();
    for (const QByteArray& line : std::as_const(lines)) {
        const QJsonObject event = QJsonDocument::fromJson(line).object();
        const QString kind = event["event"].toString();
        if (kind == "error") m_error = sentence(event["message"].toString().toStdString());
        Q_EMIT reported(kind, event);
    }
}

QString StatusReader::problem(const QByteArray& output) const {
    return m_error.isEmpty() ? sentence(output.trimmed().split('\n').back().toStdString()) : m_error;
}

}  // namespace kt::gui
