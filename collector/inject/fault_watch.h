#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "collector/inject/activity_buffers.h"

namespace kt::inject {

/// Errors that a kernel raised. They end the context, and every later call repeats them. The runtime's numbers agree.
bool isGpuFault(CUresult result);

/// Tells the recorder of the first GPU fault, and how sure its cause is. The caller holds an `OwnCalls` for all that
/// reports or waits.
class FaultWatch {
public:
    FaultWatch(Link& link, const CudaFunctions& cuda, ActivityBuffers& buffers)
        : m_link(link), m_cuda(cuda), m_buffers(buffers) {}

    void contextCreated(CUcontext context);
    void contextDestroying(CUcontext context);
    void notePause() { m_unrecordedWork = true; }
    /// A wait for all of the GPU's work has succeeded.
    void noteIdle();

    /// The call with this index has returned a fault.
    void report(std::uint32_t api, const CUpti_CallbackData& call, CUresult result);
    /// For `--sync-launches`: keeps a launch from being blamed for work that was queued while paused.
    void waitBeforeLaunch(std::uint32_t api, const CUpti_CallbackData& call);
    /// `kernel` is null for a graph.
    void waitAfterLaunch(std::uint32_t api, const CUpti_CallbackData& call, const char* kernel);

    /// Whether most calls have no callback now, so that a fault could surface unseen.
    bool isBlind() const;
    /// Asks each context for its error. Only for the collector's own thread, as the process leaves.
    void askContexts();

private:
    void send(const wire::Fault& fault, CUresult result, const char* kernel);

    Link& m_link;
    const CudaFunctions& m_cuda;
    ActivityBuffers& m_buffers;
    std::mutex m_mutex;
    std::vector<CUcontext> m_contexts;
    std::atomic<bool> m_unrecordedWork{false};
    std::atomic<std::uint32_t> m_faultedContext{wire::unknown};
};

}  // namespace kt::inject
