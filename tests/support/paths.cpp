#include "tests/support/paths.h"

#include <fstream>
#include <sstream>

#include "model/base/files.h"
#include "model/base/os/processes.h"

namespace kt::test {

namespace fs = std::filesystem;

fs::path sourcePath(std::string_view relative) {
    return fs::path(KERNELTRAIL_SOURCE_DIR) / relative;
}

fs::path corpusPath(std::string_view relative) {
    return sourcePath("../shared/corpus") / relative;
}

fs::path buildPath(std::string_view relative) {
    return (os::ownProgram().parent_path() / "../.." / relative).lexically_normal();
}

std::string readFile(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return std::move(content).str();
}

ScratchFolder::ScratchFolder() : m_path(makeUniqueFolder(fs::temp_directory_path() / "kerneltrail-test-").value()) {}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

std::string ScratchFolder::write(std::string_view name, std::string_view content) const {
    std::ofstream(file(name), std::ios::binary) << content;
    return file(name);
}

}  // namespace kt::test
