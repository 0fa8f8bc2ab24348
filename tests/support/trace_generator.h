#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "model/schema/event_sink.h"
#include "model/trace/trace.h"

namespace kt::test {

struct GeneratorOptions {
    std::uint64_t events = 10'000;  ///< Exactly this many.
    std::uint64_t seed = 1;
    std::uint32_t devices = 2;  ///< Each has a thread that feeds it.
    std::uint32_t streamsPerDevice = 8;
    std::uint32_t kernelNames = 3000;
    std::uint32_t modules = 0;      ///< The launches have stacks that end in this many.
    std::uint32_t sourceLines = 0;  ///< The modules are called from all over a stored file of this many.
    std::uint32_t cpuStacks = 0;    ///< The threads are sampled, in this many deep stacks.
};

/// Writes a run as irregular as a real one: steps with nested ranges, bursts and gaps, linked calls, graphs of many
/// kernels, copies, waits, and durations that span six decades. Equal options give equal events.
void generateTrace(EventSink& sink, const GeneratorOptions& options);
TracePtr generateTrace(const GeneratorOptions& options);
/// The same as a .ktrace file. Throws where it cannot be written.
void generateKtrace(const std::string& path, const GeneratorOptions& options);

/// Makes a .ktrace file of whatever `fill` adds to the sink. Throws where it cannot be written.
void writeKtrace(const std::string& path, const std::function<void(EventSink&)>& fill);

}  // namespace kt::test
