#include "model/store/trace_follower.h"

#include <algorithm>
#include <span>
#include <vector>

#include <fmt/format.h>

#include "model/base/os/descriptors.h"
#include "model/store/stream_reader.h"
#include "model/trace/trace_builder.h"

namespace kt {
namespace {

constexpr std::size_t tailBytes = 4096;
/// A few million events. Counting them takes a snapshot.
constexpr std::uint64_t bytesBetweenCounts = std::uint64_t{8} << 20U;

}  // namespace

struct TraceFollower::State {
    explicit State(std::string file) : path(std::move(file)), reader(builder, path, false) {}

    /// Opens the file anew, since its name may lead to another by now. Says whether it goes on from what was read.
    bool reopen() {
        if (OpenFile named = os::open(path, os::Open::Read)) opened = std::move(named);
        if (offset == 0) return true;
        std::string found(tail.size(), '\0');
        return os::readAt(opened.get(), found, offset - tail.size()) == found.size() && found == tail;
    }

    /// Reads only what was there at the start, so that a fast writer cannot keep it from returning.
    Status readNew(std::uint64_t mostEvents, Progress& progress) {
        if (!opened || full) return {};
        const std::uint64_t size = os::sizeOf(opened.get());
        if (size < offset) return fail(fmt::format("{} was overwritten while it was being read: open it again", path));
        std::vector<char> buffer(std::min<std::uint64_t>(size - offset, std::uint64_t{1} << 18U));
        for (const std::uint64_t start = offset; offset < size && !full;) {
            if (!progress.report(static_cast<double>(offset - start) / static_cast<double>(size - start)))
                return cancelled();
            const std::span part = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), size - offset));
            const std::size_t got = os::readAt(opened.get(), part, offset).value_or(0);
            if (got == 0) return fail(fmt::format("cannot read {} beyond offset {}", path, offset));
            offset += got;
            tail.append(buffer.data(), got);
            tail.erase(0, tail.size() - std::min(tail.size(), tailBytes));
            if (Status status = reader.feed({buffer.data(), got}); !status) return status;
            if (offset - countedOffset >= bytesBetweenCounts) snapshot(mostEvents);
        }
        return {};
    }

    TracePtr snapshot(std::uint64_t mostEvents) {
        TracePtr trace = builder.snapshot();
        countedOffset = offset;
        full = trace->eventCount() > mostEvents;
        return trace;
    }

    std::string path;
    TraceBuilder builder;
    ktrace::StreamReader reader;
    OpenFile opened;
    std::uint64_t offset = 0;
    std::string tail;  ///< The last bytes that were read.
    std::uint64_t countedOffset = 0;
    bool full = false;
    std::uint64_t chunksShown = 0;
    TracePtr last;
};

TraceFollower::TraceFollower(std::string path, Paging paging)
    : m_paging(paging), m_state(std::make_unique<State>(std::move(path))) {}
TraceFollower::~TraceFollower() = default;

Status TraceFollower::readNew(Progress& progress) {
    if (!m_state->reopen()) {
        m_state = std::make_unique<State>(m_state->path);
        m_state->reopen();
        ++m_restarts;
    }
    return m_state->readNew(m_paging.aboveEvents, progress);
}

std::uint64_t TraceFollower::restarts() const {
    return m_restarts;
}

bool TraceFollower::isFull() const {
    return m_state->full;
}

Result<TracePtr> TraceFollower::poll(Progress& progress) {
    if (m_state->last) return nullptr;
    if (Status status = readNew(progress); !status) return fail(status.error());
    if (m_state->chunksShown == m_state->reader.chunkCount()) return nullptr;
    m_state->chunksShown = m_state->reader.chunkCount();
    return m_state->snapshot(m_paging.aboveEvents);
}

Result<TracePtr> TraceFollower::finish(Progress& progress) {
    if (m_state->last) return m_state->last;
    if (TracePtr paged = openPagedKtrace(m_state->path, m_paging, progress)) {
        m_state = std::make_unique<State>(m_state->path);
        ++m_restarts;
        return m_state->last = std::move(paged);
    }
    if (Status status = readNew(progress); !status) return fail(status.error());
    if (m_state->full)
        return fail(fmt::format(
            "{0} is too large for memory and was cut off before its index, so only its start was read. To get a copy "
            "that opens whole, run: kerneltrail export - -o whole.ktrace < {0}",
            m_state->path));
    if (!m_state->opened) return fail(fmt::format("cannot open {}: no trace was written there", m_state->path));
    if (Status status = m_state->reader.finish(); !status) return fail(status.error());
    return m_state->last = m_state->builder.snapshot();
}

}  // namespace kt
