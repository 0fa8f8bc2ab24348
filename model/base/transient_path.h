#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace kt {

/// Removes a file, or a folder with what it holds, at the end of a scope. It also does so when a signal such as SIGHUP
/// ends the process first.
class TransientPath {
public:
    explicit TransientPath(std::filesystem::path path);
    TransientPath(TransientPath&& other) noexcept;
    TransientPath& operator=(TransientPath&&) = delete;
    ~TransientPath();

    const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
    std::optional<std::size_t> m_ticket;
};

}  // namespace kt
