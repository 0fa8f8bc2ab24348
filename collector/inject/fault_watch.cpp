#include "collector/inject/fault_watch.h"

#include <string>

#include "collector/inject/host_stack.h"

namespace kt::inject {

bool isGpuFault(CUresult result) {
    switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED: return true;
    default: return false;
    }
}

void FaultWatch::contextCreated(CUcontext context) {
    const std::scoped_lock lock(m_mutex);
    m_contexts.push_back(context);
}

void FaultWatch::contextDestroying(CUcontext context) {
    const std::scoped_lock lock(m_mutex);
    std::erase(m_contexts, context);
}

// A wait covers one context, so with several it proves nothing.
void FaultWatch::noteIdle() {
    if (!m_unrecordedWork) return;
    const std::scoped_lock lock(m_mutex);
    m_unrecordedWork = m_contexts.size() > 1 || !m_link.recording();
}

void FaultWatch::report(std::uint32_t api, const CUpti_CallbackData& call, CUresult result) {
    if (m_faultedContext.exchange(call.contextUid) != call.contextUid)
        send({wire::nowNs(), call.correlationId, api, false, m_unrecordedWork}, result, nullptr);
}

void FaultWatch::waitBeforeLaunch(std::uint32_t api, const CUpti_CallbackData& call) {
    if (!m_unrecordedWork || !m_cuda.synchronize) return;
    const CUresult result = m_cuda.synchronize();
    if (result == CUDA_SUCCESS) noteIdle();
    if (isGpuFault(result)) report(api, call, result);
}

void FaultWatch::waitAfterLaunch(std::uint32_t api, const CUpti_CallbackData& call, const char* kernel) {
    if (!m_cuda.synchronize) return;
    const CUresult result = m_cuda.synchronize();
    if (isGpuFault(result) && m_faultedContext.exchange(call.contextUid) != call.contextUid)
        send({wire::nowNs(), call.correlationId, api, true, false}, result, kernel);
}

bool FaultWatch::isBlind() const {
    const wire::Settings& settings = m_link.settings();
    return settings.kernels && (!m_link.recording() || settings.api == wire::ApiLevel::None) &&
           m_faultedContext == wire::unknown && m_cuda.setContext && m_cuda.queryStream;
}

void FaultWatch::askContexts() {
    std::unique_lock lock(m_mutex);
    const std::vector<CUcontext> contexts = m_contexts;
    lock.unlock();
    for (CUcontext context : contexts) {
        CUresult result = m_cuda.setContext(context);
        if (result == CUDA_SUCCESS) result = m_cuda.queryStream(nullptr);
        if (isGpuFault(result)) send({wire::nowNs(), 0, wire::unknown, false, m_unrecordedWork}, result, nullptr);
    }
    m_cuda.setContext(nullptr);
}

void FaultWatch::send(const wire::Fault& fault, CUresult result, const char* kernel) {
    m_link.writer().write(fault, m_cuda.describe(result) + '\n' + (kernel ? kernel : "") + '\n', hostStack());
    // The context's unfinished kernels will never get times, but their records say which were in flight.
    m_buffers.flushAndAbandon();
}

}  // namespace kt::inject
