// The low-pass filter behind each preset, as a function of continuous time.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/resample_spec.hpp>

#include <vector>

#include "engine/core/host_memory.hpp"
#include "engine/processors/resample/curve.hpp"

namespace sincline::detail {

/// What a preset's samples and taps are held in.
[[nodiscard]] constexpr SampleType working_type(Quality quality) noexcept {
    return quality == Quality::best ? SampleType::float64 : SampleType::float32;
}

/// Time is in frames of the lower rate, and the peak lies at 0. The stopband begins at the
/// lower Nyquist frequency, so nothing aliases. Its area is 1.
class Prototype {
public:
    /// [control] Designed on first use.
    [[nodiscard]] static const Prototype& of(Quality quality, Phase phase);

    /// [control] The short filter that joins any rate to twice the lower one: flat to the lower
    /// Nyquist frequency, and silent from three times that, within -144 dB (-200 dB for `best`).
    /// With of() at a ratio of 2 it gives the same result as of() alone, at any ratio.
    [[nodiscard]] static const Prototype& bridge(Quality quality);

    /// [control] Any Kaiser-windowed sinc. `cutoff` is a share of the Nyquist frequency, and where
    /// the stopband begins is the caller's affair.
    [[nodiscard]] static Prototype kaiser(double length, double beta, double cutoff);

    /// It is zero outside (-lead, trail).
    [[nodiscard]] double lead() const noexcept { return curve_.lead; }
    [[nodiscard]] double trail() const noexcept { return curve_.trail; }

    [[nodiscard]] double operator()(double time) const noexcept { return curve_(time); }

    /// For a device that evaluates it by itself: the curve, and the memory of its points.
    [[nodiscard]] const Curve& curve() const noexcept { return curve_; }
    [[nodiscard]] const HostMemory& points() const noexcept { return points_; }

private:
    explicit Prototype(const std::vector<double>& grid);

    HostMemory points_;
    Curve curve_;
};

}  // namespace sincline::detail
