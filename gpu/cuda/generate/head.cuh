// The end of a step: the output layers, the choice of a code, and the next step's input.
#pragma once

#include "gpu/cuda/generate/cluster_exchange.cuh"
#include "gpu/cuda/generate/pack_step.cuh"
#include "gpu/cuda/generate/sample.cuh"

namespace sincline::detail::cuda::wavenet {

/// NaN stays NaN.
__device__ __forceinline__ float relu(float x) {
    return x < 0 ? 0 : x;
}

/// From the logits on, a warp takes a voice.
template <class T, int Packs, bool Cluster, int Width, int Teams>
struct Head : PackStep {
    ClusterExchange<Cluster> exchange;

    /// Before the job's first step.
    __device__ __forceinline__ void start() const {
        if (warp() < count) embed(codes_so_far(), 0);
    }

    __device__ __forceinline__ void run() const {
        const int voice = first_voice + warp();
        float selector = 0;
        int forced = 0, code_before = 0;
        if (warp() < count) {
            selector = job.selectors.data != nullptr
                           ? generate::held_selector(job.selectors.of(voice)[step])
                           : generate::selector_at(own(warp()).key, own(warp()).position + step);
            if (job.forced.data != nullptr) forced = job.forced.of(voice)[step];
            code_before = codes_so_far().x;
        }
        find_logits();
        __syncthreads();
        if (warp() >= count) return;
        const float* logits = all_logits() + warp() * at.logit_floats;
        const int code = net.classes == 256 ? sample(logits, 256, selector)
                                            : sample(logits, net.classes, selector);
        const int2 codes{
            job.forced.data != nullptr ? generate::held_code(forced, net.classes) : code,
            code_before};
        if (step + 1 < job.run.steps) embed(codes, 1);
        if (job.logits.data != nullptr) {
            float* to = job.logits.of(voice) + std::int64_t{step} * net.classes;
            for (int i = lane(); i < net.classes; i += 32) to[i] = logits[logit_slot(i)];
        }
        if (lane() == 0) {
            job.codes.of(voice)[step] = code;
            job.audio.of(voice)[step] = __ldg(net.levels + code);
            *static_cast<int2*>(own(warp()).state) = codes;
        }
        __syncwarp();
    }

private:
    [[nodiscard]] __device__ float* all_logits() const {
        return reinterpret_cast<float*>(memory + at.logits);
    }

    /// The latest, and the one before.
    [[nodiscard]] __device__ int2 codes_so_far() const {
        if (own(warp()).position + step == 0) return {net.first_code, net.first_code};
        return *static_cast<const int2*>(own(warp()).state);
    }

    __device__ __forceinline__ void find_logits() const {
        const std::size_t out = net.layers * net.layer_bytes() - first_weight;
        const std::size_t hidden = out + net.bytes(net.wide_classes, net.wide_classes);
        product<T, Packs, tiles_ahead<T, Teams>>(
            weights, {hidden, net.wide_classes, net.wide_skip},
            [&](int row, int) { return bias_of(net.hidden_bias, row); },
            [&] {
                exchange.receive(Box::sums, count * net.wide_skip, step);
                convert<T, Packs>(skip_sums(), at.sum_floats, memory + at.early, at.skip_row,
                                  net.wide_skip, [](float sum) { return relu(sum); });
                __syncthreads();
            },
            [&](int) { return Values{memory + at.early, at.skip_row, count}; },
            [&](int row, int pack, float4 sums) {
                each(row, pack, sums, [&](int voice, int channel, float sum) {
                    put(memory + at.hidden + voice * at.hidden_row, channel, relu(sum), T{});
                });
            });
        product<T, Packs, tiles_ahead<T, Teams>>(
            weights, {out, net.wide_classes, net.wide_classes},
            [&](int row, int) { return bias_of(net.out_bias, row); }, [] { __syncthreads(); },
            [&](int) { return Values{memory + at.hidden, at.hidden_row, count}; },
            [&](int row, int pack, float4 sums) {
                each(row, pack, sums, [&](int voice, int index, float logit) {
                    all_logits()[voice * at.logit_floats + logit_slot(index)] = logit;
                });
            });
    }

    /// Sends the first layer its input for this step or the next.
    __device__ __forceinline__ void embed(int2 codes, int steps_on) const {
        const float* earlier = net.embed_prev + codes.y * net.residual;
        const float* later = net.embed_cur + codes.x * net.residual;
        // All loads are on their way before any value is sent.
        constexpr int each_lane = std::max(Width, tile_inputs) / 32;
        for (int first = 0; first < net.wide_residual; first += 32 * each_lane) {
            float sums[each_lane];
#pragma unroll
            for (int i = 0; i < each_lane; ++i) {
                const int c = min(first + 32 * i + lane(), net.residual - 1);
                sums[i] = __ldg(earlier + c) + __ldg(later + c);
            }
            const auto for_each = [&](auto visit) {
#pragma unroll
                for (int i = 0; i < each_lane; ++i) visit(first + 32 * i + lane(), sums[i]);
            };
            if (net.embed_tanh) for_each([](int, float& x) { x = close_tanh(x); });
            for_each([&](int c, float x) {
                exchange.send(Box::residual, residuals() + warp() * at.x_floats + c, x);
            });
            if (job.activations.data != nullptr)
                for_each([&](int c, float x) { report(steps_on * net.layers, warp(), c, x); });
        }
    }
};

}  // namespace sincline::detail::cuda::wavenet
