#include "gui/common/job.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QMessageBox>
#include <QPointer>
#include <QThreadPool>

#include "gui/common/text.h"
#include "model/base/os/processes.h"
#include "model/base/out_of_memory.h"
#include "model/base/parallel.h"
#include "model/base/slab_memory.h"

namespace kt::gui {
namespace {

int runningJobs = 0;  // Only the GUI thread touches it.

// Not the global pool: with one thread a core, two long jobs would make a short one wait for seconds.
QThreadPool* pool() {
    static QPointer<QThreadPool> instance;
    if (!instance) {
        instance = new QThreadPool(QCoreApplication::instance());
        instance->setMaxThreadCount(QThread::idealThreadCount() + 16);
    }
    return instance;
}

/// Several views may run out at once, and one box says it for all.
void showShortage(const Error& error) {
    static QPointer<QMessageBox> box;
    if (box) return;
    box = new QMessageBox(QMessageBox::Warning, Job::tr("Out of Memory"), sentence(error.message), QMessageBox::Ok,
                          QApplication::activeWindow());
    box->setInformativeText(Job::tr("Close other traces, or select a shorter span."));
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

}  // namespace

Job::Job(QObject* parent) : QObject(parent) {
    m_ticker.setInterval(100);
    connect(&m_ticker, &QTimer::timeout, this, [this] { Q_EMIT progressChanged(m_progress->fraction()); });
}

Job::~Job() {
    blockSignals(true);  // The owner is half destroyed.
    cancel();
}

bool Job::anyRunning() {
    return runningJobs > 0;
}

void Job::cancel() {
    setProgress(nullptr);
}

void Job::setProgress(std::shared_ptr<Progress> progress) {
    ++m_number;
    const bool wasRunning = isRunning();
    if (wasRunning) m_progress->cancel();
    m_progress = std::move(progress);
    if (isRunning() == wasRunning) return;
    runningJobs += wasRunning ? -1 : 1;
    wasRunning ? m_ticker.stop() : m_ticker.start();
    Q_EMIT runningChanged(!wasRunning);
}

void Job::run(std::function<Delivery(Progress&)> work) {
    const auto progress = std::make_shared<Progress>();
    const std::uint64_t number = m_number + 1;
    setProgress(progress);
    // The result goes through the pool, which outlives every worker; the job may not.
    QThreadPool* threads = pool();
    threads->start([threads, job = QPointer<Job>(this), number, progress, work = std::move(work)] {
        if (progress->isCancelled()) return;
        os::lowerThreadPriority();  // A few jobs would else leave the window a fraction of a core.
        QElapsedTimer clock;
        clock.start();
        Result<Delivery> done = withinMemory("work out a table or picture of the trace",
                                             [&]() -> Result<Delivery> { return work(*progress); });
        Delivery deliver = done ? std::move(*done) : Delivery([error = done.error()] { showShortage(error); });
        if (progress->isCancelled()) return;
        // Each thread's heap would keep what its longest job needed in passing. A heap is locked while that is given
        // back, and the window frees into it as it takes the result, so a large one goes first.
        constexpr int longJobMs = 10;
        constexpr int largeJobMs = 200;
        const qint64 tookMs = clock.elapsed();
        if (tookMs > largeJobMs) releaseSpareMemory();
        QMetaObject::invokeMethod(
            threads,
            [job, number, deliver = std::move(deliver)] {
                if (!job || job->m_number != number) return;
                job->setProgress(nullptr);
                if (job) deliver();
            },
            Qt::QueuedConnection);
        if (tookMs > longJobMs && tookMs <= largeJobMs) releaseSpareMemory();
    });
}

}  // namespace kt::gui
