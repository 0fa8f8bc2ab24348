#include <QTimer>
#include <QtPlugin>

#include "gui/system/processes.h"
#include "model/base/os/processes.h"

Q_IMPORT_PLUGIN(QSvgPlugin)  // From packaging/windows/qt-parts.

namespace kt::gui {

int handOver(QProcess& /*process*/, int descriptor) {
    return os::numberForChild(descriptor);
}

void endWithWindow(QProcess& /*process*/) {}

/// The program runs on another machine, and gets its terminal there.
Result<QProcess*> startWithLog(QProcess& process, const QString& path) {
    QProcessEnvironment environment = process.processEnvironment();
    if (environment.isEmpty()) environment = QProcessEnvironment::systemEnvironment();
    environment.insert(os::watchedVariable, "1");
    process.setProcessEnvironment(environment);
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setStandardOutputFile(path);
    process.start();
    return nullptr;
}

std::unique_ptr<QObject> watchPipe(int /*descriptor*/, std::function<void()> read) {
    auto timer = std::make_unique<QTimer>();
    QObject::connect(timer.get(), &QTimer::timeout, std::move(read));
    timer->start(50);
    return timer;
}

}  // namespace kt::gui
