// A warp takes one chunk through the steps of a tiled network.
#pragma once

#include "engine/amp/job.hpp"
#include "engine/amp/tiles.hpp"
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

/// Patches over `Tall` * 16 frames and `Wide` * 8 channels, in registers.
template <int Tall, int Wide>
struct Panel {
    Patch patches[Tall][Wide];

    /// Calls visit(pair, frame, channel) for this lane's pairs.
    template <class Visit>
    SINCLINE_WARP void each(Visit visit) {
        SINCLINE_UNROLL
        for (int row = 0; row < 2 * Tall; ++row) {
            SINCLINE_UNROLL
            for (int tile = 0; tile < Wide; ++tile) {
                visit(patches[row / 2][tile].rows[row % 2], row * 8 + lane() / 4,
                      tile * tile_size + lane() % 4 * 2);
            }
        }
    }

    // These two are for whole signals, which have room for their padding.
    SINCLINE_WARP void load(const float* state, const Track& track, std::uint32_t position) {
        each([&](Pair& pair, int frame, int channel) {
            pair = load_state(state + (track.at(position + frame) + channel));
        });
    }
    SINCLINE_WARP void store(float* state, const Track& track, std::uint32_t position) {
        each([&](Pair& pair, int frame, int channel) {
            *reinterpret_cast<Pair*>(state + (track.at(position + frame) + channel)) = pair;
        });
    }

    /// Of any slice, from channel `first` on.
    SINCLINE_WARP void gather(const float* state, const Track& track, std::uint32_t position,
                              int first) {
        each([&](Pair& pair, int frame, int channel) {
            const float* from = state + (track.at(position + frame) + first + channel);
            const int left = track.channels - first - channel;
            pair = {left > 0 ? from[0] : 0, left > 1 ? from[1] : 0};
        });
    }

    SINCLINE_WARP void add_row(const float* row) {
        each([&](Pair& pair, int, int channel) {
            const Pair bias = load_weights(row + channel);
            pair = {pair.first + bias.first, pair.second + bias.second};
        });
    }

    SINCLINE_WARP void add_product(const Panel& in, const float* matrix) {
        SINCLINE_UNROLL
        for (int tile = 0; tile < Wide * Wide; ++tile) {
            const Pair weights = load_weights(matrix + (tile * tile_floats + 2 * lane()));
            SINCLINE_UNROLL
            for (int m = 0; m < Tall; ++m)
                multiply_add(patches[m][tile % Wide], in.patches[m][tile / Wide], weights);
        }
    }
};

template <int Tall, int Wide>
SINCLINE_WARP void activate(Panel<Tall, Wide>& values, const amp::Activation& activation,
                            const float* slopes) {
    const auto apply = [&](auto curve) {
        values.each([&](Pair& pair, int, int channel) {
            const Pair slope = load_weights(slopes + channel);
            pair = {curve(pair.first, slope.first), curve(pair.second, slope.second)};
        });
    };
    if (activation.curve == amp::Curve::tanh) {
        apply([](float x, float) { return exact_tanh(x); });
    } else if (activation.curve == amp::Curve::leaky) {
        apply([](float x, float slope) { return leaky(x, slope); });
    } else {
        apply([&](float x, float slope) { return shape(x, activation, slope); });
    }
}

/// Plain layers in series. Only what a later chunk will look back at goes to memory.
template <int Tall, int Wide>
SINCLINE_WARP void run_stack(const Chunk& chunk, const TiledStep* layers) {
    using Values = Panel<Tall, Wide>;
    constexpr int width = Wide * tile_size, matrix = width * width;
    float* const state = chunk.state;
    for (int first = 0; first < chunk.frames; first += Tall * patch_frames) {
        const std::uint32_t position = chunk.position + first;
        Values x, sum{};
        x.load(state, layers->in, position);
        if (layers->add.channels != 0) sum.load(state, layers->add, position);
        float condition[2 * Tall];
        SINCLINE_UNROLL
        for (int row = 0; row < 2 * Tall; ++row)
            condition[row] = state[layers->side.at(position + row * 8 + lane() / 4)];

        for (const TiledStep *layer = layers, *end = layers + layers->layers; layer < end;
             ++layer) {
            const Track in = layer->in;
            const int taps = layer->taps, dilation = layer->dilation;
            const float* rows = chunk.network + layer->weights;
            const float* weights = rows + 4 * width;
            // Each tap is fetched while the one before is multiplied.
            Values older = x;
            if (taps > 1) older.load(state, in, position - dilation);
#ifndef NO_PREFETCH
            if (const TiledStep* next = layer + 1; next < end) {
                for (int tap = 1; tap < next->taps; ++tap) {
                    const int back = tap * next->dilation - lane() * Tall / 2;
                    if (back > 0) prefetch(state + next->in.at(position - back));
                }
            }
#endif
            Values z;
            int row = 0;
            z.each([&](Pair& pair, int, int channel) {
                const Pair bias = load_weights(rows + channel);
                const Pair mix = load_weights(rows + width + channel);
                const float heard = condition[row++ / Wide];
                pair = {fmaf(mix.first, heard, bias.first), fmaf(mix.second, heard, bias.second)};
            });
            Values tap = x;
            for (int next = 2; next <= taps + 1; ++next, weights += matrix) {
                const Values current = tap;
                tap = older;
                if (next < taps) older.load(state, in, position - next * dilation);
                z.add_product(current, weights);
            }
            activate(z, layer->activation, rows + 2 * width);
            row = 0;
            sum.each([&](Pair& pair, int, int) {
                const Pair& a = z.patches[row / Wide / 2][row % Wide].rows[row / Wide % 2];
                pair = {pair.first + a.first, pair.second + a.second};
                ++row;
            });
            if (layer->out.channels == 0) continue;
            x.add_row(rows + 3 * width);
            x.add_product(z, weights);
            x.store(state, layer->out, position);
            meet();
        }
        sum.store(state, layers->sum, position);
    }
}

SINCLINE_WARP void run_conv(const Chunk& chunk, const TiledStep& step) {
    using Values = Panel<amp::chunk_frames / patch_frames, 1>;
    const Track in = step.in, side = step.side, out = step.out;
    const int wide = amp::tiles_for(out.channels);
    const float* bias = chunk.network + step.weights;
    for (int first = 0; first < out.channels; first += tile_size) {
        const float* weights = bias + (wide + first) * tile_size;
        Values sum;
        sum.gather(chunk.state, step.add, chunk.position, first);
        sum.add_row(bias + first);
        for (int tap = 0; tap <= step.taps; ++tap) {
            const Track from = tap < step.taps ? in : side;
            const std::uint32_t position = chunk.position - tap % step.taps * step.dilation;
            for (int channel = 0; channel < from.channels; channel += tile_size) {
                Values values;
                values.gather(chunk.state, from, position, channel);
                sum.add_product(values, weights);
                weights += wide * tile_floats;
            }
        }
        sum.each([&](Pair& pair, int frame, int channel) {
            float* to = chunk.state + (out.at(chunk.position + frame) + first + channel);
            if (first + channel < out.channels) to[0] = pair.first;
            if (first + channel + 1 < out.channels) to[1] = pair.second;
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

#ifndef TALL2
#define TALL2 2
#endif

SINCLINE_WARP void run_steps(const Chunk& chunk, const amp::TiledHeader& header) {
    const TiledStep* step = header.first_step();
    for (const TiledStep* end = step + header.steps; step < end;) {
        // Each shape fills about the same registers.
        switch (step->layers == 0 ? 0 : amp::tiles_for(step->in.channels)) {
            case 0:
                step->kind == amp::OpKind::conv ? run_conv(chunk, *step)
                                                : run_pointwise(chunk, *step);
                break;
            case 1:
                run_stack<4, 1>(chunk, step);
                break;
            case 2:
                run_stack<TALL2, 2>(chunk, step);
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
