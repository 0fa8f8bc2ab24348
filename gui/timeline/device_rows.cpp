#include "gui/timeline/device_rows.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/labels.h"

namespace kt::gui {
namespace {

std::string share(std::int64_t partNs, std::int64_t wholeNs) {
    return wholeNs > 0 ? formatPercent(100 * static_cast<double>(partNs) / static_cast<double>(wholeNs)) : "";
}

std::string_view copiesTitle(CopyDirection direction) {
    switch (direction) {
    case CopyDirection::HostToDevice: return "Host to device";
    case CopyDirection::DeviceToHost: return "Device to host";
    case CopyDirection::DeviceToDevice: return "Device to device";
    case CopyDirection::HostToHost: return "Host to host";
    case CopyDirection::Peer: return "Peer to peer";
    case CopyDirection::Unknown: break;
    }
    return "Copies";
}

/// A track's id depends on how its file was written, so rows go by what the tracks are.
auto orderOf(const Trace& trace, TrackId id) {
    const Track& track = trace.track(id);
    const Process& process = trace.process(track.process);
    return std::tie(process.rank, process.pid, track.kind, track.tid, track.domain);
}

}  // namespace

DeviceRows::DeviceRows(RowList& list, DeviceId device, const std::vector<TrackId>& tracks)
    : m_list(list), m_trace(list.trace), m_device(device) {
    if (const auto found = list.summaries.devices.find(device); found != list.summaries.devices.end())
        m_summary = &found->second;
    for (const TrackId id : tracks)
        (m_trace.track(id).kind == TrackKind::Stream ? m_streams : m_otherTracks).push_back(id);
    std::ranges::stable_sort(m_otherTracks, {}, [&](TrackId id) { return orderOf(m_trace, id); });
    for (const TrackId id : m_streams) m_processes.insert(m_trace.track(id).process);
}

void DeviceRows::turnTo() {
    m_list.turnTo(fmt::format("device {}", indexOf(m_device)), m_list.pausesOn(m_device));
}

std::string DeviceRows::ownerPrefix(ProcessId process) const {
    return m_processes.size() > 1 ? m_list.ownerTitle(process) + ": " : "";
}

std::size_t DeviceRows::addHeading(bool folded) {
    Row row{.kind = RowKind::Group, .title = deviceLabel(m_trace, m_device), .foldedAtFirst = folded};
    if (m_processes.size() == 1 && m_trace.process(*m_processes.begin()).rank)
        row.title.insert(0, m_list.ownerTitle(*m_processes.begin()) + ": ");
    // Work that was laid end to end, replayed, or robbed of its times says nothing about how busy the GPU was.
    if (m_summary && m_summary->busyNs > 0 && m_trace.timeBase() == TimeBase::Measured) {
        row.detail = (m_trace.isPaged() ? "≤ " : "") +
                     share(m_summary->busyNs, m_summary->span.durationNs() - m_summary->unknownNs);
        row.spanFigure = SpanFigure::BusyShare;
        row.help =
            "The share of time with any kernel, copy or memset running, from this GPU's first work to its last, "
            "without any pauses of the recording.";
        if (m_trace.isPaged())
            row.help +=
                " The figure, and the row while it is zoomed out, come from the file's index, which cannot tell "
                "where streams overlap. They are upper bounds.";
        row.strips = {m_summary->work};
        row.window = m_list.summaries.window;
        row.streams = m_summary->streams;
        row.device = m_device;
    }
    return m_list.add({}, std::move(row));
}

std::size_t DeviceRows::addStreams(bool folded) {
    struct Stream {
        TrackId id{};
        std::int64_t busyNs = 0;
    };
    std::vector<Stream> streams;
    for (const TrackId id : m_streams) {
        Stream& stream = streams.emplace_back(Stream{id});
        for (const Lane& lane : m_trace.lanes(id)) stream.busyNs += lane.aggregate(TimeSpan::all()).busyNs;
    }
    std::ranges::stable_sort(streams, std::greater{}, &Stream::busyNs);
    const auto busy = static_cast<std::size_t>(
        std::ranges::count_if(streams, [&](const Stream& it) { return it.busyNs >= streams.front().busyNs / 100; }));
    const std::size_t most = std::clamp<std::size_t>(2 * m_processes.size(), 4, 8);
    // A group takes as much room as one stream.
    const std::size_t shown = busy <= most + 1 ? busy : most;

    turnTo();
    const std::size_t heading = addHeading(folded);
    const auto addAll = [&](std::size_t parent, std::span<Stream> some) {
        std::ranges::sort(some, {}, [&](const Stream& it) {
            const Track& track = m_trace.track(it.id);
            return std::tuple(m_trace.process(track.process).rank, track.process, track.stream, it.id);
        });
        for (const auto [id, busyNs] : some) {
            Row& row = m_list.rows[m_list.addTrack(parent, id)];
            row.title.insert(0, printable(ownerPrefix(m_trace.track(id).process)));
            if (busyNs == 0) continue;
            row.detail = formatDuration(busyNs);
            row.spanFigure = SpanFigure::BusyTime;
        }
    };
    addAll(heading, std::span(streams).first(shown));
    if (shown < busy) {
        const std::size_t more = m_list.addMore(heading, "more streams", countOf(busy - shown, "more stream"));
        m_list.rows[more].opensWithRoom = true;
        addAll(more, std::span(streams).subspan(shown, busy - shown));
    }
    if (busy < streams.size()) {
        const std::size_t idle = m_list.addMore(heading, "idle streams", countOf(streams.size() - busy, "idle stream"));
        m_list.rows[idle].help = "Each has less than 1% of the work of the busiest stream.";
        addAll(idle, std::span(streams).subspan(busy));
    }
    // Nothing else would be under the heading.
    if (streams.empty()) addDetails(heading, {}, false);
    return heading;
}

void DeviceRows::addDetails(ParentRow parent, const ProjectedRanges& projected, bool folded) {
    if (m_streams.empty() && !parent) return;
    turnTo();
    const std::size_t group = m_streams.empty()
                                  ? *parent
                                  : m_list.add(parent, {.kind = RowKind::Group,
                                                        .key = "details",
                                                        .title = deviceLabel(m_trace, m_device) + " in detail",
                                                        .foldedAtFirst = folded});
    addProjections(group, projected);
    m_list.addCounters(group, m_device);
    if (m_summary) {
        addCopies(group);
        addKernels(group);
    }
    const auto& memory = m_list.summaries.deviceMemory;
    if (const auto use = memory.find(m_device); use != memory.end())
        m_list.addMemory(group, "Memory in use", use->second, m_device);
    addTensorMemory(group);
    for (const TrackId id : m_otherTracks) {
        Row& row = m_list.rows[m_list.addTrack(group, id)];
        row.title.insert(0, printable(ownerPrefix(m_trace.track(id).process)));
    }
    if (!m_streams.empty() && !m_list.rows[group].hasChildren) m_list.rows.pop_back();
}

void DeviceRows::addProjections(std::size_t group, const ProjectedRanges& projected) {
    constexpr std::size_t levelsShown = 4;
    const std::optional<TimeSpan>& window = m_list.summaries.window;
    const auto isHere = [this](const auto& entry) { return entry.first.first == m_device && !entry.second.empty(); };
    const auto count = std::ranges::count_if(projected, isHere);
    // Which threads' ranges lead to this device is not known before a window has been read.
    if (count == 0 && window == TimeSpan{} && m_summary && m_trace.eventCount(EventKind::Range) > 0 &&
        m_trace.eventCount(EventKind::ApiCall) > 0)
        m_list.add(group, {.key = "projected", .title = "NVTX on GPU", .strips = {Strip()}, .window = window});
    std::vector<const ProjectedRanges::value_type*> here;
    for (const auto& entry : projected | std::views::filter(isHere)) here.push_back(&entry);
    std::ranges::stable_sort(here, {}, [&](const auto* entry) { return orderOf(m_trace, entry->first.second); });
    for (const auto* entry : here) {
        const auto& [key, strips] = *entry;
        const Track& track = m_trace.track(key.second);
        m_list.add(group, {.key = fmt::format("projected {}", indexOf(key.second)),
                           .title = ownerPrefix(track.process) + m_list.trackTitle(track) + " on GPU",
                           .detail = count > 1 && track.tid && !m_trace.process(track.process).rank
                                         ? fmt::format("thread {}", *track.tid)
                                         : "",
                           .help = "The ranges of " + trackLabel(m_trace, key.second) +
                                   ", each drawn over the GPU work that was launched under it.",
                           .foldedAtFirst = strips.size() > levelsShown,
                           .strips = strips,
                           .window = window,
                           .projected = true});
    }
}

void DeviceRows::addCopies(std::size_t group) {
    for (const auto& [direction, copies] : m_summary->copies) {
        m_list.add(group, {.key = fmt::format("copies {}", indexOf(direction)),
                           .title = std::string(copiesTitle(direction)),
                           .detail = copies.totalNs > 0 && !totalsAreShared() ? formatDuration(copies.totalNs) : "",
                           .spanFigure = copies.totalNs > 0 ? SpanFigure::BusyTime : SpanFigure::Blank,
                           .help = countOf(copies.count, "copy", "copies") +
                                   (totalsAreShared() ? " on all GPUs together" : ", from all streams"),
                           .strips = {copies.strip},
                           .window = m_list.summaries.window,
                           .work = WorkGroup{m_device, EventKind::Copy, indexOf(direction)}});
    }
}

void DeviceRows::addKernels(std::size_t group) {
    const std::vector<KernelGroup>& kernels = m_summary->kernels;
    const std::int64_t allNs = m_summary->kernelNs;
    if (kernels.empty()) return;
    group =
        m_list.add(group, {.kind = RowKind::Group,
                           .key = "kernels",
                           .title = "Kernels by name",
                           .detail = allNs > 0 && !totalsAreShared() ? formatDuration(allNs) : "",
                           .spanFigure = SpanFigure::Blank,
                           .help = totalsAreShared() ? "Ranked by their share of the kernel time of all GPUs together."
                                                     : "Ranked by their share of this GPU's kernel time."});
    std::int64_t restNs = allNs;
    for (std::size_t rank = 0; rank < kernels.size(); ++rank) {
        const KernelGroup& kernel = kernels[rank];
        if (rank + 1 == leadingKernels && kernels.size() > leadingKernels) {
            group = m_list.addMore(group, "more kernels", countOf(kernels.size() - rank, "more kernel"));
            m_list.rows[group].detail = share(restNs, allNs);
            m_list.rows[group].spanFigure = SpanFigure::Blank;
        }
        restNs -= kernel.totalNs;
        m_list.add(group, {.key = fmt::format("kernel {}", indexOf(kernel.name)),
                           .title = m_list.summaries.shortKernelNames.at(kernel.name),
                           .detail = kernel.totalNs > 0 ? share(kernel.totalNs, allNs) : "",
                           .spanFigure = kernel.totalNs > 0 ? SpanFigure::BusyTime : SpanFigure::Blank,
                           .help = countOf(kernel.count, "launch", "launches") +
                                   (totalsAreShared() ? " on all GPUs together" : ""),
                           .strips = {kernel.strip},
                           .window = m_list.summaries.window,
                           .work = WorkGroup{m_device, EventKind::Kernel, indexOf(kernel.name)},
                           .kernel = kernel.name,
                           .kernelDescriptor = kernel.descriptor});
    }
}

void DeviceRows::addTensorMemory(std::size_t group) {
    const auto found = m_list.summaries.tensors.find(m_device);
    if (found == m_list.summaries.tensors.end()) return;
    const std::optional<std::uint64_t> capacityBytes = m_trace.device(m_device).memoryBytes;
    const std::string scale =
        capacityBytes ? fmt::format(" The row's height is the GPU's {}.", formatBytes(*capacityBytes)) : "";
    for (const TensorUse& use : found->second) {
        const std::string owner = found->second.size() > 1 ? m_list.ownerTitle(use.process) + ": " : "";
        if (!use.allocated) {
            m_list.add(group, {.key = fmt::format("tensors {}", indexOf(use.process)),
                               .title = owner + "Tensor memory",
                               .strips = {Strip()},
                               .note = "This trace has too many tensors to draw"});
            continue;
        }
        const auto addRow = [&](const std::string& title, const std::string& help, const SeriesPtr& series,
                                std::uint64_t fullBytes) {
            return m_list.add(group, {.kind = RowKind::Counter,
                                      .key = fmt::format("{} {}", title, indexOf(use.process)),
                                      .title = owner + title,
                                      .help = help,
                                      .series = series,
                                      .unit = "bytes",
                                      .fullScale = static_cast<double>(fullBytes)});
        };
        // Against the capacity, a small model would be a flat line.
        const std::size_t alive = addRow("Tensor memory", "The tensors that are alive.", use.allocated, 0);
        if (found->second.size() == 1) m_list.rows[alive].device = m_device;
        addRow("Reserved by PyTorch", "The tensors, and what PyTorch keeps for reuse." + scale, use.reserved,
               capacityBytes.value_or(0));
    }
}

}  // namespace kt::gui
