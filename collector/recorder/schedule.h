#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "model/session/settings.h"

namespace kt::recorder {

/// Whether recording is on, and when `--delay` and `--duration` want that changed.
class Schedule {
public:
    Schedule(const Settings& settings, std::int64_t startNs);

    bool recording() const { return m_recording; }
    /// With `--capture-range`, the delay starts nothing: the ranges count from its end.
    std::int64_t delayEndNs() const { return m_delayEndNs; }
    /// Recording has started or stopped, whoever asked for it.
    void switched(bool recording, std::int64_t timeNs);
    /// The state that is due, if it is another.
    std::optional<bool> due(std::int64_t nowNs) const;

    /// Why nothing was recorded, where recording never started.
    std::optional<std::string> neverStarted(const std::set<std::string, std::less<>>& rangeNames, bool andOthers) const;
    bool everPaused() const { return m_everPaused; }

private:
    const Settings& m_settings;
    std::int64_t m_delayEndNs;
    bool m_recording = false;
    bool m_everRecorded = false;
    bool m_everPaused = false;
    std::optional<std::int64_t> m_dueNs;
};

}  // namespace kt::recorder
