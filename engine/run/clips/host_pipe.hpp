// Runs jobs on a GPU when their input, their output or both lie on the host. They go through in
// pieces, several at a time, so that copies overlap kernels and the data may outsize the GPU.
#pragma once

#include <memory>
#include <span>
#include <utility>

#include "engine/device/pinned_pool.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

class HostPipe {
public:
    struct Route {
        bool from_host = false;
        bool to_host = false;
        ClipFilter filter;
        int threads = 1;
        StreamHandle stream = nullptr;  ///< Orders whichever side lies on the device.
    };

    explicit HostPipe(std::shared_ptr<Runtime> runtime)
        : runtime_{std::move(runtime)}, pinned_{*runtime_} {}

    /// [control] On return, the host's side is done with.
    void run(std::span<const ClipJob> jobs, const Route& route);

private:
    class Slot;

    std::shared_ptr<Runtime> runtime_;
    PinnedPool pinned_;
};

/// What a batch that resamples keeps for a device.
struct PipedWorker {
    explicit PipedWorker(const std::shared_ptr<Runtime>& opened) : runtime{opened}, pipe{opened} {}

    std::shared_ptr<Runtime> runtime;
    HostPipe pipe;
};

}  // namespace sincline::detail
