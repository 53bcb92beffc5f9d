#include "host/live/deadline.hpp"

#include "host/io/console.hpp"
#include "host/os/sound.hpp"

#include <future>
#include <thread>

namespace sincline::host {

bool returns_within(std::chrono::milliseconds limit, std::function<void()> call) {
    constexpr std::chrono::milliseconds step{50};
    std::packaged_task<void()> task{[call = std::move(call)] {
        os::prepare_thread_for_sound();
        call();
    }};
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

}  // namespace sincline::host
