// The thread that runs every engine's chunks on one device, in one launch for each stage.
#pragma once

#include <memory>
#include <thread>

#include "engine/device/device.hpp"
#include "engine/run/live/worker_channel.hpp"

namespace sincline::detail {

class Worker {
public:
    /// [control] The process's worker for that device. It ends with its last user.
    [[nodiscard]] static std::shared_ptr<Worker> of(const std::shared_ptr<Device>& device,
                                                    bool resident);

    Worker(std::shared_ptr<Device> device, bool resident);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    // [control] A worker that is stuck cannot hold these up for more than a second.
    void attach(std::shared_ptr<WorkerChannel> channel);
    void detach(std::shared_ptr<WorkerChannel> channel);

    /// [audio] There are new chunks. It never waits, and enters the kernel only to rouse a sleeper.
    void wake() noexcept;

    /// [audio] False once the thread has died, or in the child of a fork().
    [[nodiscard]] bool alive() const noexcept;

private:
    struct State;

    std::shared_ptr<State> state_;  // the thread holds it too
    std::unique_ptr<std::thread> thread_;
    int generation_;
};

}  // namespace sincline::detail
