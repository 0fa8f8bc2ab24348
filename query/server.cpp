#include <algorithm>
#include <future>
#include <list>

#include "model/base/os/sockets.h"
#include "query/service.h"

namespace kt::query {
namespace {

struct Request {
    os::Socket socket;
    Progress progress;
    std::future<void> answered;  ///< Last, since it waits for the thread that uses the others.

    bool isOver() const { return answered.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
};

void begin(Service& service, os::Socket socket, std::list<Request>& requests) {
    Request& request = requests.emplace_back();
    request.socket = std::move(socket);
    try {
        request.answered = std::async(std::launch::async, [&service, &request] {
            service.answer(request.socket.get(), request.progress);
            os::hangUp(request.socket.get());
        });
    } catch (const std::system_error&) {
        requests.pop_back();  // There is no thread left. The client sees its socket close.
    }
}

}  // namespace

void serve(Service& service, int control) {
    constexpr int tidyingPeriodMs = 20;
    std::list<Request> requests;
    while (true) {
        std::erase_if(requests, [](const Request& it) { return it.progress.isCancelled() && it.isOver(); });
        // A socket hangs up when its client has gone, and when its answer is whole.
        std::vector<int> watched;
        for (const Request& it : requests) watched.push_back(it.progress.isCancelled() ? -1 : it.socket.get());
        const bool someEnd = std::ranges::count(watched, -1) > 0;
        const os::Activity activity = os::awaitActivity(control, watched, someEnd ? tidyingPeriodMs : -1);
        auto hungUp = activity.hungUp.begin();
        for (Request& request : requests)
            if (*hungUp++) request.progress.cancel();
        if (!activity.controlIsReady) continue;
        std::optional<os::Socket> socket = os::receiveSocket(control);
        if (!socket) break;
        if (*socket) begin(service, std::move(*socket), requests);
    }
    for (Request& request : requests) {
        request.progress.cancel();
        os::hangUp(request.socket.get());
    }
}

}  // namespace kt::query
