#include "engine/run/bridge/fifo.hpp"

#include <algorithm>

namespace sincline::detail {

Fifo::Fifo(int channels, Frames frames, SampleType type)
    : ring_{ring_shape(channels, frames, type)}, memory_{ring_.bytes()} {
    ring_ = ring_.at(memory_.data());
}

std::int64_t Fifo::append(ConstAudioView in) noexcept {
    const Frames begin = end_.load(std::memory_order_relaxed), end = begin + in.frames();
    std::int64_t bad = 0;
    if (end - taken_.load(std::memory_order_acquire) <= ring_.capacity()) {
        bad = write(ring_, begin, in);
    } else {
        dropped_.store(end, std::memory_order_relaxed);
    }
    end_.store(end, std::memory_order_release);
    return bad;
}

FrameRange Fifo::take(Frames position, AudioView to) noexcept {
    // In this order, so that no drop before `last` can be missed.
    const Frames last = end();
    const Frames first =
        std::max(dropped_.load(std::memory_order_relaxed), taken_.load(std::memory_order_relaxed));
    const Frames begin = std::clamp<Frames>(first - position, 0, to.frames());
    const FrameRange held{begin, std::clamp<Frames>(last - position, begin, to.frames())};
    read(ring_, position + begin, to.slice(begin, held.size()));
    taken_.store(std::max(first, std::min(last, position + to.frames())),
                 std::memory_order_release);
    return held;
}

}  // namespace sincline::detail
