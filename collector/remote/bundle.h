#pragma once

// The copy of KernelTrail that goes to other machines.

#include <filesystem>
#include <string>
#include <string_view>

#include "model/base/result.h"

namespace kt::remote {

struct Bundle {
    std::string id;                 ///< The version and a hash of the content: its folder in the remote cache.
    std::filesystem::path archive;  ///< Empty where it must be packed from the running programs.
};

/// $KERNELTRAIL_BUNDLE, or the headless bundle in this installation, or else this installation itself.
/// `processor` is what `uname -m` says on the other machine.
Result<Bundle> findBundle(std::string_view processor);

/// The bytes of a .tar.gz with one top folder.
Result<std::string> packBundle(const Bundle& bundle);

}  // namespace kt::remote
