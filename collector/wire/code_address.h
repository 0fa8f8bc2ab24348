#pragma once

#include <cstdint>

namespace kt::wire {

/// A return address as it lies on a stack of this machine, without the signature that Arm's pointer authentication
/// keeps in its upper bits. Any other address stays as it is.
inline std::uint64_t withoutSignature(std::uint64_t address) {
#if defined(__aarch64__)
    // This is XPACLRI, written as the hint that earlier processors ignore.
    asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

}  // namespace kt::wire
