#include "model/base/os/windows/calls.h"

#include <array>
#include <system_error>

#include <fcntl.h>
#include <io.h>
#include <sddl.h>

namespace kt::os {

bool succeeded(BOOL result) {
    if (result != FALSE) return true;
    const auto error = static_cast<int>(GetLastError());
    const std::error_condition known = std::system_category().default_error_condition(error);
    switch (error) {
    case ERROR_NO_DATA: errno = EPIPE; break;
    case ERROR_SHARING_VIOLATION: errno = EBUSY; break;
    case ERROR_INVALID_NAME: errno = EINVAL; break;
    default: errno = known.category() == std::generic_category() ? known.value() : EIO;
    }
    return false;
}

HANDLE handleOf(int descriptor) {
    return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor));  // NOLINT(performance-no-int-to-ptr)
}

OpenFile descriptorOf(HANDLE handle, int flags) {
    if (!succeeded(handle != INVALID_HANDLE_VALUE)) return {};
    OpenFile file(_open_osfhandle(reinterpret_cast<std::intptr_t>(handle), flags | _O_NOINHERIT));
    if (!file) CloseHandle(handle);
    return file;
}

SECURITY_ATTRIBUTES* onlyForThisUser() {
    static SECURITY_ATTRIBUTES attributes = [] {
        SECURITY_ATTRIBUTES made{.nLength = sizeof made};
        alignas(TOKEN_USER) std::array<char, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
        HANDLE token = nullptr;
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token);
        const Handle owned(token);
        DWORD size = 0;
        wchar_t* name = nullptr;
        if (GetTokenInformation(token, TokenUser, user.data(), user.size(), &size) == FALSE ||
            ConvertSidToStringSidW(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid, &name) == FALSE)
            throw std::system_error(static_cast<int>(GetLastError()), std::system_category(),
                                    "cannot learn who we are");
        // All rights for the user and the system, also over what a folder will hold, and none from the folder above.
        const std::wstring rights = L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + std::wstring(name) + L")";
        LocalFree(name);
        ConvertStringSecurityDescriptorToSecurityDescriptorW(rights.c_str(), SDDL_REVISION_1,
                                                             &made.lpSecurityDescriptor, nullptr);
        return made;
    }();
    return &attributes;
}

std::wstring wide(std::string_view utf8) {
    std::wstring text(utf8.size(), 0);
    const auto size = static_cast<int>(utf8.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size follows.
    text.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size));
    return text;
}

std::string narrow(std::wstring_view utf16) {
    std::string text(3 * utf16.size(), 0);
    text.resize(WideCharToMultiByte(CP_UTF8, 0, utf16.data(), static_cast<int>(utf16.size()), text.data(),
                                    static_cast<int>(text.size()), nullptr, nullptr));
    return text;
}

}  // namespace kt::os
