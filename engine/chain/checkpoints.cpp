#include "engine/chain/checkpoints.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace sincline::detail {
namespace {

constexpr Frames none = std::numeric_limits<Frames>::min();

std::size_t slots_for(CheckpointShape shape, Frames frames) noexcept {
    return std::bit_ceil(static_cast<std::size_t>(frames / shape.interval + 3));
}

}  // namespace

Checkpoints::Checkpoints(CheckpointShape shape, Frames frames, Device& device)
    : interval_{shape.interval},
      shift_{std::countr_zero(static_cast<std::uint64_t>(shape.interval))},
      bytes_{shape.bytes},
      frames_(slots_for(shape, frames), none),
      memory_{bytes_for(shape, frames)},
      mapping_{device.map(memory_)} {}

std::size_t Checkpoints::bytes_for(CheckpointShape shape, Frames frames) noexcept {
    return shape.interval == 0 ? 0 : slots_for(shape, frames) * shape.bytes;
}

Checkpoints::Start Checkpoints::start_for(Frames output, Frames first_of_stream) const noexcept {
    const Frames last = floor(output);
    if (frames_[slot(last)] == last) return {last, on_device(last)};
    // Before its first checkpoint, a stream is begun again just as it was.
    return {last <= first_of_stream ? std::min(first_of_stream, output) : output};
}

std::byte* Checkpoints::save_at(Frames end, FrameRange output) noexcept {
    if (end != floor(end) || end <= output.begin) return nullptr;
    frames_[slot(end)] = end;
    return on_device(end);
}

CheckpointRing Checkpoints::save_all(FrameRange output) noexcept {
    for (Frames at = floor(output.begin) + interval_; at <= output.end; at += interval_)
        frames_[slot(at)] = at;
    return {static_cast<std::byte*>(mapping_.get()), bytes_, shift_,
            static_cast<std::uint32_t>(frames_.size() - 1)};
}

void Checkpoints::copy_from(const Checkpoints& from, FrameRange range) noexcept {
    for (Frames at = floor(range.begin); at <= range.end; at += interval_) {
        const std::size_t index = slot(at);
        if (from.frames_[index] != at || frames_[index] == at) continue;
        frames_[index] = at;
        std::memcpy(memory_.data() + index * bytes_, from.memory_.data() + index * bytes_, bytes_);
    }
}

void Checkpoints::clear() noexcept {
    std::ranges::fill(frames_, none);
}

}  // namespace sincline::detail
