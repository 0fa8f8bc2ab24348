#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include <sys/mman.h>

using GeneratedCaller = void (*)(void (*)());

/// Writes a function that calls its argument, as a JIT compiler would: with a frame pointer, and with no unwind table.
/// It is shorter than 0x20 bytes. Null where no memory may be executed.
inline GeneratedCaller generateCaller() {
#if defined(__aarch64__)
    // stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret
    constexpr std::array<std::uint32_t, 5> code{0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#else
    // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
    constexpr std::array<std::uint8_t, 8> code{0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#endif
    void* page = mmap(nullptr, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return nullptr;
    std::memcpy(page, code.data(), sizeof code);
    __builtin___clear_cache(static_cast<char*>(page), static_cast<char*>(page) + sizeof code);
    return reinterpret_cast<GeneratedCaller>(page);
}
