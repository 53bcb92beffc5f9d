#include "tests/support/gpu_hog.hpp"

#include <stdexcept>

#include "engine/core/os/wait.hpp"

namespace sincline::test {
namespace {

__device__ std::uint64_t hog_clock_ns() {
    std::uint64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

__global__ void hog_kernel(volatile GpuHog::Shared* shared) {
    if (threadIdx.x == 0) {
        std::uint32_t multiprocessor = 0;
        asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
        shared->reached[multiprocessor] = 1;
        for (const auto start = hog_clock_ns(); shared->released == 0;) {
            if (hog_clock_ns() - start > 20'000'000'000) shared->released = 1;
            __nanosleep(500'000);
        }
    }
    __syncthreads();
}

}  // namespace

GpuHog::GpuHog(void* stream, int multiprocessors) : stream_{static_cast<cudaStream_t>(stream)} {
    if (stream_ == nullptr) {
        cudaStreamCreateWithFlags(&own_, cudaStreamNonBlocking);
        stream_ = own_;
    }
    if (cudaMallocHost(&shared_, sizeof(Shared)) != cudaSuccess)
        throw std::runtime_error{"the hog has no memory"};
    *shared_ = {};
    // More blocks than any GPU holds at once, of a size that leaves no thread unused.
    hog_kernel<<<4096, 512, 0, stream_>>>(shared_);
    if (!detail::wait_until([&] { return reached() >= multiprocessors; },
                            std::chrono::seconds{10})) {
        release();
        throw std::runtime_error{"the hog did not get its multiprocessors"};
    }
}

GpuHog::~GpuHog() {
    release();
    cudaFreeHost(shared_);
    if (own_ != nullptr) cudaStreamDestroy(own_);
}

bool GpuHog::running() const {
    return static_cast<volatile Shared*>(shared_)->released == 0;
}

int GpuHog::release() {
    static_cast<volatile Shared*>(shared_)->released = 1;
    cudaStreamSynchronize(stream_);
    return reached();
}

int GpuHog::reached() const {
    int count = 0;
    for (const volatile std::uint32_t& flag : shared_->reached) count += static_cast<int>(flag);
    return count;
}

}  // namespace sincline::test
