#include "plugins/core/tuner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr double analysis_seconds = 0.25;  // so that the lowest note's partials lie apart
constexpr double least_rate = 32'000;      // that decimating leaves, for the highest note's period
constexpr double least_power = 1e-8;       // -80 dB
constexpr double lowpass_hz = 1'500;
constexpr float least_likeness = 0.8F;

}  // namespace

/// Returns the power.
double Tuner::read(const Tap& tap, int channel, double rate, int decimation) {
    tap.read(channel, raw_);
    // Two poles, against aliases, and against peaks too narrow to be found between two lags.
    const auto share = static_cast<float>(1 - std::exp(-2 * std::numbers::pi * lowpass_hz / rate));
    float once = raw_.front(), twice = once;
    for (float& sample : raw_) {
        once += share * (sample - once);
        sample = twice += share * (once - twice);
    }
    samples_.resize(raw_.size() / decimation);
    for (std::size_t i = 0; i < samples_.size(); ++i) samples_[i] = raw_[i * decimation];
    const double mean = std::reduce(samples_.begin(), samples_.end(), 0.0) / samples_.size();
    for (float& sample : samples_) sample -= static_cast<float>(mean);
    return std::inner_product(samples_.begin(), samples_.end(), samples_.begin(), 0.0) /
           samples_.size();
}

/// McLeod's method: the first peak of the normalized autocorrelation that is nearly the highest.
std::optional<double> Tuner::rough_period(double rate) {
    const auto longest = std::min(static_cast<std::size_t>(rate / lowest_hz), samples_.size() / 3);
    const auto recent = std::span{samples_}.last(3 * longest);
    bins_.assign(std::bit_ceil(4 * longest + 2), 0);
    std::ranges::copy(recent, bins_.begin());
    fourier_.transform(bins_);
    for (auto& bin : bins_) bin = std::norm(bin);
    fourier_.transform(bins_);

    likeness_.resize(longest + 2);
    double energy = 2.0 * bins_[0].real() / bins_.size();
    for (std::size_t lag = 0; lag < likeness_.size(); ++lag) {
        likeness_[lag] = static_cast<float>(2.0 * bins_[lag].real() / bins_.size() / energy);
        energy -= std::pow(recent[lag], 2) + std::pow(recent[recent.size() - 1 - lag], 2);
    }

    // The highest point of each stretch above zero, but for the first.
    struct Peak {
        double lag = 0, height = 0;
    };
    std::vector<Peak> peaks;
    for (std::size_t lag = 1; lag <= longest; ++lag) {
        const double before = likeness_[lag - 1], at = likeness_[lag], after = likeness_[lag + 1];
        if (before <= 0 && at > 0) peaks.emplace_back();
        if (peaks.empty() || !(at > before && at >= after)) continue;
        const double shift = (before - after) / (2 * (before - 2 * at + after));
        const Peak peak{lag + shift, at - (before - after) * shift / 4};
        if (peak.height > peaks.back().height) peaks.back() = peak;
    }
    if (peaks.empty()) return {};
    const double highest = std::ranges::max(peaks, {}, &Peak::height).height;
    if (!(highest >= least_likeness)) return {};
    const auto is_high = [&](const Peak& peak) { return peak.height >= 0.95 * highest; };
    return std::ranges::find_if(peaks, is_high)->lag;
}

/// A string's upper partials are sharp, so this goes by the lowest that is strong: by how far its
/// phase turns in a period.
double Tuner::refined(double period) {
    constexpr double turn = 2 * std::numbers::pi, strong = 0.1;
    const auto hop = static_cast<std::size_t>(std::lround(period));
    window_.resize(samples_.size() - hop);
    for (std::size_t i = 0; i < window_.size(); ++i)
        window_[i] = static_cast<float>(window_at(static_cast<double>(i) / window_.size()));
    std::array<std::complex<double>, 4> turned{};
    for (std::size_t k = 1; k <= turned.size() && 2 * k < hop; ++k) {
        const std::complex<double> step = std::polar(1.0, -turn * k / period);
        std::complex<double> phasor = 1, early, late;
        for (std::size_t i = 0; i < window_.size(); ++i, phasor *= step) {
            early += phasor * double{window_[i] * samples_[i]};
            late += phasor * double{window_[i] * samples_[i + hop]};
        }
        turned[k - 1] = late * std::conj(early) * std::pow(step, static_cast<double>(hop));
    }
    const auto power = [](std::complex<double> product) { return std::abs(product); };
    const double most = power(std::ranges::max(turned, {}, power));
    const auto* const lowest = std::ranges::find_if(
        turned, [&](const auto& product) { return power(product) >= strong * strong * most; });
    const auto k = static_cast<double>(lowest - turned.data() + 1);
    return 1 / (1 / period + std::arg(*lowest) / (turn * hop * k));
}

std::optional<double> Tuner::pitch_hz(const Tap& tap, std::optional<int> channel, double rate) {
    if (std::exchange(position_, tap.position()) == position_ || rate < 4 * lowest_hz) return {};
    const int decimation = std::max(1, static_cast<int>(rate / least_rate));
    // The rest of the tap is for what is written meanwhile.
    raw_.resize(std::min(static_cast<Frames>(analysis_seconds * rate), Tap::capacity * 7 / 8));
    if (!channel) channel = read(tap, 1, rate, decimation) > read(tap, 0, rate, decimation) ? 1 : 0;
    if (!(read(tap, *channel, rate, decimation) >= least_power)) return {};
    rate /= decimation;
    const std::optional<double> period = rough_period(rate);
    if (!period || rate / *period > highest_hz) return {};
    const double hz = rate / refined(*period);
    return std::isfinite(hz) && hz > 0 ? std::optional{hz} : std::nullopt;
}

Note Note::nearest(double hz, double reference_hz) noexcept {
    const double semitones = 69 + 12 * std::log2(hz / reference_hz);
    return {static_cast<int>(std::lround(semitones)), 100 * (semitones - std::round(semitones))};
}

std::string Note::letter() const {
    constexpr std::array letters{"C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"};
    return letters[(number % 12 + 12) % 12];
}

}  // namespace sincline::plugin
