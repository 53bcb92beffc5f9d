// Saved copies of a state that never ends, from which a rescue or a restart goes on exactly.
// Each pipeline has its own, in host memory that its device can reach, and the audio thread copies
// them between pipelines along with the audio.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/chain/plan.hpp"
#include "engine/device/checkpoint_ring.hpp"

namespace sincline::detail {

/// All [audio] or [worker], but for its making. Who may touch which positions is agreed outside it.
class Checkpoints {
public:
    /// [control] It keeps those that any `frames` consecutive outputs need.
    Checkpoints(CheckpointShape shape, Frames frames, Device& device);

    [[nodiscard]] static std::size_t bytes_for(CheckpointShape shape, Frames frames) noexcept;

    /// The multiple of the interval at or before a frame.
    [[nodiscard]] Frames floor(Frames frame) const noexcept { return frame & -interval_; }
    [[nodiscard]] Frames interval() const noexcept { return interval_; }
    [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

    struct Start {
        Frames frame = 0;
        /// As it was before that frame, on the device. If it is null, the plan must settle a fresh
        /// state on the input before that frame.
        const std::byte* state = nullptr;
    };

    /// Where a cold step takes up its state. Only after lost output is that not exact.
    [[nodiscard]] Start start_for(Frames output, Frames first_of_stream) const noexcept;

    /// Where on the device a step is to save the state that it has before frame `end`. Null unless
    /// that is a multiple of the interval, and lies after the start of the step's output.
    [[nodiscard]] std::byte* save_at(Frames end, FrameRange output) noexcept;

    /// For a kernel that saves them itself: all that save_at() would give over this output.
    [[nodiscard]] CheckpointRing save_all(FrameRange output) noexcept;

    /// Takes what it lacks, and `from`, of the same plan, has for a start at any frame of the
    /// range, its end included.
    void copy_from(const Checkpoints& from, FrameRange range) noexcept;

    void clear() noexcept;

private:
    [[nodiscard]] std::size_t slot(Frames frame) const noexcept {
        return static_cast<std::size_t>(frame >> shift_) & (frames_.size() - 1);
    }
    [[nodiscard]] std::byte* on_device(Frames frame) const noexcept {
        return static_cast<std::byte*>(mapping_.get()) + slot(frame) * bytes_;
    }

    Frames interval_;
    int shift_;
    std::size_t bytes_;
    std::vector<Frames> frames_;  // what each slot holds
    HostMemory memory_;
    DeviceMemory mapping_;
};

}  // namespace sincline::detail
