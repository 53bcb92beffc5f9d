// Where the generator's kernel finds everything. Plain data.
//
// The layers are cut into *segments*, and the output layers and sampling are the *head*. A few
// voices get a cluster, in which each of those has a thread block that keeps its weights in shared
// memory. A block is idle while the step is elsewhere, so several packs of voices can take *turns*
// in one cluster. Among still more voices, one block does it all, and streams the weights from the
// cache. Both do the same arithmetic, so a voice's bits do not depend on its company.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "engine/generate/jobs.hpp"

namespace sincline::detail::cuda::wavenet {

inline constexpr int warps = 16, threads = 32 * warps;

/// Products go in tiles of 16 outputs by 64 inputs, for a pack of 8 voices.
inline constexpr int tile_outputs = 16, tile_inputs = 64, pack_voices = 8;

inline constexpr int most_turns = 8;

/// A voice's state is its two latest codes, and from here each layer's ring of inputs.
inline constexpr int rings_offset = 64;

/// Matrices are rows of tiles. A tile is fragments of 16 bytes for each lane, in the order in which
/// they are multiplied. A gate's tile has the tanh of 8 channels and then their sigmoid.
struct Layout {
    int layers = 0, residual = 0, classes = 0;
    int wide_residual = 0, wide_skip = 0, wide_classes = 0;  ///< Filled out to whole tiles.
    int value_bytes = 0;  ///< Of a weight, and of what it multiplies.
    int dilations = 0;    ///< Before they begin again.
    int segment_layers = 0;
    bool teams = false;  ///< In a cluster, the layers wait with their cur in registers.
    int first_code = 0;
    bool embed_tanh = false;

    /// Each segment has, most urgent first: res for each layer; cur for each, and one skip for all,
    /// which with `teams` change places; and prev for each. The head's out and hidden follow, in
    /// that order because hidden can load while the head waits.
    const std::byte* weights = nullptr;
    const float* gate_bias = nullptr;    ///< [layer][2][wide_residual]
    const float* res_bias = nullptr;     ///< [layer][wide_residual]
    const float* skip_bias = nullptr;    ///< [segment][wide_skip]
    const float* hidden_bias = nullptr;  ///< [wide_classes], as is the next
    const float* out_bias = nullptr;
    const float* embed_prev = nullptr;  ///< [classes][residual], as is the next
    const float* embed_cur = nullptr;
    const float* levels = nullptr;

    [[nodiscard]] constexpr int segments() const { return (layers - 1) / segment_layers + 1; }

    [[nodiscard]] constexpr std::size_t bytes(int outputs, int inputs) const {
        return std::size_t{1} * outputs * inputs * value_bytes;
    }
    [[nodiscard]] constexpr std::size_t square_bytes() const {
        return bytes(wide_residual, wide_residual);
    }
    [[nodiscard]] constexpr std::size_t layer_bytes() const {
        return 5 * square_bytes() + bytes(wide_skip, wide_residual);
    }
    [[nodiscard]] constexpr std::size_t weight_bytes() const {
        return layers * layer_bytes() + bytes(wide_classes, wide_skip + wide_classes);
    }

    [[nodiscard]] constexpr int dilation(int layer) const { return 1 << layer % dilations; }
    [[nodiscard]] constexpr int ring_row_bytes() const {
        return (residual * value_bytes + 15) / 16 * 16;
    }
    /// Where a layer's ring begins in a voice's state.
    [[nodiscard]] constexpr std::size_t ring(int layer) const {
        const int rows = layer / dilations * ((1 << dilations) - 1) + dilation(layer) - 1;
        return rings_offset + std::size_t{1} * rows * ring_row_bytes();
    }
};

/// A block's working memory, as offsets in bytes. Unless it says otherwise, each part has a row for
/// each voice, and the rows are padded so that a warp meets each bank once.
struct Workspace {
    constexpr Workspace(const Layout& net, int voices, int turns = 1)
        : x_floats{net.wide_residual + 4},
          sum_floats{net.wide_skip + 4},
          logit_floats{net.wide_classes + net.wide_classes / 32 + 2},
          input_row{net.wide_residual * net.value_bytes + 64},
          gated_row{net.segment_layers * net.wide_residual * net.value_bytes + 64},
          skip_row{net.wide_skip * net.value_bytes + 64},
          hidden_row{net.wide_classes * net.value_bytes + 64},
          sums{voices * x_floats * 4},
          own{sums + voices * sum_floats * 4},
          seat_bytes{own + voices * static_cast<int>(sizeof(generate::Voice))},
          early{turns * seat_bytes},
          inputs{early + net.segment_layers * voices * 2 * net.wide_residual * 4},
          gated{inputs + net.segment_layers * voices * input_row},
          hidden{early + voices * skip_row},
          logits{hidden + voices * hidden_row},
          segment_end{gated + voices * gated_row},
          head_end{logits + voices * logit_floats * 4} {}

    int x_floats, sum_floats, logit_floats;
    int input_row, gated_row, skip_row, hidden_row;

    // Each turn has memory of its own: the residual path and the sums of skips, which are what one
    // block sends another, and then the voices. The turns share the rest.
    int sums, own, seat_bytes;
    int early;   ///< For each layer, all of the gates' input but cur, as the lanes hold it.
    int inputs;  ///< For each layer, x[t - dilation] and then x[t].
    int gated;   ///< h of each layer.
    // The head shares the memory from `early` on, which is where it puts the skips.
    int hidden, logits;
    int segment_end, head_end;

    [[nodiscard]] constexpr int end() const { return std::max(segment_end, head_end); }
};

}  // namespace sincline::detail::cuda::wavenet
