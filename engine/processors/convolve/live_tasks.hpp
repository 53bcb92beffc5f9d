// The four things that a back end does for a live convolver. Plain data.
//
// The first `unit` taps are summed directly. The rest lie in levels of ever larger partitions, each
// an overlap-save filter on blocks of its size.
//
// A spectrum is the transform of z[n] = (x[n] + i x[n + size]) w^n, where w = exp(i pi / (2 size)).
// That turns 2 * size real samples into `size` bins that are all alike, with no real ones at the
// ends and no pass to untangle them. Products of these wrap round with a change of sign, which
// overlap-save throws away like any other wrap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/ring.hpp"
#include "engine/core/samples.hpp"

namespace sincline::detail::live {

inline constexpr int unit = 64;
inline constexpr int largest_partition = 8192;
inline constexpr int most_levels = 8;

/// Spectra are stored in pieces of this many bins: their real parts, then their imaginary ones.
inline constexpr int piece_bins = 32;
inline constexpr int piece_floats = 2 * piece_bins;

/// One partition of one path, or in the head, all of a path's direct taps.
struct Term {
    std::uint32_t input = 0;
    std::uint32_t age = 0;    ///< In blocks. In the head, the number of taps.
    std::uint32_t index = 0;  ///< Which weights.
};

struct Weights {
    /// A level's are [piece][index][piece_floats]. The head's are [index][unit].
    const float* values = nullptr;
    const Term* terms = nullptr;
    const std::uint32_t* rows = nullptr;  ///< Output o sums terms rows[o] up to rows[o + 1].
    std::uint32_t indices = 0;
};

/// The spectra of a level's latest blocks of input.
struct Spectra {
    float* values = nullptr;
    std::uint32_t inputs = 0;
    std::uint32_t slots = 0;

    [[nodiscard]] constexpr float* at(std::uint32_t piece, std::uint32_t input,
                                      std::uint32_t slot) const noexcept {
        return values + ((std::size_t{piece} * inputs + input) * slots + slot) * piece_floats;
    }
};

/// A stage's input. What lies before `silence` counts as zero, whatever the ring holds.
struct Input {
    Ring ring;
    Frames silence = 0;
};

/// Transforms blocks of input, each with the block before it.
struct Forward {
    Input input;
    Spectra spectra;
    const float* twist = nullptr;  ///< The cosines of w^n, then the sines.
    Frames first_block = 0;
    std::uint32_t first_slot = 0;
    std::uint32_t blocks = 1;
    std::uint32_t size = 0;
    std::uint32_t first_input = 0, inputs = 0;

    [[nodiscard]] constexpr std::uint32_t items() const noexcept { return blocks * inputs; }
};

/// Item i is piece i / outputs of output i % outputs, so that neighbours share their input.
struct Multiply {
    Weights weights;
    Spectra spectra;
    float* sums = nullptr;  ///< [output][2][size]
    std::uint32_t newest_slot = 0;
    std::uint32_t ages = 0;  ///< Older blocks were silent, and have no spectra.
    std::uint32_t size = 0;
    std::uint32_t outputs = 0;
    std::uint32_t first_item = 0, count = 0;

    [[nodiscard]] constexpr std::uint32_t items() const noexcept { return count; }
    [[nodiscard]] constexpr std::uint32_t slot(std::uint32_t age) const noexcept {
        return newest_slot >= age ? newest_slot - age : newest_slot + spectra.slots - age;
    }
};

/// Turns sums back into a block of each output.
struct Inverse {
    const float* sums = nullptr;
    float* results = nullptr;  ///< Of output 0. Each output's lie 2 * size further on.
    const float* twist = nullptr;
    std::uint32_t size = 0;
    std::uint32_t first_output = 0, outputs = 0;

    [[nodiscard]] constexpr std::uint32_t items() const noexcept { return outputs; }
};

/// What one response adds to a run of output.
struct ActiveResponse {
    Weights head;
    const float* results[most_levels] = {};  ///< Of output 0, at the run's first frame, or null.
    std::uint16_t strides[most_levels] = {};
};

/// Writes a run of output that lies within one unit.
struct Output {
    Input input;
    Ring ring;
    Frames position = 0;  ///< In `ring`.
    Frames newest = 0;    ///< The input that the first frame's first tap meets.
    std::uint32_t frames = 0;
    std::uint32_t response_count = 1;
    ActiveResponse responses[2];
    float fade = 0, fade_frames = 1;  ///< How far into the fade from one response to the other.

    [[nodiscard]] constexpr std::uint32_t items() const noexcept { return ring.channels; }

    /// A ring may hold only finite samples, and huge input can overflow a transform.
    constexpr void store(std::uint32_t output, std::uint32_t frame, float first,
                         float second) const noexcept {
        const float at = fade + static_cast<float>(frame);
        const float t = at < 0 ? 0 : at > fade_frames ? 1 : at / fade_frames;
        const float gain = smoothstep(t);
        float value = response_count == 1 ? first : first * (1 - gain) + second * gain;
        value = sanitized(value);
        const std::uint32_t slot = ring.slot(position + frame);
        if (ring.type == SampleType::float32) {
            ring.channel<float>(static_cast<int>(output))[slot] = value;
        } else {
            ring.channel<double>(static_cast<int>(output))[slot] = value;
        }
    }
};

/// Within one round, a task needs only tasks of an earlier kind that were added before it.
class Tasks {
public:
    Tasks() = default;
    Tasks(const Tasks&) = delete;
    Tasks& operator=(const Tasks&) = delete;
    virtual ~Tasks() = default;

    virtual void add(const Forward& task) = 0;
    virtual void add(const Multiply& task) = 0;
    virtual void add(const Inverse& task) = 0;
    virtual void add(const Output& task) = 0;
};

}  // namespace sincline::detail::live
