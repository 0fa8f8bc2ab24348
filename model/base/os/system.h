#pragma once

// The headers in this folder are all that the model, the command line and the GUI ask of the operating system. They
// are answered by windows/, or by posix/ with linux.cpp or macos.cpp. Text and paths are UTF-8 on each.

#include <cstdint>

namespace kt::os {

enum class System : std::uint8_t { Linux, MacOs, Windows };

#ifdef _WIN32
inline constexpr System system = System::Windows;
#elif defined(__APPLE__)
inline constexpr System system = System::MacOs;
#else
inline constexpr System system = System::Linux;
#endif

inline constexpr bool isWindows = system == System::Windows;
/// Other systems record through ssh.
inline constexpr bool canRecord = system == System::Linux;
inline constexpr const char* systemName = isWindows ? "Windows" : canRecord ? "Linux" : "macOS";

inline constexpr char searchPathSeparator = isWindows ? ';' : ':';
inline constexpr const char* folderSeparators = isWindows ? "/\\" : "/";
inline constexpr const char* programSuffix = isWindows ? ".exe" : "";
inline constexpr const char* nullDevice = isWindows ? "NUL" : "/dev/null";
inline constexpr const char* temporaryFolderVariable = isWindows ? "TMP" : "TMPDIR";

}  // namespace kt::os
