#include "model/base/os/descriptors.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include <fcntl.h>
#include <io.h>

#include "model/base/os/windows/calls.h"

namespace kt::os {
namespace {

DWORD portionOf(std::size_t bytes) {
    return static_cast<DWORD>(std::min<std::size_t>(bytes, std::size_t{1} << 24U));
}

/// A console hands over whole lines, so reading blocks unless Enter has been pressed.
bool holdsTypedLine(HANDLE console) {
    DWORD count = 0;
    GetNumberOfConsoleInputEvents(console, &count);
    std::vector<INPUT_RECORD> events(count);
    PeekConsoleInputW(console, events.data(), count, &count);
    return std::ranges::any_of(events, [](const INPUT_RECORD& event) {
        const KEY_EVENT_RECORD& key = event.Event.KeyEvent;
        return event.EventType == KEY_EVENT && key.bKeyDown != FALSE && key.uChar.UnicodeChar == L'\r';
    });
}

/// The line ends as it would on Linux, and Ctrl-Z ends the input.
std::string readTypedLine(HANDLE console) {
    std::wstring line(4096, 0);
    DWORD size = 0;
    ReadConsoleW(console, line.data(), static_cast<DWORD>(line.size()), &size, nullptr);
    line.resize(size);
    std::erase(line, L'\r');
    return line.starts_with(L'\x1a') ? "" : narrow(line);
}

bool wouldBlock(int descriptor) {
    HANDLE handle = handleOf(descriptor);
    if (isTerminal(descriptor)) return !holdsTypedLine(handle);
    DWORD waiting = 0;
    return GetFileType(handle) == FILE_TYPE_PIPE &&
           PeekNamedPipe(handle, nullptr, 0, nullptr, &waiting, nullptr) != FALSE && waiting == 0;
}

OVERLAPPED placeAt(std::uint64_t offset) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
    return place;
}

}  // namespace

OpenFile open(const std::filesystem::path& path, Open how) {
    const DWORD access = how == Open::Read     ? GENERIC_READ
                         : how == Open::Append ? FILE_GENERIC_WRITE & ~FILE_WRITE_DATA
                                               : GENERIC_READ | GENERIC_WRITE;
    const bool isNew = how == Open::New || how == Open::NewPrivate;
    // To a pipe, the right to append is the right to serve it.
    const bool isPipe = how == Open::Append && path.native().starts_with(LR"(\\.\)");
    return descriptorOf(CreateFileW(path.c_str(), isPipe ? GENERIC_WRITE : access, shareAll,
                                    how == Open::NewPrivate ? onlyForThisUser() : nullptr,
                                    isNew ? CREATE_NEW : OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
}

std::optional<Pipe> openPipe() {
    constexpr DWORD bufferBytes = 1U << 20U;  // It must last while the reader sleeps between its looks.
    HANDLE reading = nullptr, writing = nullptr;
    if (!succeeded(CreatePipe(&reading, &writing, nullptr, bufferBytes))) return std::nullopt;
    return Pipe{descriptorOf(reading), descriptorOf(writing)};
}

std::optional<std::string> readReady(int descriptor, std::size_t limitBytes, int timeoutMs) {
    // Windows cannot wait for a pipe without a name.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(timeoutMs);
    for (; wouldBlock(descriptor); Sleep(1))
        if (timeoutMs >= 0 && std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    if (isTerminal(descriptor)) return readTypedLine(handleOf(descriptor));
    std::string bytes(portionOf(limitBytes), '\0');
    DWORD size = 0;
    ReadFile(handleOf(descriptor), bytes.data(), portionOf(limitBytes), &size, nullptr);
    bytes.resize(size);
    return bytes;
}

std::optional<std::size_t> readAt(int descriptor, std::span<char> bytes, std::uint64_t offset) {
    const std::optional<std::uint64_t> position = positionIn(descriptor);
    if (!position) return std::nullopt;
    std::size_t total = 0;
    bool sound = true;
    for (DWORD size = 1; sound && size > 0 && total < bytes.size(); total += size) {
        OVERLAPPED place = placeAt(offset + total);
        sound =
            succeeded(ReadFile(handleOf(descriptor), &bytes[total], portionOf(bytes.size() - total), &size, &place) ||
                      GetLastError() == ERROR_HANDLE_EOF);
    }
    seekTo(descriptor, *position);  // Reading has moved it.
    return sound ? std::optional(total) : std::nullopt;
}

bool writeAll(int descriptor, std::string_view bytes) {
    for (DWORD size = 0; !bytes.empty(); bytes.remove_prefix(size))
        if (!succeeded(WriteFile(handleOf(descriptor), bytes.data(), portionOf(bytes.size()), &size, nullptr)))
            return false;
    return true;
}

bool takesBytes(int /*descriptor*/, int /*timeoutMs*/) {
    return true;
}

bool hasLostReader(int descriptor) {
    return GetFileType(handleOf(descriptor)) == FILE_TYPE_PIPE;
}

bool isTerminal(int descriptor) {
    DWORD mode = 0;
    return GetConsoleMode(handleOf(descriptor), &mode) != FALSE;
}

bool mayReadNow(int /*descriptor*/) {
    return true;
}

std::optional<std::uint64_t> positionIn(int descriptor) {
    LARGE_INTEGER position{};
    HANDLE file = handleOf(descriptor);
    if (GetFileType(file) != FILE_TYPE_DISK || SetFilePointerEx(file, {}, &position, FILE_CURRENT) == FALSE)
        return std::nullopt;
    return position.QuadPart;
}

std::uint64_t sizeOf(int descriptor) {
    LARGE_INTEGER size{};
    GetFileSizeEx(handleOf(descriptor), &size);
    return size.QuadPart;
}

void seekTo(int descriptor, std::uint64_t offset) {
    SetFilePointerEx(handleOf(descriptor), {.QuadPart = static_cast<LONGLONG>(offset)}, nullptr, FILE_BEGIN);
}

void makeEmpty(int descriptor) {
    seekTo(descriptor, 0);
    SetEndOfFile(handleOf(descriptor));
}

bool settle(int descriptor, bool durable) {
    return !durable || succeeded(FlushFileBuffers(handleOf(descriptor)));
}

bool isLockedByAnother(int descriptor) {
    // A locked byte cannot be read, so it is one that no file reaches.
    OVERLAPPED place = placeAt(std::uint64_t{1} << 62U);
    return LockFileEx(handleOf(descriptor), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place) ==
               FALSE &&
           GetLastError() == ERROR_LOCK_VIOLATION;
}

bool isAt(int descriptor, const std::filesystem::path& path) {
    const OpenFile named = descriptorOf(CreateFileW(path.c_str(), 0, shareAll, nullptr, OPEN_EXISTING, 0, nullptr));
    BY_HANDLE_FILE_INFORMATION one{}, other{};
    if (!named || GetFileInformationByHandle(handleOf(descriptor), &one) == FALSE ||
        GetFileInformationByHandle(handleOf(named.get()), &other) == FALSE)
        return false;
    // Wine knows no volume for a file that was renamed.
    return one.nFileIndexHigh == other.nFileIndexHigh && one.nFileIndexLow == other.nFileIndexLow &&
           (one.dwVolumeSerialNumber == other.dwVolumeSerialNumber || one.dwVolumeSerialNumber == 0);
}

std::filesystem::path presentPathOf(int descriptor) {
    std::wstring path(UNICODE_STRING_MAX_CHARS, 0);
    path.resize(GetFinalPathNameByHandleW(handleOf(descriptor), path.data(), UNICODE_STRING_MAX_CHARS, 0));
    if (path.starts_with(LR"(\\?\UNC\)")) return LR"(\\)" + path.substr(8);
    // A file that was removed while it is open waits in a folder of the file system's own.
    if (path.size() < 4 || path.find(LR"(\$Extend\)") != std::wstring::npos) return {};
    return path.substr(4);
}

void redirect(int source, int target) {
    if (_dup2(source, target) == 0) SetHandleInformation(handleOf(target), HANDLE_FLAG_INHERIT, 0);
}

int numberForChild(int descriptor) {
    SetHandleInformation(handleOf(descriptor), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return HandleToLong(handleOf(descriptor));
}

std::optional<int> adoptForWriting(int number) {
    HANDLE handle = LongToHandle(number);
    if (GetFileType(handle) == FILE_TYPE_UNKNOWN) return std::nullopt;
    SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
    return _open_osfhandle(number, _O_NOINHERIT);
}

}  // namespace kt::os
