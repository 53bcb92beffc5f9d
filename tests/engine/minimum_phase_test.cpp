// The design of minimum-phase filters, against the textbook's method at full size.
#include "engine/processors/resample/minimum_phase.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "engine/processors/resample/prototype.hpp"
#include "tests/support/cpu_targets.hpp"

namespace sincline::test {
namespace {

using detail::Prototype;

/// In double, the reference's own rounding in the stopband of `best` would come near the limit.
using Complex = std::complex<long double>;

/// Stockham's transform, of a power of two. The sign is that of the exponent.
void transform(std::vector<Complex>& x, int sign) {
    const std::size_t half = x.size() / 2;
    std::vector<Complex> next(x.size());
    for (std::size_t stride = 1; stride <= half; stride *= 2) {
        for (std::size_t k = 0; k < half; k += stride) {
            const Complex root =
                std::polar(1.0L, sign * std::numbers::pi_v<long double> * k / half);
            for (std::size_t i = k; i < k + stride; ++i) {
                next[k + i] = x[i] + x[i + half];
                next[k + i + stride] = (x[i] - x[i + half]) * root;
            }
        }
        x.swap(next);
    }
}

/// Stored snapshots go on with this filter, so the size of its transform must stay.
std::vector<Complex> by_folding_the_cepstrum(const std::vector<double>& taps, long double floor) {
    const std::size_t size = std::bit_ceil(taps.size() * 96);
    std::vector<Complex> x(taps.begin(), taps.end());
    const auto change_spectrum = [&](auto change) {
        transform(x, -1);
        for (Complex& bin : x) bin = change(bin) / static_cast<long double>(size);
        transform(x, 1);
    };
    x.resize(size);
    change_spectrum([&](Complex bin) { return std::log(std::norm(bin) + floor * floor) / 2; });
    for (std::size_t i = 1; i < size / 2; ++i) {
        x[i] *= 2;
        x[size - i] = 0;
    }
    change_spectrum([](Complex bin) { return std::exp(bin); });
    return {x.begin(), x.begin() + std::ssize(taps)};
}

class MinimumPhase : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, MinimumPhase, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

TEST_P(MinimumPhase, EveryPresetIsThatOfTheFoldedCepstrum) {
    constexpr int points = 8;  // in each frame
    static std::map<Quality, std::vector<Complex>> references;
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        const Prototype& linear = Prototype::of(quality, Phase::linear);
        const double* grid = linear.curve().points + detail::Curve::margin;
        std::vector<double> taps;
        for (int i = 0; i <= 2 * linear.lead() * points; ++i)
            taps.push_back(grid[i * detail::Curve::density / points]);
        const double floor = points * (quality == Quality::best ? 2e-10 : 3e-8);
        std::vector<Complex>& expected = references[quality];
        if (expected.empty()) expected = by_folding_the_cepstrum(taps, floor);
        const auto found = detail::minimum_phase(taps, floor);
        ASSERT_EQ(found.size(), expected.size());
        long double error = 0, power = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            error += std::norm(Complex{found[i]} - expected[i]);
            power += std::norm(expected[i]);
        }
        // What wraps round in the reference's last transform lies at -180 dB, and so does the
        // design's rounding at `best`, which each instruction set does in its own order.
        EXPECT_LT(10 * std::log10(error / power), -175) << taps.size() << " taps";
    }
}

}  // namespace
}  // namespace sincline::test
