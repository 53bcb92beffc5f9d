// An amp model, lowered onto five operations. It is plain data, and all that a back end sees.
#pragma once

#include <cstdint>
#include <vector>

namespace sincline::detail::amp {

/// A stream of frames. One operation writes it, before any other reads it.
struct Signal {
    int channels = 0;
    int history = 0;  ///< The most frames that a reader looks back.
};

/// Some of a signal's channels.
struct Slice {
    int signal = -1;
    int first = 0;
    int channels = 0;

    explicit constexpr operator bool() const noexcept { return signal >= 0; }
    [[nodiscard]] constexpr Slice part(int from, int count) const noexcept {
        return {signal, first + from, count};
    }
};

enum class Curve : std::uint8_t {
    identity,
    tanh,
    leaky,        ///< Below zero, the slope is the operation's weight for that channel.
    leaky_clamp,  ///< See Activation.
    sigmoid,
    silu,
    hardswish,
    softsign,
    rough_tanh,  ///< The format's Fasttanh, for models that ask for it.
};

struct Activation {
    Curve curve = Curve::identity;
    /// For leaky_clamp: the identity from `low` to `high`, and these slopes outside.
    float low = -1, high = 1, low_slope = 0, high_slope = 0;
};

/// Weights are dense rows, with a number for each channel of `out`. An absent slice counts as 0.
enum class OpKind : std::uint8_t {
    /// out = bias + conv(in) + mix(side) + add. The rows are the bias, one for each channel of
    /// each tap, oldest tap first, and one for each channel of `side`.
    conv,
    /// out = activation(in), and if there is a `sum`, sum = out + add.
    activate,
    /// out = in * side + add
    scale,
    /// out = in * side + add * (1 - side)
    blend,
    /// out = h. Each row is four: the gates i, f, g and o. The rows are the bias, and one for each
    /// channel of `in` and then of h. The first h and the first c follow.
    lstm,
};

struct Op {
    OpKind kind = OpKind::conv;
    Slice in{}, side{}, add{};
    Slice out{}, sum{};  ///< Whole signals.
    int taps = 1;
    int dilation = 1;
    Activation activation{};
    int weights = 0;  ///< Where its own begin in Program::weights.
};

/// The operations of one WaveNet layer, for kernels that fuse them.
struct Layer {
    int first_op = 0;
    int ops = 0;
    /// They are a conv with the condition as its side, an activate with a sum, and, unless nothing
    /// would read it, a conv of one tap that adds the layer's input. Only the sum and that last
    /// result are read outside the layer.
    bool plain = false;
};

struct Program {
    std::vector<Signal> signals;
    std::vector<Op> ops;  ///< In the order in which they run.
    std::vector<Layer> layers;
    std::vector<float> weights;
    Slice input, output;
    /// The input frames that an output depends on, unless the program is recurrent.
    int receptive_field = 1;
    /// Not 0 if it is recurrent: the frames of silence that settle it.
    int warm_up_frames = 0;

    /// The work in a frame, counting the zeros that fill out grouped convolutions.
    [[nodiscard]] std::int64_t multiply_adds() const noexcept {
        std::int64_t count = 0;
        for (const Op& op : ops) {
            const std::int64_t outputs = op.out.channels;
            if (op.kind == OpKind::conv) {
                count += outputs * (op.taps * op.in.channels + op.side.channels);
            } else if (op.kind == OpKind::lstm) {
                count += 4 * outputs * (op.in.channels + outputs);
            }
        }
        return count;
    }
};

}  // namespace sincline::detail::amp
