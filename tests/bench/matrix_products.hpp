// Stands in for a model: products of square bfloat16 matrices by cuBLAS, without pause.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <sincline/error.hpp>

#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace sincline::bench {

class MatrixProducts {
public:
    /// They have begun when it returns. A null stream stands for one of its own, which has the
    /// highest priority if it is `urgent`.
    MatrixProducts(int side, void* stream, bool urgent = false)
        : side_{side}, stream_{static_cast<cudaStream_t>(stream)} {
        if (stream_ == nullptr) {
            int lowest = 0, highest = 0;
            check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
            check(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking,
                                               urgent ? highest : lowest));
            own_stream_ = {stream_, cudaStreamDestroy};
        }
        // Random, since zeros draw less power and so run faster.
        std::vector<std::uint16_t> values(elements());
        std::minstd_rand random;
        for (std::uint16_t& value : values) {
            const float drawn = std::uniform_real_distribution{-1.F, 1.F}(random);
            value = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(drawn) >> 16U);
        }
        void* memory = nullptr;
        const std::size_t bytes = elements() * sizeof(std::uint16_t);
        check(cudaMalloc(&memory, 2 * bytes));
        memory_ = {memory, cudaFree};
        check(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice));
        cublasHandle_t handle = nullptr;
        check(cublasCreate(&handle));
        blas_ = {handle, cublasDestroy};
        check(cublasSetStream(handle, stream_));
        for (auto& event : events_) {
            cudaEvent_t made = nullptr;
            check(cudaEventCreateWithFlags(&made, cudaEventBlockingSync | cudaEventDisableTiming));
            event = {made, cudaEventDestroy};
        }
        multiply();  // It loads the kernel.
        check(cudaStreamSynchronize(stream_));
        rate_ = std::async(std::launch::async, [this] { return run(); });
    }
    MatrixProducts(const MatrixProducts&) = delete;
    MatrixProducts& operator=(const MatrixProducts&) = delete;
    ~MatrixProducts() { stopping_ = true; }

    /// Returns the products a second.
    double stop() {
        stopping_ = true;
        return rate_.get();
    }

private:
    static void check(cudaError_t error) {
        if (error != cudaSuccess) throw BackendError{cudaGetErrorString(error)};
    }
    static void check(cublasStatus_t status) {
        if (status != CUBLAS_STATUS_SUCCESS) throw BackendError{cublasGetStatusString(status)};
    }

    [[nodiscard]] std::size_t elements() const { return static_cast<std::size_t>(side_) * side_; }

    void multiply() {
        const float one = 1, zero = 0;
        auto* in = static_cast<std::uint16_t*>(memory_.get());
        check(cublasGemmEx(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, side_, side_, side_, &one, in,
                           CUDA_R_16BF, side_, in, CUDA_R_16BF, side_, &zero, in + elements(),
                           CUDA_R_16BF, side_, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    }

    /// One batch is always queued behind the one that runs.
    double run() {
        constexpr int batch = 16;
        const auto start = std::chrono::steady_clock::now();
        int batches = 0;
        while (!stopping_) {
            for (int i = 0; i < batch; ++i) multiply();
            check(cudaEventRecord(events_[batches++ % 2].get(), stream_));
            check(cudaEventSynchronize(events_[batches % 2].get()));
        }
        check(cudaStreamSynchronize(stream_));
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        return batch * batches / taken.count();
    }

    int side_;
    cudaStream_t stream_;
    std::shared_ptr<CUstream_st> own_stream_;
    std::shared_ptr<void> memory_;
    std::shared_ptr<cublasContext> blas_;
    std::array<std::shared_ptr<CUevent_st>, 2> events_;
    std::atomic<bool> stopping_{false};
    std::future<double> rate_;  // last, so that its thread ends before the rest goes
};

}  // namespace sincline::bench
