#include "model/base/os/encodings.h"

#include <array>
#include <bit>
#include <cerrno>
#include <clocale>
#include <system_error>

#include <iconv.h>

#include "model/base/os/system.h"

namespace kt::os {

bool moveAsUtf8(std::string_view& text, Encoding encoding, std::string& utf8) {
    const char* name = encoding == Encoding::Windows1252 ? "WINDOWS-1252"
                       : encoding == Encoding::Utf16Big  ? "UTF-16BE"
                                                         : "UTF-16LE";
    iconv_t converter = iconv_open("UTF-8", name);
    if (std::bit_cast<std::intptr_t>(converter) == -1) throw std::system_error(errno, std::generic_category(), name);
    std::array<char, 4096> part{};
    char* in = const_cast<char*>(text.data());
    std::size_t inLeft = text.size();
    int error = E2BIG;
    while (error == E2BIG) {
        char* out = part.data();
        std::size_t outLeft = part.size();
        error = iconv(converter, &in, &inLeft, &out, &outLeft) == static_cast<std::size_t>(-1) ? errno : 0;
        utf8.append(part.data(), out);
    }
    iconv_close(converter);
    text.remove_prefix(text.size() - inLeft);
    return error != EILSEQ;
}

std::shared_ptr<void> useUtf8InThisThread() {
    locale_t own = newlocale(LC_CTYPE_MASK, system == System::MacOs ? "UTF-8" : "C.UTF-8", nullptr);
    if (own == nullptr) return nullptr;
    return {own, [former = uselocale(own)](locale_t used) {
                uselocale(former);
                freelocale(used);
            }};
}

}  // namespace kt::os
