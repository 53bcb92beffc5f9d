// Cuts a live step into calls of the author's function, on plain rows. Every back end shares that,
// and supplies the copies to and from the rings.
#pragma once

#include <sincline/custom.hpp>

#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"

namespace sincline::detail::custom {

/// Frame `range.begin + f` of channel c is `data[c * stride + f]`.
struct PlainRows {
    float* data = nullptr;
    std::ptrdiff_t stride = 0;
    FrameRange range{};
};

/// All [worker], and [audio] on the CPU. Copies may be put off until the next call() or the end of
/// the step, and those between two calls do not depend on each other.
class LiveDevice {
public:
    LiveDevice() = default;
    LiveDevice(const LiveDevice&) = delete;
    LiveDevice& operator=(const LiveDevice&) = delete;
    virtual ~LiveDevice() = default;

    /// Frames before `silence` become zero.
    virtual void read(const Ring& from, Frames silence, const PlainRows& to) noexcept = 0;

    /// Bad samples become zero, as do all if the rows have no data.
    virtual void write(const PlainRows& from, const Ring& to) noexcept = 0;

    /// `count` states of `bytes` each, which lie `from_stride` bytes apart.
    virtual void copy_states(void* to, const void* from, std::ptrdiff_t from_stride,
                             std::ptrdiff_t bytes, int count) noexcept = 0;

    /// False if it gave no output.
    [[nodiscard]] virtual bool call(const CustomSpec& spec, const CustomBlock& block) noexcept = 0;
};

/// Computes io.output_range, from a history that holds all that it needs.
void run_live(const StageIo& io, const StageState& state, LiveDevice& device) noexcept;
void run_live_on_cpu(const StageIo& io, const StageState& state) noexcept;

}  // namespace sincline::detail::custom
