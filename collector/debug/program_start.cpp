#include "collector/debug/program_start.h"

#include <array>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/base/byte_output.h"
#include "model/base/files.h"

namespace kt::debug {
namespace {

// The description is a list of items, each a letter that says what it is, then its value, then a zero byte.
enum StartItem : char { StreamItem = 's', FolderItem = 'f', VariableItem = 'v', WordItem = 'w' };

Result<std::string> executableBehind(std::string program) {
    constexpr int mostInterpreters = 5;
    for (int depth = 0; depth < mostInterpreters; ++depth) {
        std::array<char, 256> start{};
        std::ifstream(program).get(start.data(), start.size());
        const std::string_view line(start.data());
        if (line.starts_with("\177ELF")) return program;
        if (!line.starts_with("#!")) break;
        std::istringstream(std::string(line.substr(2))) >> program;
    }
    return fail(fmt::format("cannot run {}: it is neither a program nor a script with a #! line", program));
}

}  // namespace

Result<ProgramStart> ProgramStart::prepare(const os::ChildSpec& spec) {
    ProgramStart start;
    const Result<std::string> executable = executableBehind(spec.arguments.front());
    if (!executable) return fail(executable.error());
    start.m_executable = *executable;

    std::string description;
    const auto add = [&](StartItem item, const std::string& value) { description += char{item} + value + '\0'; };
    constexpr int aboveShells = 20;  // cuda-gdb is a shell script, and those use the first descriptors.
    const auto keep = [&](int descriptor) {
        return start.m_files.emplace_back(fcntl(descriptor, F_DUPFD_CLOEXEC, aboveShells)).get();
    };
    for (const int stream : {spec.input, spec.output, spec.errors}) add(StreamItem, std::to_string(keep(stream)));
    add(FolderItem, std::filesystem::current_path() / spec.folder);
    for (char** entry = environ; *entry != nullptr; ++entry) add(VariableItem, *entry);
    for (const auto& [name, value] : spec.environment) add(VariableItem, fmt::format("{}={}", name, value));
    for (const std::string& word : spec.arguments) add(WordItem, word);

    const OpenFile memory(memfd_create("program", MFD_CLOEXEC));
    if (!memory || keep(memory.get()) < 0) return failWithErrno("cannot start the debugger");
    if (const Status written = writeToDescriptor(memory.get(), "the program's arguments")(description); !written)
        return fail(written.error());
    return start;
}

std::string ProgramStart::wrapper() const {
    return fmt::format("/proc/{}/exe debug --become {} --", getpid(), m_files.back().get());
}

void ProgramStart::handOver() const {
    for (const OpenFile& file : m_files) fcntl(file.get(), F_SETFD, 0);
}

Error becomeProgram(int descriptor) {
    std::string description = readWholeFile(fmt::format("/proc/self/fd/{}", descriptor)).value_or("");
    close(descriptor);
    std::vector<char*> words;
    int stream = STDIN_FILENO;
    for (std::size_t at = 0; at + 1 < description.size(); at += std::string_view(&description[at]).size() + 1) {
        char* value = &description[at + 1];
        if (description[at] == StreamItem) dup2(OpenFile(std::stoi(value)).get(), stream++);
        if (description[at] == VariableItem) putenv(value);
        if (description[at] == WordItem) words.push_back(value);
        if (description[at] == FolderItem && chdir(value) != 0)
            return failWithErrno(fmt::format("cannot enter the working directory {}", value)).value();
    }
    if (words.empty()) return {"--become is only for the debugger to use"};
    words.push_back(nullptr);
    execv(words.front(), words.data());
    return failWithErrno(fmt::format("cannot run {}", words.front())).value();
}

}  // namespace kt::debug
