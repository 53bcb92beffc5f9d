// The transforms against their definition, on every instruction set.
#include "engine/fft/fft.hpp"

#include <sincline/error.hpp>

#include <complex>

#include "tests/support/audio.hpp"
#include "tests/support/cpu_targets.hpp"

namespace sincline::test {
namespace {

using detail::Fft;
using detail::RealFft;

class EveryFft : public OnTarget {};

INSTANTIATE_TEST_SUITE_P(On, EveryFft, testing::ValuesIn(cpu_targets()),
                         testing::PrintToStringParamName());

/// Rounding alone. In double, most of it is that of the definition's long sums.
template <class T>
constexpr double limit_db = sizeof(T) == 4 ? -132 : -280;

/// Of evenly spread bins, the first and the last among them. `im` may be empty.
template <class T>
double spectrum_error_db(const std::vector<T>& re, const std::vector<T>& im,
                         const std::vector<T>& bins_re, const std::vector<T>& bins_im) {
    const std::size_t size = re.size(), last = bins_re.size() - 1;
    const std::size_t gaps = std::min<std::size_t>(last, size <= 256 ? last : 11);
    std::vector<std::complex<double>> roots(size);
    for (std::size_t i = 0; i < size; ++i)
        roots[i] = std::polar(1.0, -2 * std::numbers::pi * i / size);
    double error = 0, power = 0;
    for (std::size_t gap = 0; gap <= gaps; ++gap) {
        const std::size_t k = gap * last / gaps;
        std::complex<double> sum;
        for (std::size_t i = 0; i < size; ++i) {
            sum += std::complex<double>{re[i], im.empty() ? 0 : im[i]} * roots[i * k % size];
        }
        error += std::norm(sum - std::complex<double>{bins_re[k], bins_im[k]});
        power += std::norm(sum);
    }
    return decibels(error / power) / 2;
}

template <class T>
double round_trip_error_db(Audio<T> back, const Audio<T>& original) {
    for (T& sample : back.samples) sample /= static_cast<T>(original.frames());
    return error_db(back, original);
}

template <class T>
void check_complex(int size) {
    const Fft<T> fft{size};
    const Audio<T> re = noise<T>(1, size, 1), im = noise<T>(1, size, 2);
    std::vector<T> bins_re(size), bins_im(size);
    fft.forward({re.samples.data(), im.samples.data()}, {bins_re.data(), bins_im.data()});
    EXPECT_LT(spectrum_error_db(re.samples, im.samples, bins_re, bins_im), limit_db<T>) << size;
    Audio<T> back_re{1, size}, back_im{1, size};
    fft.inverse({bins_re.data(), bins_im.data()}, {&back_re.at(0), &back_im.at(0)});
    EXPECT_LT(round_trip_error_db(back_re, re), limit_db<T>) << size;
    EXPECT_LT(round_trip_error_db(back_im, im), limit_db<T>) << size;
}

template <class T>
void check_real(int size) {
    const RealFft<T> fft{size};
    const Audio<T> signal = noise<T>(1, size);
    std::vector<T> re(fft.bins(), 9), im(fft.bins(), 9), scratch(size);
    fft.forward(signal.samples.data(), {re.data(), im.data()}, scratch.data());
    EXPECT_LT(spectrum_error_db(signal.samples, {}, re, im), limit_db<T>) << size;
    Audio<T> back{1, size};
    fft.inverse({re.data(), im.data()}, &back.at(0), scratch.data());
    EXPECT_LT(round_trip_error_db(back, signal), limit_db<T>) << size;
}

TEST_P(EveryFft, AComplexOneMatchesItsDefinition) {
    // Every radix comes first in some size, and later in another.
    for (const int units : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 14, 15, 16, 25, 36, 64, 147, 160, 441}) {
        check_complex<float>(units * detail::fft_size_unit);
        check_complex<double>(units * detail::fft_size_unit);
    }
}

TEST_P(EveryFft, ARealOneMatchesItsDefinition) {
    for (const int size : {64, 128, 192, 256, 448, 512, 1024, 4096, 65'536}) {
        check_real<float>(size);
        check_real<double>(size);
    }
}

/// The design of minimum-phase filters needs these last bits, which the sums above cannot show.
TEST_P(EveryFft, AnImpulseGivesTheRootsOfUnityToTheirLastBits) {
    using Exact = std::complex<long double>;
    if (sizeof(long double) == sizeof(double)) GTEST_SKIP() << "long double is no more precise";
    for (const int size : {7056, 8192}) {
        std::vector<double> re(size), im(size), bins_re(size), bins_im(size);
        re.back() = 1;
        Fft<double>{size}.forward({re.data(), im.data()}, {bins_re.data(), bins_im.data()});
        long double error = 0;
        for (int k = 0; k < size; ++k) {
            const Exact root = std::polar(1.0L, 2 * std::numbers::pi_v<long double> * k / size);
            error += std::norm(Exact{bins_re[k], bins_im[k]} - root);
        }
        EXPECT_LT(decibels(static_cast<double>(error) / size) / 2, -309) << size;
    }
}

TEST(Fft, OtherSizesAreRefused) {
    for (const int size : {-16, 0, 8, 24, 16 * 11}) EXPECT_THROW(Fft<float>{size}, ConfigError);
    EXPECT_THROW(RealFft<double>{96}, ConfigError);
}

}  // namespace
}  // namespace sincline::test
