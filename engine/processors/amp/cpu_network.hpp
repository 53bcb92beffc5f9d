// A program, laid out for the CPU's kernels. It is immutable, and every stream shares it.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <span>
#include <vector>

#include "engine/core/host_memory.hpp"
#include "engine/processors/amp/cpu_kernels.hpp"

namespace sincline::detail::amp {

/// A stream's state is one block of the caller's, best aligned to 64 bytes. It holds no pointers,
/// so it may be copied. Unless the program is recurrent, it is only a cache: reset() and the last
/// Program::receptive_field - 1 frames of input rebuild it, to the bit.
class CpuNetwork {
public:
    /// [control]
    explicit CpuNetwork(const Program& program);

    [[nodiscard]] int inputs() const noexcept { return input_.channels; }
    [[nodiscard]] int outputs() const noexcept { return output_.channels; }
    [[nodiscard]] std::size_t state_bytes() const noexcept { return floats_ * sizeof(float); }

    /// [audio] Writes the state that silence leads to, so that a start makes no thump.
    void reset(void* state) const noexcept;

    /// [audio] Plays one frame of input so many times.
    void settle_on(void* state, std::span<const float> frame, Frames frames) const noexcept;

    /// [audio] The last output of the silence behind reset(), or of settle_on().
    [[nodiscard]] float idle_output(const void* state, int channel) const noexcept {
        return static_cast<const float*>(state)[idle_output_ + channel];
    }

    /// [audio] Whether it is all zeros still, and so must be reset.
    [[nodiscard]] static bool is_blank(const void* state) noexcept {
        return static_cast<const Cursor*>(state)->lap == 0;
    }

    /// Of all in the state that a recurrent program's future depends on.
    [[nodiscard]] std::size_t checkpoint_bytes() const noexcept {
        return state_bytes() - checkpoint_offset();
    }

    /// [audio] resume() needs a state that has been reset().
    void save(const void* state, std::byte* checkpoint) const noexcept;
    void resume(void* state, const std::byte* checkpoint) const noexcept;

    /// [control] The frame that silence leads to in a signal. Empty if that has no history.
    [[nodiscard]] std::vector<float> settled(int signal) const;

    // All [audio]: open a chunk, fill its input, run it, and read its output. How a stream is cut
    // into chunks changes no bit, and nor does running it beside another stream's chunk of the
    // same length.
    [[nodiscard]] Chunk open(void* state, int frames) const noexcept;
    [[nodiscard]] float* input(const Chunk& chunk, int channel) const noexcept {
        return chunk.at(input_) + channel * input_.stride;
    }
    void run(std::span<const Chunk> chunks) const noexcept;
    /// In place of run(). The state stands still.
    void repeat_idle_output(const Chunk& chunk) const noexcept;
    [[nodiscard]] const float* output(const Chunk& chunk, int channel) const noexcept {
        return chunk.at(output_) + channel * output_.stride;
    }

private:
    /// A signal that has history.
    struct Track {
        Place place;
        int capacity;
        int repeated;  // frames before the start of each row
        int signal;
    };

    /// The cells and the idle output come last, and are enough unless a signal has history.
    [[nodiscard]] std::size_t checkpoint_offset() const noexcept {
        return tracks_.empty() ? first_cell_ * sizeof(float) : 0;
    }

    std::vector<Place> lay_out(const Program& program);
    int reserve(int floats);
    void settle(const Program& program);
    void keep_idle_output(const Chunk& chunk) const noexcept;

    std::vector<Step> steps_;
    std::vector<Track> tracks_;
    Place input_, output_;
    int floats_ = 0, first_cell_ = 0, idle_output_ = 0;
    HostMemory weights_, settled_;
};

}  // namespace sincline::detail::amp
