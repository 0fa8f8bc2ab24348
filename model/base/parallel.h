#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>

#include "model/base/progress.h"

namespace kt {

/// Calls `work` once for each index below `count`, on this thread and as many others as there are further cores, up to
/// a limit. Lower indexes begin first. Returns when all have ended, and passes an exception on.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// The progress of work that several threads share, counted in items.
class ItemProgress {
public:
    /// Loops report after this many items.
    static constexpr std::size_t step = 1U << 14U;

    ItemProgress(Progress& progress, std::size_t total)
        : m_progress(progress), m_total(std::max<std::size_t>(total, 1)) {}

    /// Notes that more items are done, and says whether to go on.
    [[nodiscard]] bool add(std::size_t items) {
        const std::size_t done = std::min(m_done.fetch_add(items, std::memory_order_relaxed) + items, m_total);
        return m_progress.report(static_cast<double>(done) / static_cast<double>(m_total));
    }
    /// The same for one item, of which the calling thread keeps count in `seen`.
    [[nodiscard]] bool tick(std::size_t& seen) { return ++seen % step != 0 || add(step); }

private:
    Progress& m_progress;
    std::size_t m_total;
    std::atomic<std::size_t> m_done = 0;
};

}  // namespace kt
