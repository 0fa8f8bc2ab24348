#include "collector/inject/activity_buffers.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <sys/mman.h>

#include "collector/inject/activity_records.h"
#include "collector/inject/thread_barrier.h"

namespace kt::inject {
namespace {

constexpr std::size_t bufferBytes = std::size_t{4} << 20U;
constexpr std::size_t maxSpareBuffers = 16;
/// Reached when a million launches wait behind one kernel that never ends.
constexpr std::size_t maxLentBuffers = 256;
/// A context that completes nothing for so long may be hung.
constexpr std::int64_t stallNs = 200'000'000;

std::uint64_t timeChecksum(const std::optional<GpuWork>& work) {
    if (!work) return 0;
    return (static_cast<std::uint64_t>(work->timing.startNs) * 31) + static_cast<std::uint64_t>(work->timing.endNs);
}

}  // namespace

void ActivityBuffers::lend(std::uint8_t** data, std::size_t* size) {
    auto buffer = std::make_unique<Buffer>();
    const std::scoped_lock lock(m_poolMutex);
    if (m_spare.empty()) {
        void* fresh = mmap(nullptr, bufferBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (fresh == MAP_FAILED) return;  // CUPTI counts what it drops for want of a buffer.
        m_spare.push_back(static_cast<std::uint8_t*>(fresh));
    }
    buffer->data = m_spare.back();
    m_lent.push_back(std::move(buffer));
    *data = m_spare.back();
    *size = bufferBytes;
    m_spare.pop_back();
}

// CUPTI calls this under a lock that launches need, so the decoding is left to our own thread.
void ActivityBuffers::takeBack(std::uint8_t* data, std::size_t validBytes) {
    const std::scoped_lock lock(m_poolMutex);
    const auto found = std::ranges::find(m_lent, data, &Buffer::data);
    if (found == m_lent.end()) return;
    (*found)->validBytes = validBytes;
    m_returned.push_back(std::move(*found));
    m_lent.erase(found);
}

void ActivityBuffers::decodeAndRecycle(const Buffer& buffer) {
    std::uint8_t* data = buffer.data;
    const std::size_t validBytes = buffer.validBytes;
    std::uint64_t deliveredTimes = 0;
    for (CUpti_Activity* record = nullptr; m_cuda.nextRecord(data, validBytes, &record) == CUPTI_SUCCESS;) {
        if (buffer.lastPassed && record <= buffer.lastPassed)
            deliveredTimes += timeChecksum(gpuWorkOf(*record));
        else
            pass(buffer, *record);
    }
    if (deliveredTimes != buffer.passedTimes && !std::exchange(m_mismatchReported, true))
        m_link.notice("cupti-times-changed");
    std::memset(data, 0, validBytes);

    const std::scoped_lock lock(m_poolMutex);
    if (m_spare.size() < maxSpareBuffers)
        m_spare.push_back(data);
    else
        munmap(data, bufferBytes);
}

void ActivityBuffers::flush() {
    sampleClocks();
    m_cuda.flush(0);
    scan();
    countDrops();
    std::unique_lock lock(m_poolMutex);
    const bool overfull = m_lent.size() > maxLentBuffers;
    lock.unlock();
    if (m_hangTimedOut.exchange(false) || overfull) flushAndAbandon();
}

void ActivityBuffers::flushAndAbandon() {
    m_cuda.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    scan();
    countDrops();
}

void ActivityBuffers::countDrops() {
    std::size_t dropped = 0;
    if (m_cuda.droppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS) m_link.control().dropped += dropped;
}

std::vector<ActivityBuffers::Buffer*> ActivityBuffers::lentBuffers() {
    std::vector<Buffer*> buffers;
    const std::scoped_lock lock(m_poolMutex);
    buffers.reserve(m_lent.size());
    for (const auto& buffer : m_lent) buffers.push_back(buffer.get());
    return buffers;
}

void ActivityBuffers::sampleClocks() {
    const std::scoped_lock lock(m_decodeMutex);
    for (const Buffer* buffer : lentBuffers())
        m_readAhead.sampleClock(firstUnpassed(*buffer), buffer->data + bufferBytes);
}

void ActivityBuffers::scan() {
    const std::scoped_lock decodeLock(m_decodeMutex);
    m_scanNs = wire::nowNs();
    std::unique_lock poolLock(m_poolMutex);
    const std::vector<std::unique_ptr<Buffer>> returned = std::exchange(m_returned, {});
    poolLock.unlock();
    for (const auto& buffer : returned) decodeAndRecycle(*buffer);
    const std::vector<Buffer*> buffers = lentBuffers();
    for (Buffer* buffer : buffers) scan(*buffer);
    m_readAhead.poll();
    for (Buffer* buffer : buffers) watchPending(*buffer);
}

// CUPTI's iterator stops at the first record that is incomplete, or not begun.
std::vector<CUpti_Activity*> ActivityBuffers::wholeRecords(Buffer& buffer) {
    std::vector<CUpti_Activity*> records;
    CUpti_Activity* record = buffer.lastPassed;
    while (m_cuda.nextRecord(buffer.data, bufferBytes, &record) == CUPTI_SUCCESS) {
        const std::optional<GpuWork> work = gpuWorkOf(*record);
        if (work && work->timing.endNs == 0) break;
        if (!work && record != buffer.heldBack) {
            // Nothing in such a record says that it is written to its end, but a successor or a whole turn does.
            CUpti_Activity* next = record;
            if (m_cuda.nextRecord(buffer.data, bufferBytes, &next) != CUPTI_SUCCESS) {
                buffer.heldBack = record;
                break;
            }
        }
        records.push_back(record);
    }
    return records;
}

void ActivityBuffers::scan(Buffer& buffer) {
    const std::vector<CUpti_Activity*> records = wholeRecords(buffer);
    // CUPTI does not expect a reader yet, so the sign that a record is whole may have overtaken its fields.
    if (!records.empty()) fenceAllThreads();
    for (CUpti_Activity* record : records) {
        buffer.passedTimes += timeChecksum(gpuWorkOf(*record));
        pass(buffer, *record);
        buffer.lastPassed = record;
    }
}

void ActivityBuffers::pass(const Buffer& buffer, const CUpti_Activity& record) {
    if (const auto work = gpuWorkOf(record)) m_progressNs[work->place.context % m_progressNs.size()] = m_scanNs;
    m_readAhead.passComplete(buffer.ahead, record);
}

const std::uint8_t* ActivityBuffers::firstUnpassed(const Buffer& buffer) {
    return buffer.lastPassed ? m_readAhead.after(reinterpret_cast<std::uint8_t*>(buffer.lastPassed)) : buffer.data;
}

// A buffer also waits while its context works off a long queue, which is no stall.
void ActivityBuffers::watchPending(Buffer& buffer) {
    const std::uint8_t* first = firstUnpassed(buffer);
    const std::uint8_t* end = buffer.data + bufferBytes;
    if (!m_readAhead.isRecord(first, end) || (kindAt(first) & incompleteBit) == 0) return;
    const std::optional<GpuWork> work = gpuWorkOf(*reinterpret_cast<const CUpti_Activity*>(first));
    if (!work) return;
    if (std::exchange(buffer.pending, first) != first) buffer.pendingSinceNs = m_scanNs;
    const std::int64_t waitedNs =
        m_scanNs - std::max(buffer.pendingSinceNs, m_progressNs[work->place.context % m_progressNs.size()]);
    const std::int64_t timeoutNs = m_link.settings().hangTimeoutNs;
    if (waitedNs >= stallNs || (timeoutNs > 0 && waitedNs > 0)) m_readAhead.advance(buffer.ahead, first, end);
    if (timeoutNs > 0 && waitedNs >= timeoutNs) m_hangTimedOut = true;
}

}  // namespace kt::inject
