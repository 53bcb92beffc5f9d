// How a live convolver cuts its responses into levels, and where a stream's state lies.
#pragma once

#include <sincline/response.hpp>

#include <optional>
#include <vector>

#include "engine/fft/fft.hpp"
#include "engine/processors/convolve/live_tasks.hpp"

namespace sincline::detail::live {

/// A tick comes with each unit of input. A block's work is spread over the ticks of the next block,
/// and the last of those is when its result is first needed. That sets where a level's taps begin.
struct Level {
    explicit Level(int block_size) : size{block_size}, fft{block_size} {}

    [[nodiscard]] static constexpr Frames first_tap_of(int size) noexcept {
        return 2 * size - unit;
    }
    [[nodiscard]] Frames first_tap() const noexcept { return first_tap_of(size); }
    [[nodiscard]] int ticks() const noexcept { return size / unit; }
    [[nodiscard]] int pieces() const noexcept { return size / piece_bins; }

    /// How much of a block's work is done before a tick.
    struct Done {
        std::uint32_t inputs = 0, items = 0, outputs = 0;
    };

    int size;
    int partitions = 0;
    Fft<float> fft;
    std::vector<Done> done;  ///< One more than there are ticks.
    // In floats, from the start of the state.
    std::size_t spectra = 0, sums[2] = {}, results[2] = {};
};

/// Shared by every response that is swapped into one convolver.
struct Layout {
    /// [control] With room for `room_frames` taps, and quickest for paths like those of `response`.
    /// With `usual_frames`, the rest of the room is taken to be seldom used.
    Layout(const Response& response, Frames room_frames, std::optional<Frames> usual_frames = {});

    int inputs, outputs;
    Frames frames;
    Frames window = unit;  ///< The input that a cold start reads.
    std::vector<Level> levels;
    std::size_t state_floats = 0;  ///< It begins with scratch memory for the CPU.
};

}  // namespace sincline::detail::live
