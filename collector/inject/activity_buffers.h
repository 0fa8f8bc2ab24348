#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "collector/inject/activity_decoder.h"
#include "collector/inject/cuda_functions.h"
#include "collector/inject/read_ahead.h"

namespace kt::inject {

/// The buffers that CUPTI fills with activity records. Every record is passed on once, as early as it is whole.
///
/// CUPTI keeps a buffer while any work in it is queued, so a busy program that crashes would lose it all. But a flush
/// completes the finished records in place, in the order of their launch, so we read them out of the lent buffer.
class ActivityBuffers {
public:
    ActivityBuffers(Link& link, const CudaFunctions& cuda, const DeviceLaunchers& launchers, GraphTracer& graphs)
        : m_link(link), m_cuda(cuda), m_decoder(link.memory(), link.control().cuptiVersion, launchers, graphs) {}

    // CUPTI's two callbacks.
    void lend(std::uint8_t** data, std::size_t* size);
    void takeBack(std::uint8_t* data, std::size_t validBytes);

    /// Passes on all that has finished. Call these with no lock held: CUPTI calls back under its own.
    void flush();
    /// Also takes the records of unfinished work, which then never get their times. Only this completes the records
    /// that lie behind an unfinished one, of work that other streams have finished.
    void flushAndAbandon();
    /// Passes on what is whole already, without a flush.
    void scan();

private:
    struct Buffer {
        std::uint8_t* data = nullptr;
        std::size_t validBytes = 0;  ///< Known once CUPTI has returned it.
        CUpti_Activity* lastPassed = nullptr;
        const CUpti_Activity* heldBack = nullptr;
        std::uint64_t passedTimes = 0;  ///< A checksum, to prove at delivery that the early times were final.
        ReadAhead::Cursor ahead;
        const std::uint8_t* pending = nullptr;  ///< The unfinished work at which the last scan stopped.
        std::int64_t pendingSinceNs = 0;
    };

    std::vector<Buffer*> lentBuffers();
    void sampleClocks();
    void decodeAndRecycle(const Buffer& buffer);
    /// Those that have not been passed on.
    std::vector<CUpti_Activity*> wholeRecords(Buffer& buffer);
    void scan(Buffer& buffer);
    void pass(const Buffer& buffer, const CUpti_Activity& record);
    /// Where the first record lies, or will lie, that has not been passed on as complete.
    const std::uint8_t* firstUnpassed(const Buffer& buffer);
    void watchPending(Buffer& buffer);
    void countDrops();

    Link& m_link;
    const CudaFunctions& m_cuda;

    // Lock order: m_decodeMutex, then m_poolMutex. A launch can wait only for the second, which is held briefly.
    std::mutex m_decodeMutex;
    ActivityDecoder m_decoder;
    ReadAhead m_readAhead{m_cuda, m_decoder};
    std::int64_t m_scanNs = 0;
    std::array<std::int64_t, 64> m_progressNs{};  ///< By context, modulo: the last scan in which it completed work.
    bool m_mismatchReported = false;
    std::atomic<bool> m_hangTimedOut = false;
    std::mutex m_poolMutex;
    std::vector<std::unique_ptr<Buffer>> m_lent;
    std::vector<std::unique_ptr<Buffer>> m_returned;
    std::vector<std::uint8_t*> m_spare;
};

}  // namespace kt::inject
