#include "collector/inject/context/native_stack.h"

#include <array>
#include <climits>
#include <cstdlib>

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include "collector/wire/code_address.h"

namespace kt::inject {
namespace {

constexpr std::size_t mostNativeFrames = 128;

struct UnwoundFrame {
    std::uintptr_t address;
    std::uintptr_t stack;  ///< The stack pointer at the call.
    std::uintptr_t slot;   ///< Where that address is kept meanwhile.
};

std::uintptr_t returnSlot(_Unwind_Context* context) {
#if defined(__aarch64__)
    // Each function saves the link register where it likes. No call of libgcc's tells the place, but its context
    // begins with those of all registers.
    constexpr std::size_t linkRegister = 30;
    return fieldAt<std::uintptr_t>(reinterpret_cast<std::uintptr_t>(context) + (linkRegister * sizeof(void*)));
#else
    return _Unwind_GetCFA(context) - sizeof(void*);
#endif
}

std::uintptr_t returnAddressIn(std::uintptr_t slot) {
    return wire::withoutSignature(fieldAt<std::uintptr_t>(slot));
}

}  // namespace

bool NativeStack::recall(std::uintptr_t start) {
    m_addresses.clear();
    for (std::uint64_t hash = mixHash(0, start);;) {
        const auto next = m_nextSlots.find(hash);
        if (next == m_nextSlots.end()) return false;
        if (next->second == 0) return true;
        m_addresses.push_back(returnAddressIn(next->second));
        hash = mixHash(hash, m_addresses.back());
    }
}

void NativeStack::unwind(std::uintptr_t start) {
    ++m_unwindCount;
    std::vector<UnwoundFrame> frames;
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* data) {
            auto& found = *static_cast<std::vector<UnwoundFrame>*>(data);
            if (const std::uintptr_t address = _Unwind_GetIP(context); address != 0)
                found.push_back({address, _Unwind_GetCFA(context), returnSlot(context)});
            return found.size() < mostNativeFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        &frames);
    std::erase_if(frames, [&](const UnwoundFrame& frame) { return frame.stack <= start; });
    m_addresses.clear();
    for (const UnwoundFrame& frame : frames) m_addresses.push_back(frame.address);

    // A signal's frame, for one, keeps its address elsewhere.
    for (const UnwoundFrame& frame : frames)
        if (frame.slot < start || frame.slot >= frame.stack || returnAddressIn(frame.slot) != frame.address) return;
    if (m_nextSlots.size() > wire::mostFrames) m_nextSlots.clear();
    std::uint64_t hash = mixHash(0, start);
    for (const UnwoundFrame& frame : frames) {
        m_nextSlots[hash] = frame.slot;
        hash = mixHash(hash, frame.address);
    }
    m_nextSlots[hash] = 0;
}

[[gnu::noinline]] void NativeStack::append(std::vector<Step>& steps) {
    const auto start = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (!recall(start)) unwind(start);
    for (std::size_t depth = m_addresses.size(); depth-- > 0;)
        steps.push_back({m_addresses[depth], this, m_addresses[depth] - 1});  // Within the call, not after it.
}

// dladdr would wait for a library's constructor, which may in turn wait for this thread.
FrameText NativeStack::describe(const Step& step) const {
    FrameText frame{.address = step.subject};
    const auto search = [](dl_phdr_info* object, std::size_t, void* data) {
        auto& found = *static_cast<FrameText*>(data);
        const std::uint64_t address = found.address - object->dlpi_addr;
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
            if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_memsz) continue;
            found = {.file = object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe", .address = address};
            return 1;
        }
        return 0;
    };
    if (dl_iterate_phdr(search, &frame) == 0) return {};
    if (std::array<char, PATH_MAX> path{}; realpath(frame.file.c_str(), path.data())) frame.file = path.data();
    return frame;
}

}  // namespace kt::inject
