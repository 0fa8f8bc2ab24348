#include "collector/recorder/process_decoder.h"

#include <array>
#include <cstring>

#include <fmt/format.h>

#include "collector/recorder/descriptors.h"
#include "collector/recorder/liveness.h"
#include "collector/wire/cupti_version.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/pauses.h"

namespace kt::recorder {
namespace {

constexpr std::size_t apiCount = std::size_t{2} * wire::apisPerDomain;
constexpr std::size_t mostProcessesNamed = 100;

TrackKind trackKindOf(wire::MemoryOperation operation) {
    if (operation <= wire::MemoryOperation::Memset) return TrackKind::Stream;
    return operation >= wire::MemoryOperation::Allocation ? TrackKind::Memory : TrackKind::UnifiedMemory;
}

Event eventOf(const wire::Timing& timing, DescriptorId descriptor) {
    return {timing.startNs, std::max(timing.startNs, timing.endNs), descriptor, timing.correlation};
}

}  // namespace

void RunState::warn(const Notice& notice, bool dataMissing) {
    if (warnings.insert(notice.message).second) events.sink().add(notice);
    if (dataMissing) complete = false;
    lossNamed |= dataMissing;
}

ProcessDecoder::ProcessDecoder(Process process, std::unique_ptr<Channel> channel, RunState& run)
    : m_process(std::move(process)),
      m_channel(std::move(channel)),
      m_run(run),
      m_sink(run.events.sink()),
      m_ranges(m_process.id, run.events),
      m_roles(apiCount) {
    m_sink.add(m_process);
}

bool ProcessDecoder::drain() {
    const bool more = m_channel->reader().drain([&](const wire::Message& message) { return decode(message); });
    // These join the records of different threads, so they wait until all have been read, or a whole pool's worth.
    if (!more || ++m_partialDrains == wire::maxChunks / wire::ChunkReader::chunksInDrain) {
        m_partialDrains = 0;
        m_ranges.matchLateEnds();
        addUntimedWork();
    }
    for (const DeviceId device : m_usedDevices) addPauses(m_sink, device, m_pauses);
    if (!m_usedDevices.empty()) m_pauses.clear();
    updateProcess();
    return more;
}

void ProcessDecoder::addSwitch(const wire::Switched& switched) {
    if (switched.recording && m_lastPauseNs > m_lastResumeNs && m_lastPauseNs < switched.timeNs)
        m_pauses.push_back({m_lastPauseNs, switched.timeNs});
    std::int64_t& lastNs = switched.recording ? m_lastResumeNs : m_lastPauseNs;
    lastNs = std::max(lastNs, switched.timeNs);
    m_run.onSwitch(switched.recording, switched.timeNs);
}

bool ProcessDecoder::decode(const wire::Message& message) {
    using Text = std::string_view;
    switch (message.type) {
    case wire::Type::CallBegin:
        return message.read<wire::CallBegin>([&](const auto& begin, Text) { m_threads[message.tid].openCall = begin; });
    case wire::Type::Call: return message.read<wire::Call>([&](const auto& call, Text) { addCall(message.tid, call); });
    case wire::Type::Kernel: return message.read<wire::Kernel>([&](const auto& kernel, Text) { addKernel(kernel); });
    case wire::Type::Memory: {
        bool valid = false;
        message.read<wire::Memory>([&](const auto& memory, Text) {
            valid = isValid(memory.shape);
            if (valid) addMemory(memory);
        });
        return valid;
    }
    case wire::Type::Name: return message.read<wire::Name>([&](const auto&, Text name) { m_names.emplace_back(name); });
    case wire::Type::Range:
        return message.read<wire::Range>([&](const auto& edge, Text text) { addRange(message.tid, edge, text); });
    case wire::Type::ThreadName:
        return message.read<wire::ThreadName>([&](const auto& thread, Text name) { nameThread(thread, name); });
    case wire::Type::Stream:
        return message.read<wire::Stream>([&](const auto& stream, Text name) { addStream(stream, name); });
    case wire::Type::Device:
        return message.read<wire::Device>(
            [&](const auto& device, Text name) { m_devices[device.id] = m_run.devices.add(device, name); });
    case wire::Type::CounterSample:
        return message.read<wire::CounterSample>([&](const auto& sample, Text text) { addSample(sample, text); });
    case wire::Type::Notice:
        return message.read<wire::Notice>(
            [&](const auto& notice, Text text) { m_run.warn({.message = std::string(text)}, notice.dataMissing); });
    case wire::Type::Switched:
        return message.read<wire::Switched>([&](const auto& switched, Text) { addSwitch(switched); });
    case wire::Type::Fault:
        return message.read<wire::Fault>([&](const auto& fault, Text text) {
            m_ledger.setFault(fault, text, fault.api == wire::unknown ? "" : apiName(fault.api),
                              m_ranges.innermost(message.tid));
        });
    case wire::Type::Blob:
        return message.read<wire::Blob>([&](const auto& blob, Text bytes) {
            if (m_run.onBlob) m_run.onBlob(m_process.id, blob.tag, bytes);
        });
    }
    return false;
}

template <class Shape, class Make>
EventBatcher::Ids ProcessDecoder::idsOf(const Shape& shape, const Make& make) {
    // Shapes of different types differ in size or, at equal size, in this first byte.
    std::array<char, 1 + sizeof(ProcessId) + sizeof(Shape)> key{std::is_same_v<Shape, wire::CallShape> ? 'c' : 'g'};
    std::memcpy(&key[1], &m_process.id, sizeof(ProcessId));
    std::memcpy(&key[1 + sizeof(ProcessId)], &shape, sizeof shape);
    return m_run.events.ids({key.data(), key.size()}, make);
}

void ProcessDecoder::addCall(std::uint32_t tid, const wire::Call& call) {
    m_threads[tid].openCall.reset();
    const std::string_view name = apiName(call.shape.api);
    const auto ids = idsOf(
        call.shape, [&] { return EventBatcher::Ids{.descriptor = m_sink.describe(descriptorOf(call.shape, name))}; });
    m_run.events.add(callTrack(tid), eventOf(call.timing, ids.descriptor));

    std::optional<ApiRole>& role = m_roles[call.shape.api % apiCount];
    if (!role) role = apiRole(name);
    m_ledger.addCall(call, *role);
}

void ProcessDecoder::addKernel(const wire::Kernel& kernel) {
    if (kernel.pending) return m_ledger.setPending(kernel, kernelName(kernel.shape.name));
    m_run.gpuWorked = true;
    m_ledger.addKernel(kernel);
    if (kernel.timing.endNs == 0) return m_untimed.push_back(kernel);
    const auto ids = idsOf(kernel.shape, [&] {
        return EventBatcher::Ids{gpuTrack(TrackKind::Stream, kernel.shape.place),
                                 m_sink.describe(descriptorOf(kernel.shape, kernelName(kernel.shape.name)))};
    });
    m_run.events.add(ids.track, eventOf(kernel.timing, ids.descriptor));
}

void ProcessDecoder::addMemory(const wire::Memory& memory) {
    const TrackKind kind = trackKindOf(memory.shape.operation);
    m_run.gpuWorked |= kind == TrackKind::Stream;
    if (memory.timing.endNs == 0) return m_untimed.push_back(memory);
    const auto ids = idsOf(memory.shape, [&] {
        wire::MemoryShape shape = memory.shape;
        if (shape.peerDevice != wire::unknown)
            shape.peerDevice = static_cast<std::uint32_t>(deviceId(shape.peerDevice));
        return EventBatcher::Ids{gpuTrack(kind, shape.place), m_sink.describe(descriptorOf(shape))};
    });
    m_run.events.add(ids.track, eventOf(memory.timing, ids.descriptor));
}

// After the drain, when the calls that submitted this work have been read: it is shown where they returned.
void ProcessDecoder::addUntimedWork() {
    const auto add = [&](const wire::Timing& timing, TrackKind kind, const wire::Place& place, Descriptor descriptor) {
        descriptor.durationUnknown = true;
        descriptor.unfinished = kind == TrackKind::Stream && m_ledger.mayBeUnfinished(timing.correlation, place.stream);
        const std::int64_t timeNs = m_ledger.submittedNs(timing.correlation).value_or(wire::nowNs());
        m_run.events.add(gpuTrack(kind, place), {timeNs, timeNs, m_sink.describe(descriptor), timing.correlation});
    };
    for (const auto& work : std::exchange(m_untimed, {})) {
        if (const auto* kernel = std::get_if<wire::Kernel>(&work)) {
            const std::string_view name = kernelName(kernel->shape.name);
            add(kernel->timing, TrackKind::Stream, kernel->shape.place, descriptorOf(kernel->shape, name));
            m_ledger.addUntimed(kernel->timing, &kernel->shape, name);
        } else {
            const auto& [timing, shape] = std::get<wire::Memory>(work);
            add(timing, trackKindOf(shape.operation), shape.place, descriptorOf(shape));
            m_ledger.addUntimed(timing, nullptr, {});
        }
    }
}

void ProcessDecoder::addRange(std::uint32_t tid, const wire::Range& edge, std::string_view text) {
    const std::string_view domain = text.substr(0, edge.domainBytes);
    const std::string_view name = text.substr(domain.size());
    constexpr std::size_t mostNames = 30;
    const bool begins = edge.edge == wire::RangeEdge::Push || edge.edge == wire::RangeEdge::Start;
    const std::string_view trigger = m_channel->control().settings.captureRange.view();
    if (begins && !trigger.empty() && !m_run.rangeNames.contains(name)) {
        const std::size_t room = containsIgnoringCase(name, trigger) ? 2 * mostNames : mostNames;
        if (m_run.rangeNames.size() < room)
            m_run.rangeNames.emplace(name);
        else
            m_run.moreRangeNames = true;
    }
    if (m_channel->control().settings.nvtx) m_ranges.add(tid, edge, domain, name);
}

void ProcessDecoder::addStream(const wire::Stream& stream, std::string_view name) {
    Stream& known = m_streams.try_emplace(stream.id, Stream{m_process.id, stream.id}).first->second;
    static_assert(indexOf(wire::StreamKind::NonBlocking) == indexOf(StreamKind::NonBlocking));
    if (!name.empty()) {
        known.name = name;
    } else if (stream.kind != wire::StreamKind::Unknown && stream.kind <= wire::StreamKind::NonBlocking) {
        known.kind = static_cast<StreamKind>(stream.kind);
        known.priority = stream.priority;
    }
    m_sink.add(known);
}

void ProcessDecoder::addSample(const wire::CounterSample& sample, std::string_view text) {
    const std::size_t cut = std::min(text.find('\n'), text.size());
    const Counter counter{std::string(text.substr(0, cut)), std::string(text.substr(std::min(cut + 1, text.size()))),
                          deviceId(sample.device)};
    m_sink.addSamples(m_sink.counter(counter), std::array{CounterSample{sample.timeNs, sample.value}});
}

void ProcessDecoder::nameThread(const wire::ThreadName& thread, std::string_view name) {
    bool& named = m_threads[thread.tid].named;
    if (thread.chosen || !named) m_sink.add(Thread{m_process.id, thread.tid, std::string(name)});
    named |= thread.chosen;
}

void ProcessDecoder::updateProcess() {
    const wire::Control& control = m_channel->control();
    m_run.cudaStarted |= control.cudaStarted != 0;
    const bool newRank = control.rank != 0 && !m_process.rank;
    const bool newVersions = control.cuptiVersion != 0 && m_process.versions.empty();
    if (newRank) m_process.rank = control.rank - 1;
    if (newVersions)
        m_process.versions = {
            {"CUPTI", wire::cuptiRelease(control.cuptiVersion)},
            {"CUDA driver", fmt::format("{}.{}", control.driverVersion / 1000, control.driverVersion % 1000 / 10)}};
    if (newRank || newVersions) m_sink.add(m_process);
}

void ProcessDecoder::listOpen(std::int64_t nowNs, std::vector<EventRef>& open) {
    m_ranges.listOpen(nowNs, m_lastResumeNs, open);
    std::erase_if(m_threads, [&](const auto& entry) {
        const auto& [tid, thread] = entry;
        return !thread.openCall && (!thread.named || !isRunning(m_process.id, tid));
    });
    for (const auto& [tid, thread] : m_threads) {
        // The end of a call that was under way at a pause is never reported.
        if (!thread.openCall || thread.openCall->startNs < m_lastPauseNs) continue;
        const auto& [startNs, correlation, api] = *thread.openCall;
        const Descriptor call{
            .kind = EventKind::ApiCall, .name = apiName(api), .detail = ApiDetail{}, .unfinished = true};
        open.push_back({callTrack(tid), eventOf({startNs, nowNs, correlation}, m_sink.describe(call))});
    }
}

void ProcessDecoder::finish(std::int64_t nowNs) {
    // Not for ever, since a child that outlives an interrupted recording goes on writing.
    m_partialDrains = 0;
    bool more = drain();
    while (more && m_partialDrains != 0) more = drain();
    std::vector<EventRef> open;
    listOpen(nowNs, open);
    for (const EventRef& event : open) m_run.events.add(event.track, event.event);

    if (const auto fault = m_ledger.fault()) {
        m_sink.add(*fault);
        m_run.complete = false;
    }
    reportLosses();
}

void ProcessDecoder::reportLosses() {
    const wire::Control& control = m_channel->control();
    std::vector<Notice> losses;
    if (control.settings.kernels) losses = m_ledger.losses(control.settings.hangTimeoutNs);
    if (const std::uint64_t dropped = control.dropped)
        losses.push_back(
            {.message = fmt::format("{} dropped because the recorder fell behind, or over {} threads were recording "
                                    "at once; write to a faster disk, or record less.",
                                    countOf(dropped, "record was", "records were"), formatCount(wire::maxChunks)),
             .count = dropped});
    if (const std::uint64_t damaged = m_channel->reader().damagedRecords())
        losses.push_back({.message = fmt::format("{} skipped because the program overwrote the collector's memory.",
                                                 countOf(damaged, "record was", "records were")),
                          .count = damaged});
    if (losses.empty()) return;
    // A pool may kill its workers for days. Those that end with the program are always named.
    if (++m_run.processesWithLosses > mostProcessesNamed && !m_run.targetEnded)
        return m_run.warn(
            {.message = fmt::format("More processes lost data while the program ran; only the first {} are named.",
                                    mostProcessesNamed)},
            true);
    for (Notice& notice : losses) {
        notice.message = fmt::format("{} ({}): {}", m_process.name, m_process.pid.value_or(0), notice.message);
        m_run.warn(notice, true);
    }
}

TrackId ProcessDecoder::callTrack(std::uint32_t tid) {
    const auto make = [&] {
        return EventBatcher::Ids{m_sink.track({.kind = TrackKind::Api, .process = m_process.id, .tid = tid})};
    };
    return idsOf(tid, make).track;
}

TrackId ProcessDecoder::gpuTrack(TrackKind kind, const wire::Place& place) {
    Track track{
        .kind = kind, .process = m_process.id, .context = ifKnown(place.context), .stream = ifKnown(place.stream)};
    if (place.device != wire::unknown) track.device = deviceId(place.device);
    if (kind == TrackKind::Stream && track.device) m_usedDevices.insert(*track.device);
    return m_sink.track(track);
}

DeviceId ProcessDecoder::deviceId(std::uint32_t device) const {
    const auto known = m_devices.find(device);
    return known == m_devices.end() ? DeviceId{device} : known->second;
}

std::string_view ProcessDecoder::apiName(std::uint32_t api) const {
    return m_channel->control().apiNames[api % apiCount].view();
}

std::string_view ProcessDecoder::kernelName(std::uint32_t name) const {
    return name < m_names.size() ? std::string_view(m_names[name]) : "(name dropped)";
}

}  // namespace kt::recorder
