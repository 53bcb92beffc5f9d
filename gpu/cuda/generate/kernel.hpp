// Chooses how to run the generator's kernel for so many voices, and launches it.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/device/runtime.hpp"
#include "engine/generate/jobs.hpp"
#include "gpu/cuda/generate/layout.hpp"

namespace sincline::detail::cuda::wavenet {

/// All [control], with the context current. They throw BackendError.
class Kernel {
public:
    /// With `as_oldest` it has no clusters, and the least shared memory.
    Kernel(Runtime& runtime, bool as_oldest);

    /// Sets the layers that suit a block of a cluster. The layout must have its sizes.
    void choose_segments(Layout& net) const;

    void launch(const Layout& net, const generate::GenerateJob& job, cudaStream_t stream) const;

private:
    Runtime& runtime_;
    int multiprocessors_ = 0;
    int shared_bytes_ = 0;
    int most_blocks_ = 1;  // in a cluster
};

}  // namespace sincline::detail::cuda::wavenet
