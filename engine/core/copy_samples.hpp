// Moves samples between views of one size, whatever their layouts and types. All [audio].
#pragma once

#include <sincline/audio_view.hpp>

#include <cstdint>

namespace sincline::detail {

/// Calls visit(T{}) with the C++ type of a SampleType.
template <class Visit>
decltype(auto) with_type(SampleType type, Visit visit) {
    return type == SampleType::float32 ? visit(float{}) : visit(double{});
}

void copy_samples(ConstAudioView from, AudioView to) noexcept;

/// Writes zero for each sample that is NaN or beyond +-limit, and returns how many there were.
std::int64_t copy_checked(ConstAudioView from, AudioView to, double limit) noexcept;

void fill_silence(AudioView to) noexcept;

/// Channels that each lie in one run.
template <class T>
struct Planes {
    T* data = nullptr;
    std::ptrdiff_t stride = 0;
    Frames frames = 0;
    int channels = 0;

    [[nodiscard]] AudioView view() const noexcept {
        return AudioView::strided(data, channels, frames, stride, 1);
    }
};

// As copy_checked() within max_sample and copy_samples(), from frame `first` of the view. They
// spend less on a short run of floats, and need no FloatScope.

template <class T>
std::int64_t read_checked(const ConstAudioView& from, Frames first, const Planes<T>& to) noexcept;

template <class T>
void write_planes(const Planes<T>& from, const AudioView& to, Frames first) noexcept;

}  // namespace sincline::detail
