// A warp takes one chunk through the steps of a tiled network.
#pragma once

#include "engine/processors/amp/job.hpp"
#include "engine/processors/amp/tiles.hpp"
#include "gpu/cuda/amp/curves.hpp"

namespace sincline::detail::cuda::warp {

using amp::tile_floats;
using amp::tile_size;
using amp::TiledStep;
using amp::Track;

struct Chunk {
    const float* network;
    float* state;
    std::uint32_t position;
    int frames;
};

SINCLINE_WARP int first_frame() {
    return lane() / 4;
}

SINCLINE_WARP int first_channel() {
    return lane() % 4 * 2;
}

/// Patches over `Tall` * 16 frames and `Wide` * 8 channels, in registers.
template <int Tall, int Wide>
struct Panel {
    static constexpr int width = Wide * tile_size;

    Patch patches[Tall][Wide];

    /// Calls visit(pair, row, column) for this lane's pairs. Each lies 8 * row frames and `column`
    /// channels after the lane's first.
    template <class Visit>
    SINCLINE_WARP void each(Visit visit) {
        SINCLINE_UNROLL
        for (int row = 0; row < 2 * Tall; ++row) {
            SINCLINE_UNROLL
            for (int tile = 0; tile < Wide; ++tile)
                visit(patches[row / 2][tile].rows[row % 2], row, tile * tile_size);
        }
    }

    /// Calls visit(pair, address) for a whole signal of this width, padding included.
    template <class Visit>
    SINCLINE_WARP void across(float* state, const Track& track, std::uint32_t position,
                              Visit visit) {
        float* const first = state + track.offset + first_channel();
        const std::uint32_t mask = track.mask;
        each([&](Pair& pair, int row, int column) {
            const std::size_t slot = (position + first_frame() + 8 * row) & mask;
            visit(pair, first + slot * width + column);
        });
    }
    SINCLINE_WARP void load(float* state, const Track& track, std::uint32_t position) {
        across(state, track, position, [](Pair& pair, float* at) { pair = load_state(at); });
    }
    SINCLINE_WARP void store(float* state, const Track& track, std::uint32_t position) {
        across(state, track, position, [](Pair& pair, float* at) { store_state(at, pair); });
    }

    /// Of any slice, from channel `first` on.
    SINCLINE_WARP void gather(const float* state, const Track& track, std::uint32_t position,
                              int first) {
        first += first_channel();
        each([&](Pair& pair, int row, int column) {
            const float* from = state + (track.at(position + first_frame() + 8 * row) + first);
            const int left = track.channels - first - column;
            pair = {left > 0 ? from[column] : 0, left > 1 ? from[column + 1] : 0};
        });
    }

    SINCLINE_WARP void add_row(const float* values) {
        values += first_channel();
        each([&](Pair& pair, int, int column) { pair += load_weights(values + column); });
    }

    SINCLINE_WARP void add_product(const Panel& in, const float* matrix) {
        matrix += 2 * lane();
        SINCLINE_UNROLL
        for (int to = 0; to < Wide; ++to) {
            // Tensor cores round toward zero, which would shrink a long sum by a bit for each term.
            Patch parts[Tall] = {};
            SINCLINE_UNROLL
            for (int from = 0; from < Wide; ++from) {
                const Pair weights = load_weights(matrix + (from * Wide + to) * tile_floats);
                SINCLINE_UNROLL
                for (int m = 0; m < Tall; ++m) multiply_add(parts[m], in.patches[m][from], weights);
            }
            SINCLINE_UNROLL
            for (int row = 0; row < 2 * Tall; ++row)
                patches[row / 2][to].rows[row % 2] += parts[row / 2].rows[row % 2];
        }
    }

    /// This lane's place for one of its pairs, outside the registers.
    SINCLINE_WARP static Pair& shelved(int shelf, int row, int column) {
        static_assert(2 * Tall * Wide <= shelf_pairs);
        return warp::shelf(shelf)[(row * Wide + column / tile_size) * lanes];
    }

    SINCLINE_WARP void activate(const amp::Activation& activation, const float* slopes) {
        slopes += first_channel();
        if (activation.curve == amp::Curve::tanh) {
            each([](Pair& x, int, int) { x = {exact_tanh(x.first), exact_tanh(x.second)}; });
        } else if (activation.curve == amp::Curve::leaky) {
            each([&](Pair& x, int, int column) {
                const Pair slope = load_weights(slopes + column);
                x = {leaky(x.first, slope.first), leaky(x.second, slope.second)};
            });
        } else {
            // The rare curves go round a loop, so that they take neither code nor registers.
            each([](Pair& x, int row, int column) { shelved(1, row, column) = x; });
            SINCLINE_ROLLED
            for (int i = 0; i < 4 * Tall * Wide; ++i) {
                Pair& pair = shelved(1, 0, i / 2 * tile_size);
                float& x = i % 2 == 0 ? pair.first : pair.second;
                x = shape(x, activation, 0);
            }
            each([](Pair& x, int row, int column) { x = shelved(1, row, column); });
        }
    }
};

/// Plain layers in series. Only what a later chunk will look back at goes to memory. As a call,
/// it has all the registers to itself.
template <int Tall, int Wide>
SINCLINE_WARP_CALL void run_stack(Chunk chunk, const TiledStep* layers) {
    using Values = Panel<Tall, Wide>;
    constexpr int width = Values::width, matrix = width * width;
    float* const state = on_device(chunk.state);
    layers = on_device(layers);
    for (int first = 0; first < chunk.frames; first += Tall * patch_frames) {
        const std::uint32_t position = chunk.position + first;
        Values x{};
        // The sum waits on a shelf, or the registers would spill.
        if (layers->add.channels != 0) x.load(state, layers->add, position);
        x.each([](Pair& pair, int row, int column) { Values::shelved(0, row, column) = pair; });
        x.load(state, layers->in, position);
        float condition[2 * Tall];
        SINCLINE_UNROLL
        for (int row = 0; row < 2 * Tall; ++row)
            condition[row] = state[layers->side.at(position + first_frame() + 8 * row)];

        for (const TiledStep *layer = layers, *end = layers + layers->layers; layer < end;
             ++layer) {
            const Track in = layer->in;
            const int taps = layer->taps, dilation = layer->dilation;
            const float* rows = chunk.network + layer->weights;
            const float* weights = rows + 4 * width;
            // Each tap is fetched while the one before is multiplied.
            Values older;
            older.load(state, in, position - (taps > 1 ? dilation : 0));
            Values z;
            z.each([&](Pair& pair, int row, int column) {
                const Pair bias = load_weights(rows + first_channel() + column);
                const Pair mix = load_weights(rows + first_channel() + width + column);
                pair = {fmaf(mix.first, condition[row], bias.first),
                        fmaf(mix.second, condition[row], bias.second)};
            });
            z.add_product(x, weights);
            SINCLINE_ROLLED
            for (int tap = 1; tap < taps; ++tap) {
                const Values current = older;
                if (tap + 1 < taps) older.load(state, in, position - (tap + 1) * dilation);
                z.add_product(current, weights + tap * matrix);
            }
            z.activate(layer->activation, rows + 2 * width);
            z.each(
                [](Pair& pair, int row, int column) { Values::shelved(0, row, column) += pair; });
            if (layer->out.channels == 0) continue;
            x.add_row(rows + 3 * width);
            x.add_product(z, weights + taps * matrix);
            x.store(state, layer->out, position);
            meet();
        }
        x.each([](Pair& pair, int row, int column) { pair = Values::shelved(0, row, column); });
        x.store(state, layers->sum, position);
    }
}

SINCLINE_WARP_CALL void run_conv(Chunk chunk, const TiledStep* given) {
    using Values = Panel<amp::chunk_frames / patch_frames, 1>;
    const TiledStep step = *on_device(given);
    float* const state = on_device(chunk.state);
    const int wide = amp::tiles_for(step.out.channels);
    const float* bias = chunk.network + step.weights;
    for (int first = 0; first < step.out.channels; first += tile_size) {
        const float* weights = bias + (wide + first) * tile_size;
        Values sum;
        sum.gather(state, step.add, chunk.position, first);
        sum.add_row(bias + first);
        for (int tap = 0; tap <= step.taps; ++tap) {
            const Track from = tap < step.taps ? step.in : step.side;
            const std::uint32_t back = tap < step.taps ? tap * step.dilation : 0;
            for (int channel = 0; channel < from.channels; channel += tile_size) {
                Values values;
                values.gather(state, from, chunk.position - back, channel);
                sum.add_product(values, weights);
                weights += wide * tile_floats;
            }
        }
        const int channel = first + first_channel();
        sum.each([&](Pair& pair, int row, int) {
            float* to = state + (step.out.at(chunk.position + first_frame() + 8 * row) + channel);
            if (channel < step.out.channels) to[0] = pair.first;
            if (channel + 1 < step.out.channels) to[1] = pair.second;
        });
    }
}

SINCLINE_WARP void run_pointwise(const Chunk& chunk, const TiledStep& step) {
    const int channels = step.out.channels;
    for (int index = lane(); index < chunk.frames * channels; index += lanes) {
        const int channel = index % channels;
        const auto at = [&](const Track& track) -> float& {
            return chunk.state[track.at(chunk.position + index / channels) + channel];
        };
        const auto value = [&](const Track& track) { return track.channels != 0 ? at(track) : 0; };
        const float in = value(step.in), side = value(step.side), add = value(step.add);
        if (step.kind == amp::OpKind::activate) {
            const float out = shape(in, step.activation, chunk.network[step.weights + channel]);
            at(step.out) = out;
            if (step.sum.channels != 0) at(step.sum) = out + add;
        } else {
            at(step.out) = fmaf(in, side, step.kind == amp::OpKind::scale ? add : add * (1 - side));
        }
    }
}

SINCLINE_WARP void run_steps(const Chunk& chunk, const amp::TiledHeader& header) {
    const TiledStep* step = header.first_step();
    for (const TiledStep* end = step + header.steps; step < end;) {
        // Each shape fills about the same registers.
        switch (step->layers == 0 ? 0 : amp::tiles_for(step->in.channels)) {
            case 0:
                step->kind == amp::OpKind::conv ? run_conv(chunk, step)
                                                : run_pointwise(chunk, *step);
                break;
            case 1:
                run_stack<4, 1>(chunk, step);
                break;
            case 2:
                run_stack<2, 2>(chunk, step);
                break;
            case 3:
                run_stack<1, 3>(chunk, step);
                break;
            default:
                run_stack<1, amp::widest_stack>(chunk, step);
        }
        step += step->layers == 0 ? 1 : step->layers;
        meet();
    }
}

}  // namespace sincline::detail::cuda::warp
