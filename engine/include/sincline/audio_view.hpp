// Cheap, non-owning views of audio: planar, interleaved or strided, float or double.
#pragma once

#include <sincline/error.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace sincline {

/// A count of frames, or a position in a stream. A frame is one sample for each channel.
using Frames = std::int64_t;

/// A sample larger than this counts as bad, as NaN does. No filter's gain can carry a smaller one
/// to infinity in float.
inline constexpr float max_sample = 1e30F;

/// An AudioView holds float32 or float64; batches and banks say which of the others they take.
/// Integers span -1 up to just under 1, and unsigned ones are offset by half their range.
enum class SampleType : std::uint8_t {
    float32,
    float64,
    float16,
    bfloat16,
    int8,
    uint8,
    int16,
    uint16,
    int32,
    uint32,
    mulaw,  ///< G.711, one byte.
    alaw,   ///< G.711, one byte.
};

/// [any] The size of one sample.
[[nodiscard]] constexpr std::size_t sample_bytes(SampleType type) noexcept {
    using enum SampleType;
    if (type == float32 || type == int32 || type == uint32) return 4;
    if (type == float16 || type == bfloat16 || type == int16 || type == uint16) return 2;
    return type == float64 ? 8 : 1;
}

/// [any] The enumerator's own name, such as "int16".
[[nodiscard]] const char* name(SampleType type) noexcept;

/// What a call did with its views.
struct Progress {
    Frames consumed = 0;  ///< Frames read from the start of the input.
    Frames produced = 0;  ///< Frames written to the start of the output.
    Status status = Status::ok;
};

namespace detail {

template <class T, class Void>
concept SampleOf =
    (std::same_as<std::remove_const_t<T>, float> || std::same_as<std::remove_const_t<T>, double>) &&
    std::convertible_to<T*, Void*>;

}  // namespace detail

/// Use it as AudioView or ConstAudioView. A default view is empty, and fits any stream.
template <class Void>
class BasicAudioView {
    template <class T>
    using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

public:
    BasicAudioView() = default;

    /// A writable view is also a readable one.
    template <class Other>
        requires(std::is_const_v<Void> && !std::is_const_v<Other>)
    BasicAudioView(const BasicAudioView<Other>& other) noexcept
        : samples_{other.samples_},
          planes_{other.planes_},
          offset_{other.offset_},
          channel_stride_{other.channel_stride_},
          frame_stride_{other.frame_stride_},
          frames_{other.frames_},
          channels_{other.channels_},
          type_{other.type_} {}

    /// One pointer for each channel. The array of pointers must outlive the view.
    template <detail::SampleOf<Void> T>
    [[nodiscard]] static BasicAudioView planar(T* const* planes, int channels,
                                               Frames frames) noexcept {
        auto view = strided<T>(nullptr, channels, frames, 0, 1);
        view.planes_ = static_cast<const void*>(planes);
        return view;
    }

    template <detail::SampleOf<Void> T>
    [[nodiscard]] static BasicAudioView interleaved(T* samples, int channels,
                                                    Frames frames) noexcept {
        return strided(samples, channels, frames, 1, channels);
    }

    /// Sample (c, f) is `samples[c * channel_stride + f * frame_stride]`.
    template <detail::SampleOf<Void> T>
    [[nodiscard]] static BasicAudioView strided(T* samples, int channels, Frames frames,
                                                std::ptrdiff_t channel_stride,
                                                std::ptrdiff_t frame_stride) noexcept {
        BasicAudioView view;
        view.samples_ = samples;
        view.channel_stride_ = channel_stride;
        view.frame_stride_ = frame_stride;
        view.frames_ = frames;
        view.channels_ = channels;
        view.type_ = sizeof(T) == sizeof(float) ? SampleType::float32 : SampleType::float64;
        return view;
    }

    [[nodiscard]] int channels() const noexcept { return channels_; }
    [[nodiscard]] Frames frames() const noexcept { return frames_; }
    [[nodiscard]] SampleType type() const noexcept { return type_; }

    /// Samples from one frame of a channel to its next.
    [[nodiscard]] std::ptrdiff_t frame_stride() const noexcept { return frame_stride_; }

    /// The first sample of a channel, or null if it has no memory. T must match type().
    template <class T>
    [[nodiscard]] Pointer<T> channel(int index) const noexcept {
        const Pointer<T> base = planes_ ? static_cast<const Pointer<T>*>(planes_)[index]
                                        : static_cast<Pointer<T>>(samples_);
        return base ? base + (offset_ + index * channel_stride_) : nullptr;
    }

    /// `count` frames from `first`, which must lie inside this view.
    [[nodiscard]] BasicAudioView slice(Frames first, Frames count) const noexcept {
        auto view = *this;
        view.offset_ += first * frame_stride_;
        view.frames_ = count;
        return view;
    }

    /// Everything from frame `first` on.
    [[nodiscard]] BasicAudioView from(Frames first) const noexcept {
        return slice(first, frames_ - first);
    }

private:
    template <class>
    friend class BasicAudioView;

    Void* samples_ = nullptr;
    const void* planes_ = nullptr;
    std::ptrdiff_t offset_ = 0;
    std::ptrdiff_t channel_stride_ = 0;
    std::ptrdiff_t frame_stride_ = 1;
    Frames frames_ = 0;
    int channels_ = 0;
    SampleType type_ = SampleType::float32;
};

using AudioView = BasicAudioView<void>;
using ConstAudioView = BasicAudioView<const void>;

}  // namespace sincline
