#include "host/live/deadline.hpp"

#include <cstdlib>
#include <future>
#include <thread>

namespace sincline::host {

bool returns_within(std::chrono::milliseconds limit, std::function<void()> call) {
    constexpr std::chrono::milliseconds step{50};
    std::packaged_task<void()> task{std::move(call)};
    std::future<void> result = task.get_future();
    std::thread thread{std::move(task)};
    // In steps, so that time for which the whole program was suspended does not count.
    for (; result.wait_for(step) != std::future_status::ready; limit -= step) {
        if (limit > step) continue;
        thread.detach();
        skip_cleanup_at_exit();
        return false;
    }
    thread.join();
    result.get();
    return true;
}

void skip_cleanup_at_exit() {
    // The last handler to be registered is the first to run.
    on_exit([](int status, void*) { std::_Exit(status); }, nullptr);
}

}  // namespace sincline::host
