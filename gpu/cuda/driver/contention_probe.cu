#include "gpu/cuda/driver/contention_probe.hpp"

#include <algorithm>
#include <atomic>
#include <bitset>

namespace sincline::detail::cuda {
namespace {

// As many as the largest live kernel has, so that it fits only where they would.
constexpr int probe_threads = 512;
// Several times what it takes on an idle GPU.
constexpr std::chrono::microseconds probe_patience{100};

__global__ void __launch_bounds__(probe_threads) probe_kernel(volatile std::uint32_t* answers) {
    if (threadIdx.x == 0) {
        std::uint32_t multiprocessor = 0;
        asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
        answers[blockIdx.x] = multiprocessor + 1;
        __nanosleep(1000);  // so that the later blocks go elsewhere
    }
    __syncthreads();
}

}  // namespace

ContentionProbe::ContentionProbe(Context& context, cudaStream_t stream)
    : blocks_{context.multiprocessors()},
      stream_{stream},
      answers_{blocks_ * sizeof(std::uint32_t)},
      mapping_{context.map(answers_)} {
    load_kernel(reinterpret_cast<const void*>(probe_kernel));
}

cudaError_t ContentionProbe::run() noexcept {
    int found = 0;
    if (!in_flight_ || reached() > 0) {
        std::fill_n(answers_.as<std::uint32_t>(), blocks_, 0);
        void* answers = mapping_.get();
        void* arguments[] = {static_cast<void*>(&answers)};
        const cudaError_t error = cudaLaunchKernel(reinterpret_cast<const void*>(probe_kernel),
                                                   blocks_, probe_threads, arguments, 0, stream_);
        if (error != cudaSuccess) return error;
        wait_until([&] { return (found = reached()) > 0; }, probe_patience);
    }
    in_flight_ = found == 0;
    last_run_ = Clock::now();
    if (2 * found < blocks_) last_held_ = last_run_;
    return cudaSuccess;
}

int ContentionProbe::reached() const noexcept {
    std::bitset<1024> seen;
    for (int block = 0; block < blocks_; ++block) {
        const std::uint32_t answer =
            std::atomic_ref{answers_.as<std::uint32_t>()[block]}.load(std::memory_order_acquire);
        if (answer == 0) return 0;
        seen[answer % seen.size()] = true;
    }
    return static_cast<int>(seen.count());
}

}  // namespace sincline::detail::cuda
