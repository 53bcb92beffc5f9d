#include "gpu/cuda/bank_chain/kernels.hpp"
#include "gpu/cuda/driver/store_sample.cuh"

namespace sincline::detail::cuda {
namespace {

constexpr std::uint32_t chain_threads = 128;

/// A thread takes a row.
__global__ void __launch_bounds__(chain_threads)
    run_effects(const __grid_constant__ bank_chain::Job job, std::uint32_t first,
                std::uint32_t rows) {
    const std::uint32_t index = blockIdx.x * chain_threads + threadIdx.x;
    if (index < rows) bank_chain::run_effects(job, first + index);
}

/// A warp takes a row.
__global__ void __launch_bounds__(chain_threads)
    finish_rows(const __grid_constant__ bank_chain::Job job) {
    const std::uint32_t row = (blockIdx.x * chain_threads + threadIdx.x) / 32,
                        lane = threadIdx.x % 32;
    if (row >= job.bank.rows) return;
    const BankRecord& record = job.bank.record_of(row);
    const std::uint32_t given = record.given();
    float* const audio = job.audio(row);
    if (job.ranges == nullptr) {
        const SampleType type = record.type;
        std::byte* const result = job.result.data + row * job.result.stride;
        for (std::uint32_t i = lane, width = job.result.width(type, 0); i < width; i += 32)
            store_sample(result, i, type, i < given ? audio[i] : 0);
        return;
    }
    if (lane == 0) job.ranges[row] = job.range_of(record);
    if (record.idle) return;
    const auto copy = [&](const float* __restrict__ from, float* __restrict__ to) {
#pragma unroll 8
        for (std::uint32_t i = lane; i < job.history; i += 32)
            to[i] = from != nullptr ? from[i] : 0;
    };
    copy(job.old_history(record), audio - job.history);
    __syncwarp();
    copy(audio - job.history + given, job.history_in(record.state));
}

class ChainKernel final : public BankChainKernel {
public:
    explicit ChainKernel(const BatchSetup& setup) : context_{setup.context} {
        load_kernel(reinterpret_cast<const void*>(run_effects));
        load_kernel(reinterpret_cast<const void*>(finish_rows));
    }

    void run(const bank_chain::Job& job, int, StreamHandle given) override {
        const auto scope = enter(*context_);
        cudaStream_t stream = native(given);
        const auto blocks = [](std::int64_t threads) {
            return static_cast<std::uint32_t>(divide_up(threads, chain_threads));
        };
        const std::int64_t work = std::int64_t{job.bank.most_frames} * job.effects * 16 *
                                  LaunchBudget::cost_of(SampleType::float64);
        if (job.effects > 0) {
            in_runs_of(context_->budget().items(work), job.bank.rows,
                       [&](std::uint32_t first, std::uint32_t rows) {
                           run_effects<<<blocks(rows), chain_threads, 0, stream>>>(job, first,
                                                                                   rows);
                       });
        }
        finish_rows<<<blocks(32 * std::int64_t{job.bank.rows}), chain_threads, 0, stream>>>(job);
        check(cudaGetLastError(), "launching a bank's chain");
    }

private:
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<BatchKernel> bank_chain_kernel(const BatchSetup& setup) {
    return std::make_unique<ChainKernel>(setup);
}

}  // namespace sincline::detail::cuda
