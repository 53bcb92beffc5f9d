// A WaveNet's weights, checked and finite, as plain floats that any back end can lay out anew.
#pragma once

#include <sincline/generator_model.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace sincline::detail::generate {

/// What a file may ask for.
namespace limits {
inline constexpr int file_bytes = 1 << 30;
inline constexpr int header_bytes = 1 << 20;
inline constexpr int layers = 1024;
inline constexpr int channels = 4096;  // R, S, and the width of a frame
inline constexpr int classes = 1 << 14;
inline constexpr int dilation = 1 << 16;
inline constexpr int history_values = 1 << 26;  // R times the sum of the dilations
inline constexpr int frame_layers = 8;
inline constexpr int upsampler_frames = 16;  // that a window spans
inline constexpr int sample_rate = 768'000;
}  // namespace limits

/// weight * input + bias.
struct Dense {
    int outputs = 0;
    int inputs = 0;
    std::vector<float> weight{};  ///< [outputs][inputs]
    std::vector<float> bias{};    ///< [outputs]; zeros where the network has none.
};

///     a = prev(x[t - dilation]) + cur(x[t]) + conditioning
///     h = tanh(a[0, R)) * sigmoid(a[R, 2R))
/// The next layer's x is x + res(h), and skip(h) is summed over the layers.
struct Layer {
    int dilation = 1;
    Dense prev{};  ///< Its bias is zero.
    Dense cur{};
    Dense res{};
    Dense skip{};
};

/// From mel frames to conditioning, in two stages.
///
/// A *row* is a frame after `frame_layers`, each with a ReLU. With no `phases`, it is then also
/// multiplied by `projection.weight`. Rows before the first are zero.
///
/// At step `f * hop + p`, with no `phases`, the conditioning is
///     row[f - 1] + (row[f] - row[f - 1]) * p / hop + projection.bias,
/// and with them, which is a transposed convolution,
///     projection(phases[p](row[f], row[f - 1], ... row[f - span + 1])).
struct Upsampler {
    std::vector<Dense> frame_layers{};
    std::vector<Dense> phases{};
    Dense projection{};  ///< It has L * 2R outputs.
    int span = 2;        ///< The rows that a step reads.

    [[nodiscard]] int row_width() const noexcept {
        return phases.empty() ? projection.outputs : projection.inputs;
    }
};

///     x[t]   = embed_prev[y[t - 2]] + embed_cur[y[t - 1]], or its tanh
///     logits = out(relu(hidden(relu(the sum of the skips))))
/// Before the start, codes are `first_code` and every layer's x is zero.
struct Model {
    GeneratorInfo info{};
    bool embed_tanh = false;
    int first_code = 128;
    std::vector<float> embed_prev{}, embed_cur{};  ///< [A][R]
    std::vector<Layer> layers{};
    Dense hidden{}, out{};
    std::vector<float> levels{};  ///< The sample that each code stands for.
    Upsampler upsampler{};        ///< Only if info.mel is set.
    float largest_weight = 0;

    [[nodiscard]] int conditioning_width() const noexcept {
        return info.layers * 2 * info.residual_channels;
    }
};

/// [control] Throws a FormatError that names the tensor or the setting at fault.
[[nodiscard]] Model parse_model(std::span<const std::byte> file);

}  // namespace sincline::detail::generate
