#pragma once

#include <cstddef>
#include <string>

#include <sys/types.h>

#include "model/base/files.h"

namespace kt {

/// Gives our standard input to a program that runs more than once. A file is rewound, what passes through a pipe is
/// remembered, and at a terminal the user types again.
class RepeatedInput {
public:
    static constexpr std::size_t limitBytes = std::size_t{64} << 20;

    RepeatedInput();

    /// The descriptor for the next run. Fails where that run would not get what the first did.
    Result<int> beginRun();
    /// Passes on what is ready. Call it often while the program runs.
    void feed();

private:
    bool isWanted();
    bool readMore();

    off_t m_start;  ///< Negative unless it can be rewound.
    bool m_relays;
    os::Pipe m_pipe;  ///< The reading end stays open too, so that writing never raises SIGPIPE.
    std::string m_bytes;
    std::size_t m_fedBytes = 0;
    ssize_t m_lentBytes = 0;  ///< In the program's pipe, but still in ours too.
    bool m_wanted = false;
    bool m_ended = false;
    bool m_forgot = false;
};

}  // namespace kt
