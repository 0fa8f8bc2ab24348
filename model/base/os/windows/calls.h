#pragma once

// What the files of this folder share.

#include <memory>
#include <string>
#include <string_view>

#include <winsock2.h>  // It brings windows.h, which must not come first.

#include "model/base/open_file.h"

namespace kt::os {

struct CloseWindowsHandle {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseWindowsHandle>;

inline constexpr DWORD shareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Passes on a call's success, and puts the cause of its failure into `errno`.
bool succeeded(BOOL result);
HANDLE handleOf(int descriptor);
/// Takes over what `CreateFileW` gave.
OpenFile descriptorOf(HANDLE handle, int flags = 0);
/// For a new file or folder that only this user may open.
SECURITY_ATTRIBUTES* onlyForThisUser();

std::wstring wide(std::string_view utf8);
std::string narrow(std::wstring_view utf16);

}  // namespace kt::os
