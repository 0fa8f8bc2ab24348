#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "collector/inject/context/frames.h"

namespace kt::inject {

/// One thread's native stacks.
///
/// Unwinding takes microseconds, as long as a launch. But a return address at a known place on the stack tells where
/// the next one lies, so a stack that has been unwound once is known again by reading one word of each frame.
class NativeStack final : public FrameSource {
public:
    /// Appends the caller's frames, outermost first.
    void append(std::vector<Step>& steps);
    FrameText describe(const Step& step) const override;
    /// How many stacks were not known again.
    std::size_t unwindCount() const { return m_unwindCount; }

private:
    bool recall(std::uintptr_t start);
    void unwind(std::uintptr_t start);

    /// By the hash of the frames so far, where the next return address lies; 0 at the stack's end.
    std::unordered_map<std::uint64_t, std::uintptr_t> m_nextSlots;
    std::vector<std::uintptr_t> m_addresses;  ///< Innermost first.
    std::size_t m_unwindCount = 0;
};

}  // namespace kt::inject
