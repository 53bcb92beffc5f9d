// A smooth function given by evenly spaced points. Plain data, so that a kernel can evaluate it.
#pragma once

namespace sincline::detail {

struct Curve {
    /// Points for each unit of time. Six-point interpolation on these errs by -200 dB.
    static constexpr int density = 64;
    /// Zeros before the first point, and after the last.
    static constexpr int margin = 3;

    const double* points = nullptr;
    double lead = 0;  ///< It is zero outside (-lead, trail).
    double trail = 0;

    [[nodiscard]] constexpr double operator()(double time) const noexcept {
        if (time <= -lead || time >= trail) return 0;
        const double position = (time + lead) * density;
        const auto index = static_cast<int>(position);
        const double t = position - index;
        const double* y = points + (index + margin - 2);
        // Lagrange, through the points at -2 to 3.
        const double a = t + 2, b = t + 1, d = t - 1, e = t - 2, f = t - 3;
        return (y[5] * a - y[0] * f) * (b * t * d * e) * (1.0 / 120) +
               (y[1] * e - y[4] * b) * (a * t * d * f) * (1.0 / 24) +
               (y[3] * t - y[2] * d) * (a * b * e * f) * (1.0 / 12);
    }
};

}  // namespace sincline::detail
