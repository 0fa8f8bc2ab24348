#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace kt {

/// A hash index of items that are numbered and kept elsewhere. It takes 11 to 21 bytes an item, in one array.
class IdTable {
public:
    /// The id with this hash for which `matches(id)` holds.
    template <class Matches>
    std::optional<std::uint32_t> find(std::uint64_t hash, const Matches& matches) const {
        if (m_slots.empty()) return std::nullopt;
        const std::uint32_t tag = tagOf(hash);
        for (std::size_t at = tag & mask(); m_slots[at].tag != 0; at = (at + 1) & mask())
            if (m_slots[at].tag == tag && matches(m_slots[at].id)) return m_slots[at].id;
        return std::nullopt;
    }

    void insert(std::uint64_t hash, std::uint32_t id) {
        if (4 * ++m_size > 3 * m_slots.size()) {
            const std::vector<Slot> old =
                std::exchange(m_slots, std::vector<Slot>(std::max<std::size_t>(m_slots.size() * 2, 16)));
            for (const Slot slot : old)
                if (slot.tag != 0) place(slot);
        }
        place({tagOf(hash), id});
    }

private:
    struct Slot {
        std::uint32_t tag = 0;  ///< 0 where the slot is free.
        std::uint32_t id = 0;
    };

    static std::uint32_t tagOf(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32U) | 0x8000'0000U; }
    std::size_t mask() const { return m_slots.size() - 1; }
    void place(Slot slot) {
        std::size_t at = slot.tag & mask();
        while (m_slots[at].tag != 0) at = (at + 1) & mask();
        m_slots[at] = slot;
    }

    std::vector<Slot> m_slots;
    std::size_t m_size = 0;
};

}  // namespace kt
