// A program as a GPU reads it: one block of plain data, with weights in tiles of 8 by 8.
//
//     TiledHeader | TiledStep... | History... | weights
#pragma once

#include <cstdint>

#include "engine/processors/amp/program.hpp"

namespace sincline::detail::amp {

/// Weight (input i, output o) of a tile is at o * tile_size + i. Tiles are filled out with zeros.
inline constexpr int tile_size = 8;
inline constexpr int tile_floats = tile_size * tile_size;

/// The widest layer that is fused, in tiles.
inline constexpr int widest_stack = 4;

[[nodiscard]] constexpr int tiles_for(int channels) noexcept {
    return (channels + tile_size - 1) / tile_size;
}

/// Where a slice lies in an instance's state: a ring of frames, each with all its channels. It has
/// room for a whole chunk beyond the history, so a kernel may compute past a short chunk's end.
struct alignas(16) Track {
    std::uint32_t offset = 0;  ///< In floats, as is the stride.
    std::uint32_t stride = 0;
    std::uint32_t mask = 0;
    std::int32_t channels = 0;  ///< 0 if it is absent.

    [[nodiscard]] constexpr std::uint32_t at(std::uint32_t position) const noexcept {
        return offset + (position & mask) * stride;
    }
};

/// An Op, or a whole layer in a stack of plain ones, which keeps its values in registers.
///
/// Weights are rows of whole tiles' width, and then matrices, each by input and then output tile.
///   conv:      the bias; a matrix for each tap, newest first; and one for `side`.
///   activate:  the slopes.
///   layer:     the bias, the condition's weights, the slopes and the last conv's bias; a matrix
///              for each tap; and one for the last conv.
struct TiledStep {
    /// For a layer, `in` and `out` are the residual path. The first of a stack has `side`, `add`
    /// and `sum` for all.
    Track in{}, side{}, add{}, out{}, sum{};
    OpKind kind = OpKind::conv;
    std::int32_t layers = 0;  ///< In the stack that begins here.
    std::int32_t taps = 1, dilation = 1;
    std::uint32_t weights = 0;  ///< In floats from the header.
    Activation activation{};
};

/// A whole signal, and the frame that silence leads to in it.
struct History {
    Track track;
    std::uint32_t settled = 0;  ///< In floats from the header.
};

struct TiledHeader {
    Track input, output;
    std::int32_t steps = 0;
    std::int32_t histories = 0;

    [[nodiscard]] constexpr const TiledStep* first_step() const noexcept {
        return static_cast<const TiledStep*>(after(this + 1));
    }
    [[nodiscard]] constexpr const History* first_history() const noexcept {
        return static_cast<const History*>(after(first_step() + steps));
    }

private:
    /// A kernel can call only constexpr functions here, and those cannot reinterpret a pointer.
    [[nodiscard]] static constexpr const void* after(const void* end) noexcept { return end; }
};

}  // namespace sincline::detail::amp
