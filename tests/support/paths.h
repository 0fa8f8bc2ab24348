#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kt::test {

/// A file of the checkout, such as "resources/tour.ktrace".
std::filesystem::path sourcePath(std::string_view relative);
/// A file of the corpus beside the checkout. Tests skip where it does not exist.
std::filesystem::path corpusPath(std::string_view relative);
/// A file of the build, such as "bin/kerneltrail". Found from the test program, so that a build can be moved.
std::filesystem::path buildPath(std::string_view relative);

std::string readFile(const std::filesystem::path& path);

/// A new folder that is removed with all it holds.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::filesystem::path& path() const { return m_path; }
    std::string file(std::string_view name) const { return (m_path / name).generic_string(); }
    /// Writes a file and gives its path.
    std::string write(std::string_view name, std::string_view content) const;

private:
    std::filesystem::path m_path;
};

}  // namespace kt::test
