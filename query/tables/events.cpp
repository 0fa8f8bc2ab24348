// The tables that list the events of whole tracks.

#include <algorithm>
#include <thread>

#include "model/schema/argument_json.h"
#include "model/schema/named_arguments.h"
#include "model/schema/tensor_events.h"
#include "model/store/single_pass.h"
#include "model/trace/labels.h"
#include "query/tables/event_relation.h"

namespace kt::query {
namespace {

class EventsRelation final : public EventRelation {
public:
    explicit EventsRelation(const Source& source) : EventRelation(source) {
        addIdAndStart();
        addEndAndDuration();
        addKind();
        addName();
        addRankAndDevice();
        addStream();
        ofTrack("thread", "Of what happened on the host.", [](const Track& track) { return track.tid; });
        integer("correlation", "Shared by a call and its GPU work, within one process.", [](const EventRow& row) {
            return row.event.correlation == 0 ? std::nullopt : std::optional(row.event.correlation);
        });
        addBytes();
        addFrame();
        texts("arguments", "Its named values, such as an NVTX payload, as a JSON object.",
              [&trace = trace()](const EventRow& row) -> std::optional<std::string> {
                  if (row.event.arguments == ArgumentsId::None) return std::nullopt;
                  const Arguments arguments = trace.arguments(row.event);
                  return arguments.named.empty() ? std::nullopt : std::optional(argumentsJson(arguments.named));
              });
    }

    Status prepare(Progress& progress) override {
        constexpr std::size_t mostWorkers = 4;  // DuckDB needs the other cores.
        splitByName(trace().eventCount(), std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, mostWorkers));
        return EventRelation::prepare(progress);
    }

private:
    Status scan(Rows& rows, Progress& progress) const override {
        std::optional<SinglePass> once;
        // These columns go back to a row's page, which may be long after it was scanned.
        if (!has("bytes") && !has("arguments")) once.emplace();
        return scanTracks(std::nullopt, rows, progress);
    }
};

class MemoryRelation final : public EventRelation {
public:
    explicit MemoryRelation(const Source& source) : EventRelation(source) {
        addIdAndStart();
        addKind();
        addName();
        boolean("tensor", "It is a block within PyTorch's own allocations, so do not add it to those.",
                [this](const EventRow& row) { return !holdsOwnAllocations(trace().track(row.track)); });
        labels(
            "memory", "Device, Pinned, Managed, Array or Pageable.",
            [this](const EventRow& row) {
                const MemoryDetail* memory = trace().descriptor(row.event).memory();
                return memory != nullptr ? memory->destination : MemoryKind::Unknown;
            },
            [](MemoryKind kind) { return label(kind); });
        addBytes();
        integer("address", "Links a release to its allocation.",
                [this](const EventRow& row) { return trace().arguments(row.event).address; });
        addTotal("allocated_bytes", "What PyTorch's tensors held after it.", totalAllocatedName);
        addTotal("reserved_bytes", "What PyTorch had taken from CUDA by then.", totalReservedName);
        addRankAndDevice();
        addCode();
    }

private:
    void addTotal(std::string name, std::string_view meaning, std::string_view argument) {
        integer(std::move(name), meaning,
                [this, argument](const EventRow& row) { return namedCount(trace().arguments(row.event), argument); });
    }

    Status scan(Rows& rows, Progress& progress) const override { return scanTracks(TrackKind::Memory, rows, progress); }
};

}  // namespace

std::unique_ptr<Relation> makeEvents(const Source& source) {
    return std::make_unique<EventsRelation>(source);
}

std::unique_ptr<Relation> makeMemory(const Source& source) {
    return std::make_unique<MemoryRelation>(source);
}

}  // namespace kt::query
