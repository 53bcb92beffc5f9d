// The slow, obvious resampler that every kernel is held to, and the grade of the presets.
#pragma once

#include <sincline/resample_spec.hpp>

#include <functional>

#include "tests/support/audio.hpp"

namespace sincline::test {

[[nodiscard]] Frames output_length(const ResampleSpec& spec, Frames input_frames);

/// Linear phase straight from the formula of a Kaiser-windowed sinc, sharing no code with the
/// library. Minimum phase has no formula, so it sums over the library's prototype.
[[nodiscard]] Audio<double> reference(const ResampleSpec& spec, const Audio<double>& input);

/// What rounding leaves between a kernel and the reference, in dB RMS.
[[nodiscard]] double tolerance_db(Quality quality);

struct Grade {
    double junk_db = -400;  ///< All but the tone, and all of a tone above the lower Nyquist.
    double droop_db = 0;    ///< The worst gain error in the passband.
    double offset = 0;      ///< The worst timing error, in output frames.
};

/// Passes tones across the passband and above it through `resample`, and fits what comes out.
/// `length` is in frames of the lower rate.
[[nodiscard]] Grade grade(const ResampleSpec& spec, Frames length,
                          const std::function<Audio<double>(const Audio<double>&)>& resample);

[[nodiscard]] double junk_limit_db(Quality quality);

}  // namespace sincline::test
