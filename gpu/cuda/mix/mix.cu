#include <sincline/processor.hpp>

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/core/samples.hpp"
#include "engine/device/pinned_pool.hpp"
#include "engine/device/temporary.hpp"
#include "gpu/cuda/driver/sample_kernels.cuh"
#include "gpu/cuda/mix/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

struct MixRule {
    static constexpr int most_inline = 16;

    /// A small, steady matrix travels in the launch, which saves a copy or a trip over the bus.
    struct Job : MixJob {
        float inline_matrix[most_inline]{};  ///< If `matrix` has no data.

        void take_inline(const float* values) noexcept {
            std::copy_n(values, entries(), inline_matrix);
            matrix = steady(nullptr);
        }
    };

    static Job live(const StageIo& io, const StageState& state) noexcept {
        Job job{live_mix_job(io, state)};
        if (state.steady == nullptr) return job;
        if (job.entries() <= most_inline) {
            job.take_inline(state.steady);
        } else {
            job.matrix =
                MixJob::steady(&job.matrix.at<float>(0, job.frames.begin), job.matrix.row_stride);
        }
        return job;
    }

    __device__ static float entry(const Job& job, std::uint32_t index, Frames frame) {
        return job.matrix.data == nullptr ? job.inline_matrix[index]
                                          : __ldcv(&job.matrix.at<float>(index, frame));
    }

    template <int count>
    __device__ static void samples(const Job& job, std::uint32_t row, Frames first,
                                   float (&sums)[count]) {
        const std::uint32_t inputs = job.inputs, outputs = job.outputs;
        const std::int64_t first_row = std::int64_t{row / outputs} * inputs;
        // Frames past the end repeat the last, so that no load needs a branch.
        const auto frame = [&](int i) {
            return first + i * 32 < job.frames.end ? first + i * 32 : job.frames.end - 1;
        };
        // The warp loads a steady row of the matrix at once, as that may lie across the bus.
        const std::uint32_t first_entry = row % outputs * inputs, lane = threadIdx.x % 32;
        const auto steady_entry = [&](std::uint32_t input) {
            return input < inputs && !job.glides() ? entry(job, first_entry + input, 0) : 0.0F;
        };
        static_assert(max_mix_channels <= 64);
        const float low = steady_entry(lane), high = steady_entry(lane + 32);
#pragma unroll
        for (int i = 0; i < count; ++i) sums[i] = 0;
        for (std::uint32_t input = 0; input < inputs; ++input) {
            float factors[count];
            if (job.glides()) {
#pragma unroll
                for (int i = 0; i < count; ++i)
                    factors[i] = entry(job, first_entry + input, frame(i));
            } else {
                const float factor = __shfl_sync(~0U, input < 32 ? low : high, input % 32);
                if (factor == 0) continue;
#pragma unroll
                for (int i = 0; i < count; ++i) factors[i] = factor;
            }
#pragma unroll
            for (int i = 0; i < count; ++i) {
                const float heard = job.in.at<float>(first_row + input, frame(i));
                sums[i] = fmaf(factors[i], factors[i] != 0 ? heard : 0, sums[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < count; ++i) sums[i] = job.live ? sanitized(sums[i]) : sums[i];
    }
};

using MixKernels = SampleKernels<MixRule>;

class MixClips final : public StageKernel {
public:
    explicit MixClips(const BatchSetup& setup) : context_{setup.context} {
        load_kernel(MixKernels::kernel());
    }

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        const auto scope = enter(*context_);
        std::vector<float> large;  // the matrices that cannot go inline, in the jobs' order
        for (const StageJob& each : jobs) {
            if (const MixJob job = mix_job(each); job.entries() > MixRule::most_inline)
                append_matrix(job, large);
        }
        std::optional<Temporary> copy;
        const float* next = nullptr;
        if (const std::size_t bytes = large.size() * sizeof(float); bytes > 0) {
            const PinnedPool::Lease staged = where.pinned.lease(bytes);
            std::ranges::copy(large, reinterpret_cast<float*>(staged.data()));
            staged.upload(copy.emplace(*where.runtime, bytes, where.stream).data(), bytes,
                          where.stream);
            next = reinterpret_cast<const float*>(copy->data());
        }
        const auto to_job = [&](const StageJob& each) {
            MixRule::Job job{mix_job(each)};
            if (job.entries() <= MixRule::most_inline) {
                job.take_inline(static_cast<const float*>(job.matrix.data));
            } else {
                job.matrix = MixJob::steady(next);
                next += job.entries();
            }
            return job;
        };
        check(MixKernels::launch(jobs, to_job, native(where.stream)), "launching a kernel");
    }

private:
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<LiveKernel> mix_live(const LiveSetup& setup) {
    return std::make_unique<MixKernels::Live>(setup);
}

std::unique_ptr<BatchKernel> mix_clips(const BatchSetup& setup) {
    return std::make_unique<MixClips>(setup);
}

}  // namespace sincline::detail::cuda
