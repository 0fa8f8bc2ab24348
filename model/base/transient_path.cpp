#include "model/base/transient_path.h"

#include <utility>

#include "model/base/os/paths.h"

namespace kt {

TransientPath::TransientPath(std::filesystem::path path)
    : m_path(std::move(path)), m_ticket(os::removeAtDeath(m_path)) {}

TransientPath::TransientPath(TransientPath&& other) noexcept
    : m_path(std::exchange(other.m_path, {})), m_ticket(std::exchange(other.m_ticket, std::nullopt)) {}

TransientPath::~TransientPath() {
    std::error_code ignored;
    if (!m_path.empty()) std::filesystem::remove_all(m_path, ignored);
    if (m_ticket) os::keepAtDeath(*m_ticket);
}

}  // namespace kt
