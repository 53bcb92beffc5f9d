#include "gpu/cuda/amp/launch.hpp"

#include "gpu/cuda/amp/play.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/tensor.cuh"

namespace sincline::detail::cuda {
namespace warp {

SINCLINE_WARP int lane() {
    return static_cast<int>(threadIdx.x);
}

SINCLINE_WARP Pair* shelf(int index) {
    __shared__ Pair pairs[shelves][shelf_pairs * lanes];
    return pairs[index] + lane();
}

SINCLINE_WARP void meet() {
    __syncwarp();
}

SINCLINE_WARP void multiply_add(Patch& sum, const Patch& in, Pair tile) {
    // The product wants inputs lane % 4 and 4 later. Any order does, if the weights share it.
    auto& [upper, lower] = sum.rows;
    float4 sums{upper.first, upper.second, lower.first, lower.second};
    add_product(sums, {in.rows[0].first, in.rows[1].first, in.rows[0].second, in.rows[1].second},
                {tile.first, tile.second});
    sum = {{{sums.x, sums.y}, {sums.z, sums.w}}};
}

SINCLINE_WARP float quotient(float above, float below) {
    return __fdividef(above, below);
}

SINCLINE_WARP Pair load_state(const float* address) {
    const float2 pair = __ldcg(reinterpret_cast<const float2*>(address));
    return {pair.x, pair.y};
}

SINCLINE_WARP void store_state(float* address, Pair pair) {
    __stcg(reinterpret_cast<float2*>(address), {pair.first, pair.second});
}

SINCLINE_WARP Pair load_weights(const float* address) {
    const float2 pair = __ldg(reinterpret_cast<const float2*>(address));
    return {pair.x, pair.y};
}

}  // namespace warp

namespace {

__global__ void __launch_bounds__(warp::lanes, amp_warps)
    play_amps(const __grid_constant__ amp::Job only, AmpLaunch launch, std::int64_t count) {
    __shared__ std::uint64_t words[sizeof(amp::Job) / sizeof(std::uint64_t)];
    auto& job = *reinterpret_cast<amp::Job*>(words);
    const std::int64_t item = launch.first_item + blockIdx.x;
    const amp::Job& given = count == 1 ? only : amp::job_of(launch.jobs, count, item);
    for (int i = warp::lane(); i < std::ssize(words); i += warp::lanes)
        memcpy(words + i, reinterpret_cast<const std::uint64_t*>(&given) + i, sizeof *words);
    warp::meet();
    if (warp::lane() == 0) {
        job.select(item - job.first_item, launch.scratch + blockIdx.x * launch.scratch_stride);
        if (launch.scratch != nullptr) job.slice(launch.frames);
    }
    warp::meet();
    warp::play(job);
}

__global__ void mark_bad_samples(const amp::Job* jobs, std::int64_t count,
                                 std::int64_t first_item) {
    const std::int64_t item = first_item + blockIdx.x;
    amp::Job job = amp::job_of(jobs, count, item);
    job.select(item - job.first_item, nullptr);
    job.mark_bad_samples(static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x));
}

}  // namespace

void load_amp_kernel() {
    load_kernel(reinterpret_cast<const void*>(play_amps));
    load_kernel(reinterpret_cast<const void*>(mark_bad_samples));
}

cudaError_t launch_marking(std::span<const amp::Job> jobs, const AmpLaunch& launch,
                           cudaStream_t stream) {
    mark_bad_samples<<<static_cast<unsigned>(launch.warps), 256, 0, stream>>>(
        launch.jobs, std::ssize(jobs), launch.first_item);
    return cudaGetLastError();
}

cudaError_t launch_amps(std::span<const amp::Job> jobs, const AmpLaunch& launch,
                        cudaStream_t stream) {
    play_amps<<<static_cast<unsigned>(launch.warps), warp::lanes, 0, stream>>>(jobs.front(), launch,
                                                                               std::ssize(jobs));
    return cudaGetLastError();
}

}  // namespace sincline::detail::cuda
