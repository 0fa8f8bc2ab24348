#include "model/base/byte_output.h"

#include "model/base/files.h"
#include "model/base/os/descriptors.h"

namespace kt {

WriteBytes writeToDescriptor(int descriptor, std::string name) {
    return [descriptor, what = "cannot write " + std::move(name)](std::string_view bytes) {
        return os::writeAll(descriptor, bytes) ? Status() : failWithErrno(what);
    };
}

}  // namespace kt
