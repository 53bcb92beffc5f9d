// Moves a response's taps to another rate. Unlike a clip, they keep the filter's ring at both ends.
#pragma once

#include <sincline/batch.hpp>

#include <cstdint>
#include <span>

namespace sincline::detail {

/// All calls are [control], and any number of threads may make them at once.
class TapResampler {
public:
    /// Throws ConfigError.
    TapResampler(std::int64_t from_rate, std::int64_t to_rate);

    /// The new taps that lie before time zero.
    [[nodiscard]] Frames pre_ring_frames() const noexcept { return pre_ring_; }

    [[nodiscard]] Frames frames_for(Frames taps) const;

    /// `out` has frames_for() taps.
    void run(std::span<const float> taps, std::span<float> out) const;

    /// Whether what run() gave would be coloured without its pre-ring.
    [[nodiscard]] bool needs_pre_ring(std::span<const float> out) const;

private:
    BatchResampler resampler_{{.backend = Backend::cpu, .threads = 1}};
    Rates rates_;
    Frames ring_ = 0;  ///< Half the filter, in old taps.
    Frames lead_ = 0;  ///< Silence before the old taps: a whole number of frames at both rates.
    Frames pre_ring_ = 0;
};

}  // namespace sincline::detail
