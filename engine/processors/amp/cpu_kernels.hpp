// A program's operations on the CPU. A vector holds successive frames of one channel, so any width
// is as efficient as any other, and a frame's bits do not depend on where in a block it falls.
#pragma once

#include <span>

#include "engine/processors/amp/job.hpp"
#include "engine/processors/amp/program.hpp"

namespace sincline::detail::amp {

/// The lanes of the widest vector. Kernels read and write whole vectors, past a chunk's end.
inline constexpr int widest = 16;
/// A conv's weights lie in strips of this many outputs, each with all its rows.
inline constexpr int strip_outputs = 4;

[[nodiscard]] constexpr int round_up(int value, int unit) noexcept {
    return (value + unit - 1) / unit * unit;
}

/// Where a signal is being written in its rows. When a chunk will not fit, they begin again, and
/// up to a chunk of their last frames is repeated before the start, so that no read is ever split.
struct Cursor {
    int frame = 0;
    int lap = 0;  ///< Where the last lap ended.
};

/// Where a slice lies in the state, counted in floats.
struct Place {
    int offset = 0;
    int stride = 0;
    int channels = 0;  ///< 0 if it is absent.
    int cursor = 0;    ///< Signals with no history share the first, which never moves.
};

struct LstmKernel;

/// An Op, with its memory settled.
struct Step {
    OpKind kind = OpKind::conv;
    Place in, side, add, out, sum;
    int taps = 1, dilation = 1;
    Activation activation;
    int weights = 0;
    /// An LSTM's h, c and a second place for h. Each fills whole widest vectors.
    int cells = 0;
    const LstmKernel* lstm = nullptr;
};

struct Chunk {
    const float* weights;
    float* state;
    Cursor* cursors;
    int frames;

    [[nodiscard]] float* at(const Place& place) const noexcept {
        return state + place.offset + cursors[place.cursor].frame;
    }
};

/// An LSTM mostly waits for its own last frame, and a second instance can fill that time.
inline constexpr int most_together = 2;

/// [audio] The chunks are of up to most_together instances, and are equally long.
void run_steps(std::span<const Step> steps, std::span<const Chunk> chunks) noexcept;

}  // namespace sincline::detail::amp
