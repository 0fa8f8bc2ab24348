#pragma once

#include <QElapsedTimer>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace kt::gui {

/// The places to which Back and Forward lead. The present one is its owner's.
template <class Place>
class Trail {
public:
    bool canGoBack() const { return !m_back.empty(); }
    bool canGoForward() const { return !m_forward.empty(); }

    /// One step.
    void jumpFrom(Place former) {
        constexpr std::size_t mostSteps = 200;
        if (m_back.size() == mostSteps) m_back.erase(m_back.begin());
        m_back.push_back(std::move(former));
        m_forward.clear();
        endGesture();
    }
    /// A part of a gesture: moves that follow each other closely make one step.
    void moveFrom(Place former) {
        constexpr int gesturePauseMs = 700;
        if (!m_sinceMove.isValid() || m_sinceMove.hasExpired(gesturePauseMs)) jumpFrom(std::move(former));
        m_sinceMove.start();
    }
    void endGesture() { m_sinceMove.invalidate(); }

    /// Both give the place to go to, if there is one.
    std::optional<Place> goBack(Place now) { return travel(m_back, m_forward, std::move(now)); }
    std::optional<Place> goForward(Place now) { return travel(m_forward, m_back, std::move(now)); }

private:
    std::optional<Place> travel(std::vector<Place>& from, std::vector<Place>& to, Place now) {
        if (from.empty()) return std::nullopt;
        to.push_back(std::move(now));
        Place there = std::move(from.back());
        from.pop_back();
        endGesture();
        return there;
    }

    std::vector<Place> m_back;
    std::vector<Place> m_forward;
    QElapsedTimer m_sinceMove;
};

}  // namespace kt::gui
