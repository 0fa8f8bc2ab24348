#pragma once

#include <memory>
#include <utility>

namespace kt {

namespace ktrace {
class PageCache;
}

/// While one exists, its thread reads each lane of a paged trace once, in order. Its pages then bypass the cache, where
/// they would only push out others, and each takes the memory that the last one had.
class SinglePass {
public:
    SinglePass() : m_outer(std::exchange(current, this)) {}
    SinglePass(const SinglePass&) = delete;
    SinglePass& operator=(const SinglePass&) = delete;
    ~SinglePass() { current = m_outer; }

private:
    friend class ktrace::PageCache;
    static inline thread_local SinglePass* current = nullptr;

    SinglePass* m_outer;
    const void* m_place = nullptr;  ///< Of the page that is being read.
    std::shared_ptr<const void> m_page;
};

}  // namespace kt
