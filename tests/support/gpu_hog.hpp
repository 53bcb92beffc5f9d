// A kernel that fills every multiprocessor that its stream may use, until it is released.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace sincline::test {

class GpuHog {
public:
    /// It holds this many multiprocessors of GPU 0 when it returns, or it throws. A null stream
    /// stands for one of its own. It gives up after 20 s, so that a test fails and does not hang.
    GpuHog(void* stream, int multiprocessors);
    ~GpuHog();
    GpuHog(const GpuHog&) = delete;
    GpuHog& operator=(const GpuHog&) = delete;

    [[nodiscard]] bool running() const;

    /// Ends it, and returns how many multiprocessors it has been on.
    int release();

    struct Shared {
        std::uint32_t released;
        std::uint32_t reached[1024];
    };

private:
    [[nodiscard]] int reached() const;

    cudaStream_t own_ = nullptr, stream_;
    Shared* shared_ = nullptr;
};

}  // namespace sincline::test
