#include "gpu/cuda/amp/kernel.hpp"

#include "gpu/cuda/amp/play.hpp"
#include "gpu/cuda/context.hpp"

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

#if __CUDA_ARCH__ >= 800
/// Tensor cores take 11 bits of a float. Three of the four products of halves give about 22.
struct Halves {
    SINCLINE_WARP explicit Halves(float value)
        : high{(__float_as_uint(value) + 0x1000U) & 0xFFFFE000U},
          low{__float_as_uint(value - __uint_as_float(high))} {}
    std::uint32_t high, low;
};

SINCLINE_WARP void multiply_add(Patch& sum, const Patch& in, Pair tile) {
    // The instruction wants inputs lane % 4 and 4 later. Any order does, if the weights share it.
    const Halves a[] = {Halves{in.rows[0].first}, Halves{in.rows[1].first},
                        Halves{in.rows[0].second}, Halves{in.rows[1].second}};
    const Halves b[] = {Halves{tile.first}, Halves{tile.second}};
    const auto add = [&](std::uint32_t Halves::* left, std::uint32_t Halves::* right) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum.rows[0].first), "+f"(sum.rows[0].second), "+f"(sum.rows[1].first),
              "+f"(sum.rows[1].second)
            : "r"(a[0].*left), "r"(a[1].*left), "r"(a[2].*left), "r"(a[3].*left), "r"(b[0].*right),
              "r"(b[1].*right));
    };
    add(&Halves::low, &Halves::high);
    add(&Halves::high, &Halves::low);
    add(&Halves::high, &Halves::high);
}
#else
SINCLINE_WARP void multiply_add(Patch& sum, const Patch& in, Pair tile) {
    const auto from = [](Pair pair, int other) {
        return Pair{__shfl_sync(~0U, pair.first, other), __shfl_sync(~0U, pair.second, other)};
    };
#pragma unroll 1
    for (int part = 0; part < 4; ++part) {
        const Pair first = from(tile, lane() % 4 * 8 + part);
        const Pair second = from(tile, lane() % 4 * 8 + 4 + part);
#pragma unroll
        for (int row = 0; row < 2; ++row) {
            const Pair x = from(in.rows[row], lane() / 4 * 4 + part);
            Pair& to = sum.rows[row];
            to = {fmaf(x.second, first.second, fmaf(x.first, first.first, to.first)),
                  fmaf(x.second, second.second, fmaf(x.first, second.first, to.second))};
        }
    }
}
#endif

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
    play_amps(const __grid_constant__ amp::Job only, AmpLaunch launch, std::int64_t count,
              std::int64_t items) {
    __shared__ std::uint64_t words[sizeof(amp::Job) / sizeof(std::uint64_t)];
    auto& job = *reinterpret_cast<amp::Job*>(words);
    for (std::int64_t item = blockIdx.x; item < items; item += gridDim.x) {
        const amp::Job& given = count == 1 ? only : amp::job_of(launch.jobs, count, item);
        for (int i = warp::lane(); i < std::ssize(words); i += warp::lanes)
            memcpy(words + i, reinterpret_cast<const std::uint64_t*>(&given) + i, sizeof *words);
        warp::meet();
        if (warp::lane() == 0)
            job.select(item - job.first_item, launch.scratch + blockIdx.x * launch.scratch_stride);
        warp::meet();
        warp::play(job);
        warp::meet();
    }
}

}  // namespace

void load_amp_kernel() {
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, play_amps), "loading the kernels");
}

cudaError_t launch_amps(std::span<const amp::Job> jobs, const AmpLaunch& launch,
                        cudaStream_t stream) {
    play_amps<<<static_cast<unsigned>(launch.warps), warp::lanes, 0, stream>>>(
        jobs.front(), launch, std::ssize(jobs), amp::items_in(jobs));
    return cudaGetLastError();
}

}  // namespace sincline::detail::cuda
