// Host arrays of shape (channels, frames), as a stream's views.
#pragma once

#include <algorithm>
#include <chrono>

#include "host/python/bindings.hpp"

namespace sincline::python {

using Block = nb::ndarray<nb::ndim<2>, nb::device::cpu>;
using ConstBlock = nb::ndarray<nb::ndim<2>, nb::device::cpu, nb::ro>;

template <class View, class Float, class Double, class Samples>
View view_as(const Samples& block) {
    const auto strided = [&](auto* samples) {
        return View::strided(samples, static_cast<int>(block.shape(0)), block.shape_ptr()[1],
                             block.stride(0), block.stride(1));
    };
    if (block.dtype() == nb::dtype<float>()) return strided(static_cast<Float*>(block.data()));
    if (block.dtype() == nb::dtype<double>()) return strided(static_cast<Double*>(block.data()));
    throw nb::type_error("a stream works in float32 or float64");
}

inline void check(const Progress& progress) {
    if (progress.status == Status::lost) throw BackendError{describe(progress.status)};
    if (progress.status != Status::ok) throw ConfigError{describe(progress.status)};
}

[[nodiscard]] inline ConstAudioView view_of(const ConstBlock& block) {
    return view_as<ConstAudioView, const float, const double>(block);
}

[[nodiscard]] inline AudioView view_of(const Block& block) {
    return view_as<AudioView, float, double>(block);
}

inline constexpr Frames usual_piece_samples = 1 << 14;

/// Calls work(first, frames) for pieces of `whole` frames, each of `width` samples. A stream's
/// calls cannot be interrupted, so the pieces grow only while they stay quick.
template <class Work>
void in_pieces(Frames whole, Frames width, Work work, Frames most_samples = Frames{1} << 40) {
    using Clock = std::chrono::steady_clock;
    Frames piece = std::max<Frames>(usual_piece_samples / width, 1);
    Frames first = 0;
    while (whole - first > piece) {
        const auto start = Clock::now();
        work(first, piece);
        first += piece;
        const bool quick = Clock::now() - start < std::chrono::milliseconds{10};
        if (quick && 4 * piece * width <= most_samples) piece *= 4;
        check_interrupt();
    }
    work(first, whole - first);
}

}  // namespace sincline::python
