#pragma once

#include <optional>
#include <set>
#include <string>

#include "collector/recorder/control.h"
#include "collector/remote/arrivals.h"
#include "collector/remote/job_input.h"
#include "collector/remote/link.h"
#include "collector/remote/status_relay.h"

namespace kt::remote {

/// The near end of a run: writes out its console and traces, and passes on input, signals and requests.
class Follower {
public:
    struct Options {
        std::string host;
        Arrivals::Options files;
        bool ownsJob = false;  ///< Our streams and signals are the job's.
        InputSender input;
    };

    Follower(Link& link, Options options) : m_link(link), m_options(std::move(options)), m_arrivals(m_options.files) {}

    /// Gives the job's exit status.
    Result<int> follow();

private:
    Status step();
    Status handle(const Message& message);
    Status print(int descriptor, std::string_view bytes);
    Status chooseFile(const Message& message);
    Status passSignal();
    Status passRequests();
    void answer(const Message& message);

    Link& m_link;
    Options m_options;
    std::string m_run;
    std::string m_remoteFolder;
    Arrivals m_arrivals;
    StatusRelay m_status;
    std::set<int> m_closed;                                ///< Our standard streams that have lost their reader.
    std::unique_ptr<recorder::ControlListener> m_control;  ///< To `kerneltrail control` we are the recorder.
    std::optional<std::string> m_exit;
};

}  // namespace kt::remote
