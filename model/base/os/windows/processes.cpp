#include "model/base/os/processes.h"

#include <array>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <io.h>

#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

constexpr std::array<DWORD, 3> standardHandles{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

/// A program with windows starts without streams, even from a console.
void openMissingStreams() {
    const std::array streams{stdin, stdout, stderr};
    std::array<bool, 3> missing{};
    for (std::size_t index = 0; index < streams.size(); ++index)
        missing[index] = GetFileType(GetStdHandle(standardHandles[index])) == FILE_TYPE_UNKNOWN;
    const bool attached = missing[standardOutput] && AttachConsole(ATTACH_PARENT_PROCESS) != FALSE;
    for (int index = 0; index < std::ssize(streams); ++index) {
        if (!missing[index]) continue;
        const bool reads = index == standardInput;
        if (std::freopen(attached && !reads ? "CONOUT$" : "NUL", reads ? "rb" : "wb", streams[index]) == nullptr)
            continue;
        _dup2(_fileno(streams[index]), index);
        SetStdHandle(standardHandles[index], handleOf(index));
    }
}

/// The console is the shell's, so it gets its code page back.
void prepareConsole() {
    static const UINT earlier = GetConsoleOutputCP();
    if (!isTerminal(standardOutput) && !isTerminal(standardError)) return;
    SetConsoleOutputCP(CP_UTF8);
    std::atexit([] { SetConsoleOutputCP(earlier); });
    for (const int stream : {standardOutput, standardError})
        if (DWORD mode = 0; GetConsoleMode(handleOf(stream), &mode) != FALSE)
            SetConsoleMode(handleOf(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

}  // namespace

void prepareProgram() {
    openMissingStreams();
    _fmode = _O_BINARY;
    for (const int stream : {standardInput, standardOutput, standardError}) _setmode(stream, _O_BINARY);
    prepareConsole();
}

void leaveConsole() {
    FreeConsole();
}

std::filesystem::path ownProgram() {
    std::wstring path(UNICODE_STRING_MAX_CHARS, 0);
    path.resize(GetModuleFileNameW(nullptr, path.data(), UNICODE_STRING_MAX_CHARS));
    return path;
}

ProcessId ownProcess() {
    return static_cast<ProcessId>(GetCurrentProcessId());
}

std::string hostName() {
    std::array<wchar_t, 256> name{};
    DWORD size = name.size();
    GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
    return narrow(name.data());
}

bool consoleIsHidden() {
    return GetConsoleWindow() == nullptr;
}

std::vector<std::filesystem::path> loadedLibraries() {
    return {};
}

void lowerThreadPriority() {
    SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL);
}

bool isExecutable(const std::filesystem::path& path) {
    // Batch files are left out, since cmd.exe would read commands into their arguments. The Store's programs are links
    // that only CreateProcess can follow.
    const DWORD attributes = GetFileAttributesW(path.c_str());
    return _wcsicmp(path.extension().c_str(), L".exe") == 0 && attributes != INVALID_FILE_ATTRIBUTES &&
           (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

bool isRunning(ProcessId process) {
    const Handle opened(OpenProcess(SYNCHRONIZE, FALSE, process));
    return opened && WaitForSingleObject(opened.get(), 0) == WAIT_TIMEOUT;
}

}  // namespace kt::os
