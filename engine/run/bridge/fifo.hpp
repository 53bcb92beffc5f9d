// A ring between one writer and one reader, where audio keeps its place in time.
//
// The writer never waits. Without room it drops the audio but counts it, and the reader then finds
// that those positions are not held.
#pragma once

#include <atomic>

#include "engine/core/host_memory.hpp"
#include "engine/core/ring.hpp"

namespace sincline::detail {

class Fifo {
public:
    /// [control]
    Fifo(int channels, Frames frames, SampleType type);

    /// [audio] The writer's. Returns how many bad samples it replaced with zero.
    std::int64_t append(ConstAudioView in) noexcept;

    /// [any] The position after all that has been appended.
    [[nodiscard]] Frames end() const noexcept { return end_.load(std::memory_order_acquire); }

    /// [audio] The reader's. Copies what is held of the frames from `position` to their places in
    /// `to`, and returns those places. All before their end is then gone.
    FrameRange take(Frames position, AudioView to) noexcept;

private:
    Ring ring_;
    HostMemory memory_;
    alignas(64) std::atomic<Frames> end_{0};
    std::atomic<Frames> dropped_{0};  // the end of the last audio that found no room
    alignas(64) std::atomic<Frames> taken_{0};
};

}  // namespace sincline::detail
