// What a thread block works on at one time: one step, for a pack of voices or two.
#pragma once

#include "engine/generate/jobs.hpp"
#include "gpu/cuda/generate/product.cuh"

namespace sincline::detail::cuda::wavenet {

/// Within 2e-7.
__device__ __forceinline__ float close_tanh(float x) {
    return 1 - __fdividef(2, __expf(2 * x) + 1);
}

/// In a cluster, the skips and the head wait with a whole row of usual size in registers.
template <class T, int Teams>
inline constexpr int tiles_ahead = Teams != 0 && sizeof(T) == 2 ? 4 : 2;

struct PackStep {
    const Layout& net;
    const Workspace& at;
    const generate::GenerateJob& job;
    Weights weights;
    std::size_t first_weight;  ///< Where `weights` begins in the whole.
    std::byte* memory;
    std::byte* pack_memory;  ///< The part of `memory` that these voices keep between turns.
    int first_voice, count, step;

    [[nodiscard]] __device__ float* residuals() const {
        return reinterpret_cast<float*>(pack_memory);
    }
    [[nodiscard]] __device__ float* skip_sums() const {
        return reinterpret_cast<float*>(pack_memory + at.sums);
    }
    /// With its position at the job's start.
    [[nodiscard]] __device__ const generate::Voice& own(int voice) const {
        return reinterpret_cast<const generate::Voice*>(pack_memory + at.own)[voice];
    }

    /// Calls visit(voice, output, sum) for a lane's four.
    template <class Visit>
    __device__ __forceinline__ static void each(int row, int pack, float4& sums, Visit visit) {
        const int voice = pack * pack_voices + lane() % 4 * 2;
        const int output = row * tile_outputs + lane() / 4;
        visit(voice, output, sums.x);
        visit(voice + 1, output, sums.y);
        visit(voice, output + 8, sums.z);
        visit(voice + 1, output + 8, sums.w);
    }

    __device__ __forceinline__ static float4 bias_of(const float* biases, int row) {
        biases += row * tile_outputs + lane() / 4;
        const float upper = __ldg(biases), lower = __ldg(biases + 8);
        return {upper, upper, lower, lower};
    }

    /// Makes floats ready to be multiplied.
    template <class T, int Packs, class Map>
    __device__ __forceinline__ void convert(const float* from, int from_floats, std::byte* to,
                                            int to_bytes, int channels, Map map) const {
        constexpr int share = threads / (Packs * pack_voices);
        const int voice = thread() / share;
        if (voice >= count) return;
#pragma unroll 2
        for (int c = thread() % share; c < channels; c += share)
            put(to + voice * to_bytes, c, map(from[voice * from_floats + c]), T{});
    }

    __device__ __forceinline__ void report(int layer, int voice, int channel, float x) const {
        if (voice >= count || channel >= net.residual) return;
        const std::int64_t row = std::int64_t{step} * net.layers + layer;
        job.activations.of(first_voice + voice)[row * net.residual + channel] = x;
    }
};

}  // namespace sincline::detail::cuda::wavenet
