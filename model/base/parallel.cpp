#include "model/base/parallel.h"

#include <future>
#include <thread>
#include <vector>

namespace kt {

void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    // The work is mostly passes over memory, whose speed is soon the limit.
    constexpr std::size_t mostThreads = 8;
    static const std::size_t cores = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, mostThreads);
    std::atomic<std::size_t> next = 0;
    const auto drain = [&] {
        for (std::size_t index = next++; index < count; index = next++) work(index);
    };
    std::vector<std::future<void>> others;
    // Where no thread can be started, a deferred call finds nothing left to do.
    while (others.size() + 1 < std::min(cores, count))
        others.push_back(std::async(std::launch::async | std::launch::deferred, drain));
    drain();
    for (std::future<void>& other : others) other.get();
}

}  // namespace kt
