// The design of minimum-phase filters, against the textbook's method at full size.
#include "engine/processors/resample/minimum_phase.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <complex>

#include "engine/fft/fft.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::test {
namespace {

using detail::Prototype;

/// Stored snapshots go on with this filter, so the size of its transform must stay.
std::vector<double> by_folding_the_cepstrum(std::vector<double> x, double floor) {
    const std::size_t length = x.size();
    const auto size = static_cast<int>(std::bit_ceil(length * 96));
    const detail::RealFft<double> fft{size};
    std::vector<double> re(fft.bins()), im(fft.bins()), scratch(size);
    const auto change_spectrum = [&](auto change) {
        fft.forward(x.data(), {re.data(), im.data()}, scratch.data());
        for (int k = 0; k < fft.bins(); ++k) {
            const std::complex<double> bin = change(std::complex{re[k], im[k]});
            re[k] = bin.real() / size;
            im[k] = bin.imag() / size;
        }
        fft.inverse({re.data(), im.data()}, x.data(), scratch.data());
    };
    x.resize(size);
    change_spectrum([&](auto bin) { return std::log(std::norm(bin) + floor * floor) / 2; });
    for (int i = 1; i < size / 2; ++i) {
        x[i] *= 2;
        x[size - i] = 0;
    }
    change_spectrum([](auto bin) { return std::exp(bin); });
    x.resize(length);
    return x;
}

TEST(MinimumPhase, EveryPresetIsThatOfTheFoldedCepstrum) {
    constexpr int points = 8;  // in each frame
    for (const Quality quality : {Quality::fast, Quality::high, Quality::best}) {
        const Prototype& linear = Prototype::of(quality, Phase::linear);
        const double* grid = linear.curve().points + detail::Curve::margin;
        std::vector<double> taps;
        for (int i = 0; i <= 2 * linear.lead() * points; ++i)
            taps.push_back(grid[i * detail::Curve::density / points]);
        const double floor = points * (quality == Quality::best ? 2e-10 : 3e-8);
        const auto expected = by_folding_the_cepstrum(taps, floor);
        const auto found = detail::minimum_phase(taps, floor);
        ASSERT_EQ(found.size(), expected.size());
        double error = 0, power = 0;
        for (std::size_t i = 0; i < found.size(); ++i) {
            error += std::pow(found[i] - expected[i], 2);
            power += std::pow(expected[i], 2);
        }
        // What wraps round in the reference's last transform lies at -180 dB.
        EXPECT_LT(10 * std::log10(error / power), -175) << taps.size() << " taps";
    }
}

}  // namespace
}  // namespace sincline::test
