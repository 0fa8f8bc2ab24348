#pragma once

#include <memory>
#include <string>

#include "collector/remote/link.h"
#include "model/base/files.h"
#include "model/base/os/processes.h"

namespace kt::remote {

/// The system's ssh, with our agent at its far end. One connection does everything, so a password or a second factor
/// is asked for once, and by ssh itself.
class Connection {
public:
    /// Logs in, and installs the bundle in the remote user's cache unless it is there. Call `catchEndingSignals` first.
    static Result<std::unique_ptr<Connection>> open(const std::string& host);

    Connection(os::ProcessId ssh, OpenFile fromAgent, OpenFile toAgent);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    Link& link() { return m_link; }

private:
    /// Ends the conversation and gives ssh's exit status.
    int close();

    os::ProcessId m_ssh;
    OpenFile m_fromAgent;
    OpenFile m_toAgent;
    Link m_link;
};

}  // namespace kt::remote
