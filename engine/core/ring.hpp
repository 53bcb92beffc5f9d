// Planar audio indexed by stream position. Plain data, so that it can cross into a kernel.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstddef>
#include <cstdint>

namespace sincline::detail {

/// The most lanes that a CPU kernel loads at once.
inline constexpr int max_lanes = 16;

/// Frame f of channel c is `data[c * stride + (f & mask)]`, for negative f too. Who may touch
/// which positions is agreed outside the ring. It only ever holds finite samples, so a kernel
/// may multiply stale ones by zero.
struct Ring {
    void* data = nullptr;
    std::uint32_t stride = 0;
    std::uint32_t mask = 0;
    std::int32_t channels = 0;
    SampleType type = SampleType::float32;

    template <class T>
    [[nodiscard]] constexpr T* channel(int index) const noexcept {
        return static_cast<T*>(data) + static_cast<std::size_t>(index) * stride;
    }

    [[nodiscard]] constexpr std::uint32_t slot(Frames position) const noexcept {
        return static_cast<std::uint32_t>(position) & mask;
    }

    [[nodiscard]] constexpr Frames capacity() const noexcept { return Frames{mask} + 1; }

    [[nodiscard]] constexpr std::size_t bytes() const noexcept {
        return static_cast<std::size_t>(channels) * stride * sample_bytes(type);
    }

    /// The same shape, in other memory.
    [[nodiscard]] constexpr Ring at(void* address) const noexcept {
        return {address, stride, mask, channels, type};
    }
};

/// Stream positions from `begin` up to, but not including, `end`.
struct FrameRange {
    Frames begin = 0;
    Frames end = 0;

    [[nodiscard]] constexpr Frames size() const noexcept { return end - begin; }
};

/// [control] The shape of a ring that holds at least `frames`. Throws ConfigError past 2^30.
[[nodiscard]] Ring ring_shape(int channels, Frames frames, SampleType type);

// All [audio]. No range may be longer than its ring, except that read() then repeats the ring.

/// Stores `from` at `position`. Returns how many bad samples it replaced with zero.
std::int64_t write(const Ring& ring, Frames position, ConstAudioView from) noexcept;
void read(const Ring& ring, Frames position, AudioView to) noexcept;
void copy(const Ring& from, const Ring& to, FrameRange range) noexcept;
void silence(const Ring& ring, FrameRange range) noexcept;
void fill(const Ring& ring, int channel, FrameRange range, double value) noexcept;

/// Fills the range with the frame that follows it.
void hold_before(const Ring& ring, FrameRange range) noexcept;

/// Starts a short range on its way into the cache. Among hundreds of engines, each is cold by its
/// next block, and would otherwise wait for one line after another.
void prefetch(const Ring& ring, FrameRange range) noexcept;

/// Copies finite samples untouched, and returns how many others it replaced with zero.
/// The views have one size, and may be the same.
std::int64_t pass_through(ConstAudioView from, AudioView to) noexcept;

}  // namespace sincline::detail
