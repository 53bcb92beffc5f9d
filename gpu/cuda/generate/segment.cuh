// A step through a segment of layers.
#pragma once

#include <type_traits>

#include "gpu/cuda/generate/cluster_exchange.cuh"
#include "gpu/cuda/generate/pack_step.cuh"

namespace sincline::detail::cuda::wavenet {

/// The hardware's tanh is as good as a half.
template <class T>
__device__ __forceinline__ float gate(float filter, float opening) {
    const auto tanh = [](float x) {
        if constexpr (std::is_same_v<T, float>) return close_tanh(x);
        asm("tanh.approx.f32 %0, %0;" : "+f"(x));
        return x;
    };
    return tanh(filter) * fmaf(tanh(0.5F * opening), 0.5F, 0.5F);
}

/// With `Teams`, a segment has that many layers of `Width` channels, and each has warps of its own.
template <class T, int Packs, bool Cluster, int Width, int Teams>
struct Segment : PackStep {
    static constexpr int voices = Packs * pack_voices;

    ClusterExchange<Cluster> exchange;

    __device__ __forceinline__ void run(int segment) const {
        const int first = segment * net.segment_layers;
        const int layers = min(net.segment_layers, net.layers - first);
        const std::size_t square = net.square_bytes(),
                          skips = net.bytes(net.wide_skip, net.wide_residual);
        const std::size_t res = first * net.layer_bytes() - first_weight;
        const std::size_t cur = res + layers * (square + (net.teams ? skips : 0));
        const std::size_t skip = res + layers * (net.teams ? square : 3 * square);
        if (segment > 0) exchange.expect(Box::sums, count * net.wide_skip);
        __syncthreads();
        move_history<true>(first, layers);
        add_the_past(first, layers, res + layers * (3 * square + skips));
        prefetch_after(segment);
        __syncthreads();
        const auto layer = [&](int i) {
            return Layer{first + i, i, i + 1 == layers, cur + i * 2 * square, res + i * square};
        };
        if constexpr (Teams != 0) {
            if (const int team = warp() / (warps / Teams); team < layers) run_as_team(layer(team));
            // Loading the skips would get in the way of the later layers.
            if (first + layers < net.layers) __syncthreads();
        } else {
            for (int i = 0; i < layers; ++i) run_layer(layer(i));
        }
        add_skips(segment, layers, skip);
        move_history<false>(first, layers);
    }

private:
    struct Layer {
        int number, index;  ///< In the network, and in the segment.
        bool last;          ///< Of the segment.
        std::size_t cur, res;
    };

    [[nodiscard]] __device__ std::byte* inputs(int layer) const {
        return memory + at.inputs + layer * voices * at.input_row;
    }
    [[nodiscard]] __device__ float4& early(int row, int pack) const {
        return reinterpret_cast<float4*>(memory + at.early)[(row * Packs + pack) * 32 + lane()];
    }

    [[nodiscard]] __device__ std::byte* ring_slot(int voice, int layer, int of_step) const {
        return static_cast<std::byte*>(own(voice).state) + net.ring(layer) +
               ((own(voice).position + of_step) & (net.dilation(layer) - 1)) * net.ring_row_bytes();
    }

    /// Fetches each layer's x[t - dilation], or keeps x[t] in its place. Eight lanes take a row.
    template <bool Fetch>
    __device__ __forceinline__ void move_history(int first, int layers) const {
        const int kept = net.ring_row_bytes();
        for (int row = thread() / 8; row < layers * voices; row += threads / 8) {
            const int voice = row % voices, layer = first + row / voices;
            const bool there =
                voice < count && (!Fetch || own(voice).position + step >= net.dilation(layer));
            std::byte* slot = ring_slot(voice, layer, step);
            for (int byte = lane() % 8 * 16; byte < at.input_row - 64; byte += 8 * 16) {
                auto& here = *reinterpret_cast<uint4*>(inputs(0) + row * at.input_row + byte);
                auto* ring = reinterpret_cast<uint4*>(slot + byte);
                if constexpr (Fetch) {
                    here = there && byte < kept ? __ldcg(ring) : uint4{};
                } else if (there && byte < kept) {
                    __stcg(ring, here);
                }
            }
        }
    }

    /// Brings the conditioning and history for these voices' next visit to this block into the
    /// cache.
    __device__ __forceinline__ void prefetch_after(int segment) const {
        constexpr int share = threads / voices, line = 128, lines_of_row = 4;
        const auto prefetch = [](const void* address) {
            asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
        };
        int first = segment * net.segment_layers, later = step + 1;
        if (!Cluster) {
            first += net.segment_layers;
            if (first < net.layers)
                later = step;
            else
                first = 0;
        }
        const int layers = min(net.segment_layers, net.layers - first);
        const int voice = thread() / share, part = thread() % share;
        if (voice >= count || later >= job.run.steps) return;
        const float* values = job.conditioning.of(first_voice + voice) +
                              (std::int64_t{later} * net.layers + first) * 2 * net.residual;
#pragma unroll 1
        for (int i = part * line / 4; i < layers * 2 * net.residual; i += share * line / 4)
            prefetch(values + i);
        const int index = part / lines_of_row, byte = part % lines_of_row * line;
        if (index < layers && byte < net.ring_row_bytes())
            prefetch(ring_slot(voice, first + index, later) + byte);
    }

    /// All that does not depend on this step's x. In a cluster it is done while others work.
    __device__ __forceinline__ void add_the_past(int first, int layers, std::size_t offset) const {
        const unsigned rows = net.wide_residual / 8;  // of a layer
        const auto start = [&](unsigned row, int pack) {
            const int layer = first + static_cast<int>(row / rows);
            const int channel = static_cast<int>(row % rows) * 8 + lane() / 4;
            // Padding takes its neighbour's, since a test would make each load wait for the last.
            const std::int64_t first_value =
                (std::int64_t{step} * net.layers + layer) * 2 * net.residual +
                min(channel, net.residual - 1);
            const int voice = pack * pack_voices + lane() % 4 * 2;
            const float* even =
                job.conditioning.of(first_voice + min(voice, count - 1)) + first_value;
            const float* odd =
                job.conditioning.of(first_voice + min(voice + 1, count - 1)) + first_value;
            const float* biases = net.gate_bias + 2 * layer * net.wide_residual + channel;
            const float filter = __ldg(biases), opening = __ldg(biases + net.wide_residual);
            return float4{filter, filter, opening, opening} + float4{__ldcs(even), __ldcs(odd),
                                                                     __ldcs(even + net.residual),
                                                                     __ldcs(odd + net.residual)};
        };
        product<T, Packs>(
            weights, {offset, layers * 2 * net.wide_residual, net.wide_residual}, start,
            [] { __syncthreads(); },
            [&](unsigned row) {
                return Values{inputs(static_cast<int>(row / rows)), at.input_row, count};
            },
            [&](int row, int pack, float4 sums) { early(row, pack) = sums; });
    }

    [[nodiscard]] __device__ std::byte* gated(int index) const {
        return memory + at.gated + index * net.wide_residual * static_cast<int>(sizeof(T));
    }

    __device__ __forceinline__ void put_gates(int index, int row, int pack, float4 sums) const {
        std::byte* to = gated(index) + (pack * pack_voices + lane() % 4 * 2) * at.gated_row;
        put(to, row * 8 + lane() / 4, gate<T>(sums.x, sums.z), T{});
        put(to + at.gated_row, row * 8 + lane() / 4, gate<T>(sums.y, sums.w), T{});
    }

    /// Calls passed() once the next layer has its input.
    template <class Passed>
    __device__ __forceinline__ void put_residual(Layer layer, int row, int pack, float4 sums,
                                                 Passed passed) const {
        const auto place = [&](int voice, int channel) {
            return residuals() + voice * at.x_floats + channel;
        };
        each(row, pack, sums,
             [&](int voice, int channel, float& sum) { sum += *place(voice, channel); });
        if (layer.last) {
            each(row, pack, sums, [&](int voice, int channel, float x) {
                if (voice < count) exchange.send(Box::residual, place(voice, channel), x);
            });
        } else {
            each(row, pack, sums, [&](int voice, int channel, float x) {
                put(inputs(layer.index + 1) + voice * at.input_row, channel, x, T{});
                *place(voice, channel) = x;
            });
        }
        passed();
        if (job.activations.data == nullptr) return;
        each(row, pack, sums,
             [&](int voice, int channel, float x) { report(layer.number + 1, voice, channel, x); });
    }

    /// The serial path.
    __device__ __forceinline__ void run_layer(Layer layer) const {
        const int width = net.wide_residual, index = layer.index;
        product<T, Packs>(
            weights, {layer.cur, 2 * width, width},
            [&](int row, int pack) { return early(index * (width / 8) + row, pack); },
            [&] {
                if (index == 0) {
                    exchange.receive(Box::residual, count * width, step);
                    convert<T, Packs>(residuals(), at.x_floats, inputs(0), at.input_row, width,
                                      [](float x) { return x; });
                }
                __syncthreads();
            },
            [&](int) { return Values{inputs(index), at.input_row, count}; },
            [&](int row, int pack, float4 sums) { put_gates(index, row, pack, sums); });
        if (layer.number + 1 == net.layers) return;
        product<T, Packs>(
            weights, {layer.res, width, width, warps / 2},
            [&](int row, int) { return bias_of(net.res_bias + layer.number * width, row); },
            [] { __syncthreads(); }, [&](int) { return Values{gated(index), at.gated_row, count}; },
            [&](int row, int pack, float4 sums) { put_residual(layer, row, pack, sums, [] {}); });
    }

    /// The same, by warps that wait for their turn with their weights in registers.
    __device__ __forceinline__ void run_as_team(Layer layer) const {
        constexpr int size = warps / Teams, gate_rows = Width / 8 / size, res_rows = Width / 16;
        constexpr bool room_for_both = (gate_rows + 1) * sizeof(HeldRow<T, Width>) <= 256;
        static_assert(res_rows <= size);
        const int member = warp() % size, index = layer.index;
        const bool has_res = member < res_rows && layer.number + 1 < net.layers;
        HeldRow<T, Width> cur[gate_rows], res;
        float4 sums[gate_rows];
#pragma unroll
        for (int i = 0; i < gate_rows; ++i) {
            cur[i].load(weights, layer.cur, member * gate_rows + i);
            sums[i] = early(index * (Width / 8) + member * gate_rows + i, 0);
        }
        const auto load_res = [&] { res.load(weights, layer.res, member % res_rows); };
        if (room_for_both) load_res();
        float4 x = bias_of(net.res_bias + layer.number * Width, member % res_rows);
        const Values input = Values{inputs(index), at.input_row, count}.of_lane<T>(lane());
        const Values hidden = Values{gated(index), at.gated_row, count}.of_lane<T>(lane());

        if (index == 0) {
            exchange.receive(Box::residual, count * Width, step);
#pragma unroll 1
            for (int i = thread(); i < count * Width; i += 32 * size) {
                const int voice = i / Width, channel = i % Width;
                put(inputs(0) + voice * at.input_row, channel,
                    residuals()[voice * at.x_floats + channel], T{});
            }
        }
        meet(1 + index, size + (index == 0 ? 0 : res_rows));
#pragma unroll
        for (int i = 0; i < gate_rows; ++i) cur[i].add_to(sums[i], input);
        if (!room_for_both) load_res();
#pragma unroll
        for (int i = 0; i < gate_rows; ++i) put_gates(index, member * gate_rows + i, 0, sums[i]);
        meet(1 + Teams + index, size);
        if (!has_res) return;
        res.add_to(x, hidden);
        put_residual(layer, member, 0, x, [&] {
            if (!layer.last) pass(2 + index, size + res_rows);
        });
    }

    /// Only the last segment's are waited for.
    __device__ __forceinline__ void add_skips(int segment, int layers, std::size_t offset) const {
        // The last rows may not be resident, so they go to the first warps, which are free early.
        [[maybe_unused]] const int first_warp =
            net.wide_skip > tile_outputs * warps / 2 ? warps / 2 : 0;
        product<T, Packs, tiles_ahead<T, Teams>>(
            weights, {offset, net.wide_skip, layers * net.wide_residual, first_warp},
            [&](int row, int) { return bias_of(net.skip_bias + segment * net.wide_skip, row); },
            [] { __syncthreads(); },
            [&](int) { return Values{memory + at.gated, at.gated_row, count}; },
            [&](int row, int pack, float4 sums) {
                if (segment > 0) exchange.await(Box::sums, step);
                const auto place = [&](int voice, int channel) {
                    return skip_sums() + voice * at.sum_floats + channel;
                };
                each(row, pack, sums, [&](int voice, int channel, float& sum) {
                    if (segment > 0) sum += *place(voice, channel);
                });
                each(row, pack, sums, [&](int voice, int channel, float sum) {
                    if (voice < count) exchange.send(Box::sums, place(voice, channel), sum);
                });
            });
    }
};

}  // namespace sincline::detail::cuda::wavenet
