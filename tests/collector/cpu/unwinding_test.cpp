// Both unwinders, on this thread's own stack. Unlike sampling, that also works under an emulator.

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <ucontext.h>
#include <unistd.h>

#include "collector/cpu/address_space.h"
#include "collector/inject/context/native_stack.h"
#include "tests/workloads/generated_caller.h"

// As Ubuntu and RHEL compile everything.
#if defined(__aarch64__)
#define KT_SIGNS_ITS_RETURN [[gnu::noinline, gnu::target("branch-protection=pac-ret")]]
#else
#define KT_SIGNS_ITS_RETURN [[gnu::noinline]]
#endif

namespace kt::test {
namespace {

perf::Sample takenSample;

/// Copies what the kernel would.
KT_SIGNS_ITS_RETURN void takeSample() {
    ucontext_t context{};
    getcontext(&context);
    const mcontext_t& machine = context.uc_mcontext;
    perf::Registers& registers = takenSample.registers;
#if defined(__aarch64__)
    std::ranges::copy(machine.regs, registers.begin());
    registers[perf::stackPointer] = machine.sp;
    registers.back() = machine.regs[30];  // Where getcontext returns to.
#else
    registers[perf::framePointer] = machine.gregs[REG_RBP];
    registers[perf::stackPointer] = machine.gregs[REG_RSP];
    registers.back() = machine.gregs[REG_RIP];
#endif
    const auto* top = static_cast<const std::byte*>(__builtin_frame_address(0)) + sizeof context + 1024;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    takenSample.stack.assign(reinterpret_cast<const std::byte*>(registers[perf::stackPointer]), top);
}

KT_SIGNS_ITS_RETURN void sampleBelow(GeneratedCaller between) {
    between ? between(takeSample) : takeSample();
}

KT_SIGNS_ITS_RETURN void sampleFarBelow(GeneratedCaller between) {
    [[maybe_unused]] const volatile std::array<char, 2 * sizeof(ucontext_t)> room{};  // More than is copied.
    sampleBelow(between);
}

/// The functions of that sample, innermost first. Generated code has no name.
std::vector<std::string> sampledFunctions() {
    perf::Binaries binaries;
    perf::AddressSpace space(getpid(), binaries);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        perf::Mapping mapping;
        char dash = 0;
        std::string rights;
        std::string device;
        std::istringstream fields(line);
        fields >> std::hex >> mapping.start >> dash >> mapping.end >> rights >> mapping.fileOffset >> device >>
            std::dec >> mapping.inode >> std::ws;
        std::getline(fields, mapping.path);
        if (rights[2] == 'x') space.map(mapping);
    }
    std::vector<std::string> functions;
    for (const perf::Frame& frame : space.unwind(takenSample)) functions.emplace_back(frame.function);
    return functions;
}

TEST(Unwinding, ASampleLeadsThroughSignedReturnAddresses) {
    sampleFarBelow(nullptr);
    std::vector<std::string> functions = sampledFunctions();
    functions.resize(3);
    EXPECT_THAT(functions, testing::ElementsAre(testing::HasSubstr("takeSample"), testing::HasSubstr("sampleBelow"),
                                                testing::HasSubstr("sampleFarBelow")));
}

TEST(Unwinding, ASampleLeadsThroughGeneratedCode) {
    sampleFarBelow(generateCaller());
    std::vector<std::string> functions = sampledFunctions();
    functions.resize(4);
    EXPECT_THAT(functions, testing::ElementsAre(testing::HasSubstr("takeSample"), "", testing::HasSubstr("sampleBelow"),
                                                testing::HasSubstr("sampleFarBelow")));
}

KT_SIGNS_ITS_RETURN std::vector<std::uint64_t> stackAt(int depth, inject::NativeStack& stack) {
    if (depth > 0) return stackAt(depth - 1, stack);
    std::vector<inject::Step> steps;
    stack.append(steps);
    std::vector<std::uint64_t> addresses(steps.size());
    std::ranges::transform(steps, addresses.begin(), &inject::Step::key);
    return addresses;
}

TEST(Unwinding, ACallsStackIsUnwoundOnlyOnce) {
    inject::NativeStack stack;
    std::vector<std::vector<std::uint64_t>> found;
    for (const int depth : {0, 3, 0, 3, 0}) found.push_back(stackAt(depth, stack));
    EXPECT_EQ(stack.unwindCount(), 2U);
    EXPECT_EQ(found[1].size(), found[0].size() + 3);
    EXPECT_THAT(found, testing::ElementsAre(found[0], found[1], found[0], found[1], found[0]));
}

}  // namespace
}  // namespace kt::test
