// What one thread block does for its voices in a step: segments of layers, the head, or both.
#pragma once

#include <type_traits>

#include "engine/generate/jobs.hpp"
#include "gpu/cuda/generate/mail.cuh"
#include "gpu/cuda/generate/sample.cuh"

namespace sincline::detail::cuda::wavenet {

/// Within 2e-7.
__device__ __forceinline__ float close_tanh(float x) {
    return 1 - __fdividef(2, __expf(2 * x) + 1);
}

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

/// NaN stays NaN.
__device__ __forceinline__ float relu(float x) {
    return x < 0 ? 0 : x;
}

/// With `Teams`, a segment has that many layers of `Width` channels, and each has warps of its own.
template <class T, int Packs, bool Cluster, int Width, int Teams>
struct Block {
    static constexpr int voices = Packs * pack_voices;
    /// In a cluster, the skips and the head wait with a whole row of usual size in registers.
    static constexpr int ahead = Teams != 0 && sizeof(T) == 2 ? 4 : 2;

    const Layout& net;
    const Workspace& at;
    const generate::GenerateJob& job;
    const generate::Voice* own;  ///< In shared memory, with positions at the job's start.
    int first_voice, count;
    Mail<Cluster> mail;
    Weights weights;
    std::size_t first_weight;  ///< Where `weights` begins in the whole.
    std::byte* memory;
    int step = 0;
    int last_code = 0, code_before = 0;  ///< Of the voice that this warp samples for.

    __device__ __forceinline__ void run_segment(int segment) {
        const int first = segment * net.segment_layers;
        const int layers = min(net.segment_layers, net.layers - first);
        const std::size_t square = net.square_bytes(),
                          skips = net.bytes(net.wide_skip, net.wide_residual);
        const std::size_t res = first * net.layer_bytes() - first_weight;
        const std::size_t cur = res + layers * (square + (net.teams ? skips : 0));
        const std::size_t skip = res + layers * (net.teams ? square : 3 * square);
        if (segment > 0) mail.expect(Box::sums, count * net.wide_skip);
        __syncthreads();
        move_history<true>(first, layers);
        add_the_past(first, layers, res + layers * (3 * square + skips));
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

    __device__ __forceinline__ void start_head() {
        if (warp() < count) {
            const auto* codes = static_cast<const int*>(own[warp()].state);
            const bool fresh = own[warp()].position == 0;
            last_code = fresh ? net.first_code : codes[0];
            code_before = fresh ? net.first_code : codes[1];
        }
        embed(0);
    }

    __device__ __forceinline__ void run_head() {
        const int voice = first_voice + warp();
        float selector = 0;
        int forced = 0;
        if (warp() < count) {
            selector = job.selectors.data != nullptr
                           ? generate::held_selector(job.selectors.of(voice)[step])
                           : generate::selector_at(own[warp()].key, own[warp()].position + step);
            if (job.forced.data != nullptr) forced = job.forced.of(voice)[step];
        }
        find_logits();
        __syncthreads();
        const float* logits = floats(at.logits) + warp() * at.logit_floats;
        int code = 0;
        if (warp() < count) {
            code = net.classes == 256 ? sample(logits, 256, selector)
                                      : sample(logits, net.classes, selector);
            code_before = last_code;
            last_code =
                job.forced.data != nullptr ? generate::held_code(forced, net.classes) : code;
        }
        if (step + 1 < job.run.steps) embed(1);
        if (warp() >= count) return;
        if (job.logits.data != nullptr) {
            float* to = job.logits.of(voice) + std::int64_t{step} * net.classes;
            for (int i = lane(); i < net.classes; i += 32) to[i] = logits[logit_slot(i)];
        }
        if (lane() == 0) {
            job.codes.of(voice)[step] = code;
            job.audio.of(voice)[step] = __ldg(net.levels + code);
            *static_cast<int2*>(own[warp()].state) = {last_code, code_before};
        }
    }

private:
    struct Layer {
        int number, index;  ///< In the network, and in the segment.
        bool last;          ///< Of the segment.
        std::size_t cur, res;
    };

    [[nodiscard]] __device__ float* floats(int offset) const {
        return reinterpret_cast<float*>(memory + offset);
    }
    [[nodiscard]] __device__ std::byte* inputs(int layer) const {
        return memory + at.inputs + layer * voices * at.input_row;
    }
    [[nodiscard]] __device__ float4& early(int row, int pack) const {
        return reinterpret_cast<float4*>(memory + at.early)[(row * Packs + pack) * 32 + lane()];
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
    template <class Map>
    __device__ __forceinline__ void convert(const float* from, int from_floats, std::byte* to,
                                            int to_bytes, int channels, Map map) const {
        constexpr int share = threads / voices;
        const int voice = thread() / share;
        if (voice >= count) return;
#pragma unroll 2
        for (int c = thread() % share; c < channels; c += share)
            put(to + voice * to_bytes, c, map(from[voice * from_floats + c]), T{});
    }

    /// Fetches each layer's x[t - dilation], or keeps x[t] in its place. Eight lanes take a row.
    template <bool Fetch>
    __device__ __forceinline__ void move_history(int first, int layers) const {
        const int kept = net.ring_row_bytes();
        for (int row = thread() / 8; row < layers * voices; row += threads / 8) {
            const int voice = row % voices, layer = first + row / voices;
            const int dilation = 1 << layer % net.dilations;
            const std::int64_t position = own[voice].position + step;
            const bool there = voice < count && (!Fetch || position >= dilation);
            std::byte* slot = static_cast<std::byte*>(own[voice].state) + net.ring(layer) +
                              (position & (dilation - 1)) * kept;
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

    __device__ __forceinline__ void report(int layer, int voice, int channel, float x) const {
        if (voice >= count || channel >= net.residual) return;
        const std::int64_t row = std::int64_t{step} * net.layers + layer;
        job.activations.of(first_voice + voice)[row * net.residual + channel] = x;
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
            return floats(0) + voice * at.x_floats + channel;
        };
        each(row, pack, sums,
             [&](int voice, int channel, float& sum) { sum += *place(voice, channel); });
        if (layer.last) {
            each(row, pack, sums, [&](int voice, int channel, float x) {
                if (voice < count) mail.send(Box::residual, place(voice, channel), x);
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
                    mail.receive(Box::residual, count * width, step);
                    convert(floats(0), at.x_floats, inputs(0), at.input_row, width,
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
            mail.receive(Box::residual, count * Width, step);
#pragma unroll 1
            for (int i = thread(); i < count * Width; i += 32 * size) {
                const int voice = i / Width, channel = i % Width;
                put(inputs(0) + voice * at.input_row, channel,
                    floats(0)[voice * at.x_floats + channel], T{});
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
        const int first_warp = net.wide_skip > tile_outputs * warps / 2 ? warps / 2 : 0;
        product<T, Packs, ahead>(
            weights, {offset, net.wide_skip, layers * net.wide_residual, first_warp},
            [&](int row, int) { return bias_of(net.skip_bias + segment * net.wide_skip, row); },
            [] { __syncthreads(); },
            [&](int) { return Values{memory + at.gated, at.gated_row, count}; },
            [&](int row, int pack, float4 sums) {
                if (segment > 0) mail.await(Box::sums, step);
                const auto place = [&](int voice, int channel) {
                    return floats(at.sums) + voice * at.sum_floats + channel;
                };
                each(row, pack, sums, [&](int voice, int channel, float& sum) {
                    if (segment > 0) sum += *place(voice, channel);
                });
                each(row, pack, sums, [&](int voice, int channel, float sum) {
                    if (voice < count) mail.send(Box::sums, place(voice, channel), sum);
                });
            });
    }

    __device__ __forceinline__ void find_logits() const {
        const std::size_t out = net.layers * net.layer_bytes() - first_weight;
        const std::size_t hidden = out + net.bytes(net.wide_classes, net.wide_classes);
        product<T, Packs, ahead>(
            weights, {hidden, net.wide_classes, net.wide_skip},
            [&](int row, int) { return bias_of(net.hidden_bias, row); },
            [&] {
                mail.receive(Box::sums, count * net.wide_skip, step);
                convert(floats(at.sums), at.sum_floats, memory + at.early, at.skip_row,
                        net.wide_skip, [](float sum) { return relu(sum); });
                __syncthreads();
            },
            [&](int) { return Values{memory + at.early, at.skip_row, count}; },
            [&](int row, int pack, float4 sums) {
                each(row, pack, sums, [&](int voice, int channel, float sum) {
                    put(memory + at.hidden + voice * at.hidden_row, channel, relu(sum), T{});
                });
            });
        product<T, Packs, ahead>(
            weights, {out, net.wide_classes, net.wide_classes},
            [&](int row, int) { return bias_of(net.out_bias, row); }, [] { __syncthreads(); },
            [&](int) { return Values{memory + at.hidden, at.hidden_row, count}; },
            [&](int row, int pack, float4 sums) {
                each(row, pack, sums, [&](int voice, int index, float logit) {
                    floats(at.logits)[voice * at.logit_floats + logit_slot(index)] = logit;
                });
            });
    }

    /// Sends the first layer its input for this step or the next. A warp takes a voice.
    __device__ __forceinline__ void embed(int steps_on) const {
        if (warp() >= count) return;
        const float* earlier = net.embed_prev + code_before * net.residual;
        const float* later = net.embed_cur + last_code * net.residual;
        // All loads are on their way before any value is sent.
        constexpr int run = std::max(Width, tile_inputs) / 32;
        for (int first = 0; first < net.wide_residual; first += 32 * run) {
            float sums[run];
#pragma unroll
            for (int i = 0; i < run; ++i) {
                const int c = min(first + 32 * i + lane(), net.residual - 1);
                sums[i] = __ldg(earlier + c) + __ldg(later + c);
            }
            const auto for_each = [&](auto visit) {
#pragma unroll
                for (int i = 0; i < run; ++i) visit(first + 32 * i + lane(), sums[i]);
            };
            if (net.embed_tanh) for_each([](int, float& x) { x = close_tanh(x); });
            for_each([&](int c, float x) {
                mail.send(Box::residual, floats(0) + warp() * at.x_floats + c, x);
            });
            if (job.activations.data != nullptr)
                for_each([&](int c, float x) { report(steps_on * net.layers, warp(), c, x); });
        }
    }
};

}  // namespace sincline::detail::cuda::wavenet
