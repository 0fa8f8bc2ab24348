#include "model/store/page_cache.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "model/store/event_columns.h"
#include "model/store/single_pass.h"
#include "model/trace/lane_block.h"

namespace kt::ktrace {
namespace {

inline bool translateEvent(Event& event, const PageCache::Place& place) {
    event.descriptor = place.ids->descriptor(event.descriptor);
    if (event.context != ContextId::None) event.context = place.ids->context(event.context);
    if (event.arguments != ArgumentsId::None)
        event.arguments = static_cast<ArgumentsId>(place.argumentsBefore + indexOf(event.arguments));
    return event.descriptor < SegmentIds::unknownKind;
}

bool agrees(const LaneBlock& block, const BlockSummary& summary) {
    const std::size_t last = block.size() - 1;
    return block.size() == summary.size && block.firstStartNs() == summary.span.startNs &&
           block.events().startNs(last) == summary.lastStartNs && block.events().endNs(last) == summary.span.endNs;
}

std::shared_ptr<const LaneBlock> placeholderFor(const BlockSummary& summary) {
    std::vector<Event> events(summary.size, {summary.span.startNs, summary.span.startNs, summary.longest.descriptor});
    events.back() = {summary.lastStartNs, summary.span.endNs, summary.longest.descriptor};
    return std::make_shared<const LaneBlock>(events, LaneBlock::Lifetime::Short);
}

}  // namespace

struct PageCache::Page {
    std::vector<std::shared_ptr<const LaneBlock>> blocks;  ///< Null for one that is damaged.
    PageArguments arguments;
    std::size_t bytes = sizeof(Page);

    /// Only short lanes share a page.
    bool isOfOneLane() const { return !blocks.empty() && blocks[0] && blocks[0]->size() == PackedEvents::capacity; }
};

PageCache::PageCache(ChunkFile file, std::string fileName, std::vector<Place> places, std::size_t budgetBytes)
    : m_file(std::move(file)),
      m_fileName(std::move(fileName)),
      m_places(std::move(places)),
      m_budgetBytes(budgetBytes),
      m_cached(m_places.size()) {}

bool PageCache::translate(Event& event, const Place& place) {
    return translateEvent(event, place);
}

std::shared_ptr<const PageCache::Page> PageCache::decode(const Place& place) const {
    thread_local EventBatch batch;
    const auto made = std::make_shared<Page>();
    const auto chunk = m_file.chunkAt(place.offset);
    if (!chunk) return made;
    decodeEvents(chunk->payload, batch, made->arguments, [&](const EventBatch::Group& group, std::span<Event> events) {
        if (group.open) return;
        bool sound = true;
        std::int64_t freeNs = TimeSpan::all().startNs;  // The events of a lane do not overlap.
        for (Event& event : events) {
            sound &= isSound(event) && std::exchange(freeNs, event.endNs) <= event.startNs;
            sound &= translateEvent(event, place);
        }
        made->blocks.push_back(sound ? std::make_shared<const LaneBlock>(events, LaneBlock::Lifetime::Short) : nullptr);
        if (sound) made->bytes += sizeof(LaneBlock) + made->blocks.back()->memoryBytes();
    });
    made->bytes += made->arguments.memoryBytes();
    return made;
}

std::shared_ptr<const PageCache::Page> PageCache::page(std::size_t index) const {
    SinglePass* pass = SinglePass::current;
    if (pass != nullptr && pass->m_place == &m_places[index]) return std::static_pointer_cast<const Page>(pass->m_page);
    std::unique_lock lock(m_mutex);
    if (!m_cached[index]) {
        lock.unlock();
        std::shared_ptr<const Page> decoded = decode(m_places[index]);
        if (pass != nullptr && decoded->isOfOneLane()) {
            pass->m_place = &m_places[index];
            pass->m_page = decoded;
            return decoded;
        }
        lock.lock();
        if (!m_cached[index]) {
            m_cachedBytes += decoded->bytes;
            m_cached[index] = m_recent.emplace(m_recent.begin(), index, std::move(decoded));
        }
    }
    m_recent.splice(m_recent.begin(), m_recent, *m_cached[index]);
    for (; m_cachedBytes > m_budgetBytes && m_recent.size() > 1; m_recent.pop_back()) {
        m_cachedBytes -= m_recent.back().second->bytes;
        m_cached[m_recent.back().first].reset();
    }
    return m_recent.front().second;
}

std::shared_ptr<const LaneBlock> PageCache::load(const BlockSummary& block) const {
    const std::shared_ptr<const Page> found = page(block.page);
    if (block.indexInPage < found->blocks.size()) {
        const std::shared_ptr<const LaneBlock>& events = found->blocks[block.indexInPage];
        if (events && agrees(*events, block)) return events;
    }
    const std::scoped_lock lock(m_mutex);
    if (!m_damagedOffset) m_damagedOffset = m_places[block.page].offset;
    return placeholderFor(block);
}

Arguments PageCache::read(ArgumentsId id) const {
    const auto place = std::ranges::lower_bound(m_places, indexOf(id), {}, &Place::argumentsBefore) - 1;
    return page(place - m_places.begin())
        ->arguments.view()[static_cast<ArgumentsId>(indexOf(id) - place->argumentsBefore)];
}

std::optional<std::string> PageCache::readError() const {
    const std::scoped_lock lock(m_mutex);
    if (!m_damagedOffset) return std::nullopt;
    return fmt::format(
        "{0} is damaged at offset {1}, or has been changed. To get a copy with all that is sound, run: "
        "kerneltrail export - -o repaired.ktrace < {0}",
        m_fileName, *m_damagedOffset);
}

}  // namespace kt::ktrace
