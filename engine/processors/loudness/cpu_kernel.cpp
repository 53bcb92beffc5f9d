#include <algorithm>

#include "engine/core/parallel.hpp"
#include "engine/core/simd_targets.hpp"
#include "engine/processors/loudness/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/loudness/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

float sum_of_squares(const float* samples, std::size_t count) {
    const hn::ScalableTag<float> d;
    const std::size_t lanes = hn::Lanes(d);
    auto even = hn::Zero(d), odd = even;
    std::size_t i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
        const auto first = hn::LoadU(d, samples + i), second = hn::LoadU(d, samples + i + lanes);
        even = hn::MulAdd(first, first, even);
        odd = hn::MulAdd(second, second, odd);
    }
    float sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
    for (; i < count; ++i) sum += samples[i] * samples[i];
    return sum;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {
namespace {

void sum_hops(const EnergyJob& job) noexcept {
    for (std::int64_t row = 0; row < job.rows; ++row) {
        for (Frames hop = job.hops.begin; hop < job.hops.end; ++hop) {
            const auto [begin, end] = job.frames_of(hop);
            job.out.at<float>(row, hop) =
                begin >= end ? 0
                             : energy_on_cpu({&job.in.at<float>(row, begin),
                                              static_cast<std::size_t>(end - begin)});
        }
    }
}

/// for_each_instance() would judge the work by its output, which is tiny.
class EnergyClips final : public StageKernel {
public:
    void run(std::span<const StageJob> jobs, const ClipContext& context) override {
        constexpr std::int64_t thread_samples = 1 << 18;
        std::int64_t samples = 0;
        for (const StageJob& job : jobs) samples += job.instances * job.in.frames.size();
        const auto threads = std::clamp<std::int64_t>(samples / thread_samples, 1, context.threads);
        parallel_for(std::ssize(jobs), static_cast<int>(threads),
                     [&](std::int64_t job, int) { sum_hops(energy_job(jobs[job])); });
    }
};

}  // namespace

HWY_EXPORT(sum_of_squares);

float energy_on_cpu(std::span<const float> samples) noexcept {
    return HWY_DYNAMIC_DISPATCH(sum_of_squares)(samples.data(), samples.size());
}

std::unique_ptr<BatchKernel> cpu_energy_clips(Runtime&) {
    return std::make_unique<EnergyClips>();
}

}  // namespace sincline::detail
#endif
