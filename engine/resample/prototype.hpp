// The low-pass filter behind each preset, as a function of continuous time.
#pragma once

#include <sincline/resample_spec.hpp>

#include <vector>

namespace sincline::detail {

/// Time is in frames of the lower rate, and the peak lies at 0. The stopband begins at the
/// lower Nyquist frequency, so nothing aliases. Its area is 1.
class Prototype {
public:
    /// [control] Designed on first use.
    [[nodiscard]] static const Prototype& of(Quality quality, Phase phase);

    /// It is zero outside (-lead, trail).
    [[nodiscard]] double lead() const noexcept { return lead_; }
    [[nodiscard]] double trail() const noexcept { return trail_; }

    [[nodiscard]] double operator()(double time) const noexcept;

private:
    Prototype(Quality quality, Phase phase);

    std::vector<double> grid_;  // from time -lead_, with zeros on both sides
    double lead_ = 0;
    double trail_ = 0;
};

}  // namespace sincline::detail
