// A program, laid out for the CPU's kernels. It is immutable, and every stream shares it.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <vector>

#include "engine/amp/cpu_kernels.hpp"
#include "engine/core/host_memory.hpp"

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

    /// [audio] Takes a pointer for each channel. `out` may be `in`. How the input is cut changes
    /// no bit. A sample that is not finite, going in or coming out, becomes 0.
    void process(void* state, const float* const* in, float* const* out,
                 Frames frames) const noexcept;

private:
    /// A signal that has history.
    struct Track {
        Place place;
        int capacity;
        int repeated;  // frames before the start of each row
    };

    std::vector<Place> lay_out(const Program& program);
    int reserve(int floats);
    void settle(const Program& program);
    void make_room(float* state, Cursor* cursors, int frames) const noexcept;

    std::vector<Step> steps_;
    std::vector<Track> tracks_;
    Place input_, output_;
    int floats_ = 0;
    HostMemory weights_, settled_;
};

}  // namespace sincline::detail::amp
