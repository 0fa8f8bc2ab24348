#pragma once

// The far end of remote/job_input.h.

#include <optional>
#include <string>

#include "collector/agent/agent.h"
#include "collector/remote/link.h"
#include "model/base/files.h"

namespace kt::remote {

class InputReceiver {
public:
    /// Takes `StoreInput`.
    Status store(const RunFolder& run, const std::string& bytes);
    /// The descriptor that the job reads.
    Result<int> open(const RunFolder& run);
    /// Takes `Input`.
    void take(const std::string& bytes) { m_pending = bytes; }
    /// Passes on as much of that as the job has room for.
    Status feed(const RunFolder& run, const Link& link);
    /// How far the job has read a stored file; empty for a stream.
    std::string position() const;

    /// Whether the job awaits input, or did so at its end, from a connection other than this one.
    bool isOpenElsewhere(const RunFolder& run) const;

private:
    OpenFile m_stored;
    os::Pipe m_pipe;  ///< The reading end stays open too, so that writing never raises SIGPIPE.
    std::optional<std::string> m_pending;
};

/// For the keeper, once the job has ended: a stream that is still connected has not been cut.
void settleInput(const RunFolder& run);

}  // namespace kt::remote
