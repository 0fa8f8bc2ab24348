#pragma once

#include "model/base/result.h"

namespace kt::os {

/// Two descriptors that the caller must close. No child inherits them by itself.
struct TerminalEnds {
    int reading;  ///< Fails with EIO once all writers have gone.
    int writing;
};

/// A terminal for a program's output, which C and Python then write line by line and do not hold back. Bytes pass
/// unchanged. It controls no process, so it sends no signals.
Result<TerminalEnds> openPseudoTerminal();

}  // namespace kt::os
