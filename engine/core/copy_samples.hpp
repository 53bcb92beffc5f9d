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

}  // namespace sincline::detail
