#include "gui/common/source_files.h"

#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QSettings>

#include "gui/common/widgets.h"
#include "model/base/os/paths.h"

namespace kt::gui {
namespace {

constexpr const char* settingKey = "sourcePlaces";

}  // namespace

QString localSourcePath(const QString& recordedPath) {
    const QFileInfo recorded(recordedPath);
    // A stranger's trace must not make us log in anywhere.
    const bool isLocal = !os::namesAnotherMachine(recordedPath.toStdString());
    if (isLocal && recorded.isFile()) return recordedPath;
    const QVariantMap places = QSettings().value(settingKey).toMap();
    if (places.contains(recordedPath)) return places[recordedPath].toString();
    if (places.contains(recorded.path())) return QDir(places[recorded.path()].toString()).filePath(recorded.fileName());
    return isLocal ? recordedPath : QString();
}

QByteArray readSource(const QString& recordedPath) {
    constexpr qint64 mostBytes = 8 << 20;
    QFile file(localSourcePath(recordedPath));
    return QFileInfo(file).isFile() && file.open(QIODevice::ReadOnly) ? file.read(mostBytes) : QByteArray();
}

QStringList sourceTextLines(const QByteArray& text) {
    return text.isEmpty() ? QStringList() : QString::fromUtf8(text).remove('\r').replace('\t', "    ").split('\n');
}

void locateSource(QWidget* parent, const QString& recordedPath, std::function<void(const QString& localPath)> found) {
    const QFileInfo recorded(recordedPath);
    askOpenPaths(parent, QObject::tr("Locate %1").arg(recorded.fileName()), OpenKind::File,
                 [recorded, found = std::move(found)](const QStringList& paths) {
                     const QFileInfo local(paths.front());
                     QVariantMap places = QSettings().value(settingKey).toMap();
                     if (local.fileName() == recorded.fileName()) {
                         places.remove(recorded.filePath());
                         places[recorded.path()] = local.path();
                     } else {
                         places[recorded.filePath()] = local.filePath();
                     }
                     QSettings().setValue(settingKey, places);
                     found(local.filePath());
                 });
}

}  // namespace kt::gui
