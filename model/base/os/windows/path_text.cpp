// GCC 12's std::filesystem::path gives its text as UTF-8, but reads it in the C library's locale, which cannot be that
// (GCC bug 95048). So the linker sends the calls of that one conversion here.

#include <cwchar>
#include <locale>

#include "model/base/os/windows/calls.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" std::codecvt_base::result __wrap__ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_(
    const void* /*facet*/, std::mbstate_t& /*state*/, const char* from, const char* fromEnd, const char*& fromNext,
    wchar_t* to, const wchar_t* toEnd, wchar_t*& toNext) {
    const int size =
        MultiByteToWideChar(CP_UTF8, 0, from, static_cast<int>(fromEnd - from), to, static_cast<int>(toEnd - to));
    const bool fits = size > 0 || from == fromEnd;
    fromNext = fits ? fromEnd : from;
    toNext = to + size;
    return fits ? std::codecvt_base::ok : std::codecvt_base::partial;
}
