#include "engine/processors/convolve/pre_ring.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

#include "engine/core/ratio.hpp"

namespace sincline::detail {
namespace {

constexpr Frames most_mended = 64;  // taps; more gain almost nothing

template <class T>
double energy_of(std::span<const T> taps) {
    return std::transform_reduce(taps.begin(), taps.end(), 0.0, std::plus{},
                                 [](double tap) { return tap * tap; });
}

/// Levinson's recursion, for a symmetric Toeplitz matrix with this first row.
std::vector<double> solve(const std::vector<double>& row, const std::vector<double>& right) {
    std::vector<double> x(row.size()), predictor(row.size());
    predictor[0] = 1;
    double residue = row[0];
    for (std::size_t n = 0; n < row.size(); ++n) {
        double ahead = 0, missing = right[n];
        for (std::size_t i = 0; i < n; ++i) {
            ahead += predictor[i] * row[n - i];
            missing -= x[i] * row[n - i];
        }
        const double reflection = -ahead / residue;
        const std::vector<double> before = predictor;
        for (std::size_t i = 1; i <= n; ++i) predictor[i] += reflection * before[n - i];
        residue *= 1 - reflection * reflection;
        for (std::size_t i = 0; i <= n; ++i) x[i] += missing / residue * predictor[n - i];
    }
    return x;
}

/// The autocorrelation of an ideal filter that passes this share of all frequencies.
std::vector<double> low_pass(double share, Frames lags) {
    std::vector<double> band(lags, share);
    for (Frames lag = 1; lag < lags; ++lag) {
        const double angle = std::numbers::pi * static_cast<double>(lag);
        band[lag] = std::sin(angle * share) / angle;
    }
    return band;
}

double energy_in(const std::vector<double>& band, std::span<const double> taps) {
    double energy = 0;
    for (std::size_t lag = 0; lag < taps.size(); ++lag) {
        const auto later = taps.subspan(lag);
        energy += (lag == 0 ? 1 : 2) * band[lag] *
                  std::transform_reduce(later.begin(), later.end(), taps.begin(), 0.0);
    }
    return energy;
}

}  // namespace

PreRingCutter::PreRingCutter(std::int64_t from_rate, std::int64_t to_rate, Frames cut) : cut_{cut} {
    const double share =
        Ratio{std::min<std::int64_t>({from_rate, to_rate, 44'100}), to_rate}.to_double();
    audible_ = low_pass(share, cut + most_mended);
    band_ = low_pass(share * 18'000 / 22'050, cut + most_mended);
}

bool PreRingCutter::run(std::span<const float> taps, std::span<float> out) const {
    std::ranges::copy(taps.subspan(cut_), out.begin());
    const double energy = energy_of(taps), limit = 1e-6 * energy;
    // Over all frequencies, nothing has less error than a plain cut.
    if (energy_of(taps.first(cut_)) <= limit / 2) return true;

    const Frames mended = std::min<Frames>(most_mended, std::ssize(out));
    std::vector<double> error(cut_ + mended), right(mended);
    for (Frames i = 0; i < cut_; ++i) {
        error[i] = -taps[i];
        for (Frames j = 0; j < mended; ++j) right[j] += taps[i] * band_[cut_ + j - i];
    }
    // Least squares, with less and less weight on what lies above the band.
    for (int halvings = 0; halvings < 30; ++halvings) {
        std::vector<double> row(band_.begin(), band_.begin() + mended);
        row[0] += std::ldexp(1.0, -halvings);
        const std::vector<double> mend = solve(row, right);
        std::ranges::copy(mend, error.begin() + cut_);
        if (energy_in(band_, error) > limit / 2) continue;
        for (Frames j = 0; j < mended; ++j) out[j] += static_cast<float>(mend[j]);
        return energy_in(audible_, error) < energy / 100 && energy_of<double>(error) < energy;
    }
    return false;
}

}  // namespace sincline::detail
