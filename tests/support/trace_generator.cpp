#include "tests/support/trace_generator.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <random>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "model/store/ktrace_writer.h"
#include "model/trace/trace_builder.h"

namespace kt::test {
namespace {

constexpr ProcessId process{1};
constexpr std::int64_t originNs = 5'000'000'000'000;

/// The standard's engines give the same numbers everywhere, but its distributions do not.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : m_engine(seed) {}

    std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(((m_engine() >> 32U) * limit) >> 32U); }
    bool oneIn(std::size_t count) { return below(count) == 0; }
    /// Favours low numbers, as programs favour a few kernels and streams.
    std::uint32_t skewedBelow(std::size_t limit) { return below(below(below(limit) + 1) + 1); }
    /// Within a quarter of `typicalNs`, but for a rare outlier.
    std::int64_t aboutNs(std::int64_t typicalNs) {
        const std::int64_t valueNs = typicalNs - (typicalNs / 8) + below(typicalNs / 4);
        return oneIn(500) ? valueNs * (2 + below(20)) : valueNs;
    }

private:
    std::mt19937_64 m_engine;
};

/// Sends events in batches, as CUPTI does, so that the tracks reach the sink out of step.
struct Row {
    TrackId track{};
    std::vector<Event> events;
    std::int64_t freeNs = originNs;
};

struct Feeder {
    Row calls;
    Row ranges;
    Row samples;
    std::vector<Row> streams;
};

struct Work {
    DescriptorId descriptor{};
    std::int64_t typicalNs = 0;
    ArgumentsId arguments{};
};

std::string kernelName(std::uint32_t index) {
    static constexpr std::array operators{"add", "mul", "gelu", "softmax", "norm", "scan", "gather", "dropout"};
    const char* what = operators[index % operators.size()];
    switch (index % 3) {
    case 0: return fmt::format("sm90_gemm_{}_tile{}x64_stage{}", what, 32U << (index % 4), index);
    case 1:
        return fmt::format(
            "void at::native::vectorized_elementwise_kernel<4, at::native::{0}_functor_{1}<float>, std::array<char*, "
            "3ul> >(int, at::native::{0}_functor_{1}<float>, std::array<char*, 3ul>)",
            what, index);
    default: return fmt::format("{}_kernel_{}(float const*, float*, int)", what, index);
    }
}

class Generator {
public:
    Generator(EventSink& sink, const GeneratorOptions& options)
        : m_sink(sink), m_dice(options.seed), m_left(options.events) {
        Run run{.format = "generated trace", .host = "generator", .commandLine = {"generated"}, .startNs = originNs};
        for (const Feature feature : {Feature::Kernels, Feature::Copies, Feature::Memsets, Feature::TransferSizes,
                                      Feature::ApiCalls, Feature::Ranges})
            run.collected.add(feature);
        sink.add(run);
        sink.add(Process{.id = process, .pid = 4000, .name = "generated"});
        for (std::uint32_t device = 0; device < options.devices; ++device) addFeeder(device, options.streamsPerDevice);
        describeWork(options.kernelNames);
        for (std::uint32_t index = 0; index < options.modules; ++index) {
            const std::string name = fmt::format("layers.{}.part{}", index / 16, index % 16);
            const std::uint32_t number = options.sourceLines > 0 ? m_dice.below(options.sourceLines) : index % 16;
            const ContextId line = sink.context({{}, FrameKind::Python, "forward", "model.py", 1 + number});
            m_modules.push_back(sink.context({line, FrameKind::Module, name}));
        }
        if (options.sourceLines > 0) addSource(options.sourceLines);
        if (options.cpuStacks > 0) describeStacks(options.cpuStacks);
    }

    void run() {
        while (m_left > 0)
            nest(*std::ranges::min_element(m_feeders, {}, [](const Feeder& it) { return it.calls.freeNs; }), 0);
        for (Feeder& feeder : m_feeders) {
            flush(feeder.calls);
            flush(feeder.ranges);
            if (!m_stacks.empty()) flush(feeder.samples);
            for (Row& stream : feeder.streams) flush(stream);
        }
        m_sink.add(Ending{.exitCode = 0});
    }

private:
    static constexpr std::uint16_t depths = 4;

    void addFeeder(std::uint32_t device, std::uint32_t streams) {
        const std::uint64_t tid = 4000 + device;
        m_sink.add(Device{.id = DeviceId{device}, .ordinal = device, .name = "Generated GPU", .smCount = 132});
        m_sink.add(Thread{.process = process, .tid = tid, .name = fmt::format("feeder {}", device)});
        Feeder& feeder = m_feeders.emplace_back();
        feeder.calls.track = m_sink.track({.kind = TrackKind::Api, .process = process, .tid = tid});
        feeder.ranges.track = m_sink.track({.kind = TrackKind::Ranges, .process = process, .tid = tid});
        for (std::uint32_t stream = 0; stream < streams; ++stream) {
            const Track track{
                .process = process, .device = DeviceId{device}, .stream = 7 + (device * streams) + stream};
            feeder.streams.push_back({.track = m_sink.track(track)});
        }
    }

    void describeWork(std::uint32_t kernelNames) {
        for (std::uint32_t index = 0; index < kernelNames; ++index) {
            const KernelDetail detail{.grid = Dim3{1U << m_dice.below(14)},
                                      .block = Dim3{32U << m_dice.below(5)},
                                      .registers = 16 + m_dice.below(48),
                                      .staticSharedBytes = 0,
                                      .dynamicSharedBytes = 1024 * m_dice.below(32)};
            m_kernels.push_back({m_sink.describe({.name = kernelName(index), .detail = detail}),
                                 (1200 + m_dice.below(1200)) << m_dice.skewedBelow(13)});
        }
        for (unsigned shift = 3; shift < 27; ++shift) {
            const bool up = shift % 3 != 0;
            const MemoryKind host = shift % 4 == 0 ? MemoryKind::Pageable : MemoryKind::Pinned;
            const MemoryDetail detail{.direction = up ? CopyDirection::HostToDevice : CopyDirection::DeviceToHost,
                                      .source = up ? host : MemoryKind::Device,
                                      .destination = up ? MemoryKind::Device : host};
            m_copies.push_back({m_sink.describe({.kind = EventKind::Copy, .detail = detail}), 900 + ((1 << shift) / 24),
                                m_arguments.add({.bytes = 1U << shift})});
        }
        m_memset = {m_sink.describe({.kind = EventKind::Memset, .detail = MemoryDetail{}}), 2000,
                    m_arguments.add({.bytes = 1U << 20U})};
        for (std::uint16_t depth = 0; depth < depths; ++depth) {
            static constexpr std::array<const char*, depths> names{"step", "phase", "layer", "block"};
            for (unsigned index = 0; index < 1U << (2U * depth); ++index) {
                const std::string name = depth == 0 ? names[0] : fmt::format("{} {}", names[depth], index);
                m_ranges[depth].push_back(
                    m_sink.describe({.kind = EventKind::Range, .name = name, .detail = RangeDetail{.depth = depth}}));
            }
        }
    }

    void addSource(std::uint32_t lines) {
        SourceFile source{.path = "model.py"};
        for (std::uint32_t line = 1; line <= lines; ++line)
            source.text += fmt::format("        hidden = self.part{}(hidden, mask) + residual\n", line);
        m_sink.add(source);
    }

    /// Each stack branches off an earlier one, so that they form a tree.
    void describeStacks(std::uint32_t count) {
        constexpr std::uint32_t functions = 1500;
        std::vector<ContextId> callers{ContextId::None};
        while (m_stacks.size() < count) {
            ContextId stack = callers[m_dice.below(callers.size())];
            std::string name;
            for (std::uint32_t frames = 1 + m_dice.below(12); frames > 0; --frames) {
                name = fmt::format("at::native::function_{}(at::Tensor const&, long)", m_dice.below(functions));
                callers.push_back(stack = m_sink.context({stack, FrameKind::Native, name}));
            }
            m_stacks.push_back(
                {.descriptor = m_sink.describe({.kind = EventKind::CpuSample, .name = name}), .context = stack});
        }
        for (std::uint64_t tid = 4000; Feeder& feeder : m_feeders)
            feeder.samples.track = m_sink.track({.kind = TrackKind::CpuSamples, .process = process, .tid = tid++});
    }

    DescriptorId describeCall(std::string_view name) {
        return m_sink.describe({.kind = EventKind::ApiCall, .name = name, .detail = ApiDetail{.result = 0}});
    }

    void flush(Row& row) {
        m_sink.addEvents(row.track, row.events, m_arguments);
        row.events.clear();
    }

    void emit(Row& row, const Event& event) {
        if (m_left == 0) return;
        --m_left;
        row.freeNs = event.endNs;
        row.events.push_back(event);
        if (row.events.size() == 700) flush(row);
    }

    void call(Feeder& feeder, DescriptorId descriptor, std::int64_t untilNs = 0) {
        const std::int64_t startNs = feeder.calls.freeNs + m_dice.aboutNs(2500);
        emit(feeder.calls,
             {startNs, std::max(startNs, untilNs) + m_dice.aboutNs(3500), descriptor, ++m_correlation, m_module});
        // About a thousand for each second in which the thread runs.
        if (m_stacks.empty() || !m_dice.oneIn(160)) return;
        Event sample = m_stacks[m_dice.skewedBelow(m_stacks.size())];
        sample.startNs = startNs;
        sample.endNs = startNs + 1000;
        emit(feeder.samples, sample);
    }

    void submit(Feeder& feeder, Row& stream, const Work& work) {
        const std::int64_t startNs = std::max(stream.freeNs, feeder.calls.freeNs) + m_dice.aboutNs(1100);
        emit(stream,
             {startNs, startNs + m_dice.aboutNs(work.typicalNs), work.descriptor, m_correlation, {}, work.arguments});
    }

    void burst(Feeder& feeder) {
        Row& stream = feeder.streams[m_dice.skewedBelow(feeder.streams.size())];
        if (!m_modules.empty()) m_module = m_modules[m_dice.below(m_modules.size())];
        const bool isGraph = m_dice.oneIn(40);
        if (isGraph) call(feeder, m_graphCall);
        for (std::uint32_t count = 1 + m_dice.below(isGraph ? 60 : 8); count > 0; --count) {
            if (!isGraph && m_dice.oneIn(25)) {
                const bool isMemset = m_dice.oneIn(5);
                call(feeder, isMemset ? m_memsetCall : m_copyCall);
                submit(feeder, stream, isMemset ? m_memset : m_copies[m_dice.below(m_copies.size())]);
                continue;
            }
            if (!isGraph) call(feeder, m_launchCall);
            submit(feeder, stream, m_kernels[m_dice.skewedBelow(m_kernels.size())]);
        }
        if (m_dice.oneIn(30)) call(feeder, m_streamSyncCall, stream.freeNs);
    }

    /// A range reaches the sink when it ends, so after all that it contains.
    void nest(Feeder& feeder, std::uint16_t depth) {
        const std::int64_t startNs = feeder.calls.freeNs += m_dice.aboutNs(400);
        if (depth == 0) feeder.calls.freeNs += m_dice.aboutNs(std::int64_t{20'000} << m_dice.skewedBelow(12));
        for (std::uint32_t count = 1 + m_dice.below(4); count > 0; --count) {
            if (depth + 1 == depths || m_dice.oneIn(4))
                burst(feeder);
            else
                nest(feeder, depth + 1);
        }
        if (depth == 0)
            call(feeder, m_deviceSyncCall, std::ranges::max_element(feeder.streams, {}, &Row::freeNs)->freeNs);
        feeder.calls.freeNs += m_dice.aboutNs(400);
        emit(feeder.ranges, {startNs, feeder.calls.freeNs, m_ranges[depth][m_dice.below(m_ranges[depth].size())]});
    }

    EventSink& m_sink;
    Dice m_dice;
    std::uint64_t m_left;
    std::uint32_t m_correlation = 0;
    std::vector<Feeder> m_feeders;
    std::vector<Work> m_kernels;
    std::vector<Work> m_copies;
    Work m_memset;
    std::vector<ContextId> m_modules;
    std::vector<Event> m_stacks;
    ContextId m_module = ContextId::None;
    ArgumentBatch m_arguments;
    std::array<std::vector<DescriptorId>, depths> m_ranges;
    DescriptorId m_launchCall = describeCall("cudaLaunchKernel");
    DescriptorId m_graphCall = describeCall("cudaGraphLaunch");
    DescriptorId m_copyCall = describeCall("cudaMemcpyAsync");
    DescriptorId m_memsetCall = describeCall("cudaMemsetAsync");
    DescriptorId m_streamSyncCall = describeCall("cudaStreamSynchronize");
    DescriptorId m_deviceSyncCall = describeCall("cudaDeviceSynchronize");
};

}  // namespace

void generateTrace(EventSink& sink, const GeneratorOptions& options) {
    Generator(sink, options).run();
}

TracePtr generateTrace(const GeneratorOptions& options) {
    TraceBuilder builder;
    generateTrace(builder, options);
    return builder.snapshot();
}

void writeKtrace(const std::string& path, const std::function<void(EventSink&)>& fill) {
    std::ofstream file(path, std::ios::binary);
    KtraceWriter writer([&](std::string_view bytes) {
        file << bytes;
        return Status();
    });
    fill(writer);
    if (!writer.finish() || !file.flush()) throw std::runtime_error("cannot write " + path);
}

void generateKtrace(const std::string& path, const GeneratorOptions& options) {
    writeKtrace(path, [&](EventSink& sink) { generateTrace(sink, options); });
}

}  // namespace kt::test
