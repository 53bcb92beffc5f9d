#include "plugins/core/scope.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr double window_seconds = 0.08;
constexpr double fall_db_a_second = 45;
constexpr double stopped_seconds = 0.25;  // longer than any host's block

}  // namespace

void Tap::write(ConstAudioView audio, float gain) noexcept {
    if (!watched_) return;
    const Frames first = position_;
    for (int c = 0; c < 2; ++c) {
        const float* from = audio.channel<float>(std::min(c, audio.channels() - 1));
        float peak = 0;
        for (Frames f = 0; f < audio.frames(); ++f) {
            samples_[c][(first + f) % capacity].store(gain * from[f], relaxed);
            peak = std::max(peak, std::abs(gain * from[f]));
        }
        if (peak > peaks_[c]) peaks_[c] = peak;
    }
    position_ = first + audio.frames();
}

void Tap::read(int channel, std::span<float> samples) const noexcept {
    Frames at = position_ + capacity - std::ssize(samples);
    for (float& sample : samples) sample = samples_[channel][at++ % capacity].load(relaxed);
}

double Spectrum::place_of(double hz, double rate) noexcept {
    return std::log(hz / lowest_hz) / std::log(rate / 2 / lowest_hz);
}

void Spectrum::resize(std::size_t size) {
    for (auto* buffer : {&window_, &left_, &right_}) buffer->resize(size);
    power_.resize(size / 2 + 1);
    bins_.resize(size);
    for (std::size_t i = 0; i < size; ++i)
        window_[i] = static_cast<float>(window_at(static_cast<double>(i) / size) / size);
}

/// The channels are the real and imaginary parts, so a bin and its mirror hold the power of both.
void Spectrum::measure(const Tap& tap) {
    const std::size_t size = bins_.size();
    tap.read(0, left_);
    tap.read(1, right_);
    for (std::size_t i = 0; i < size; ++i)
        bins_[i] = std::complex{left_[i], right_[i]} * window_[i];
    fourier_.transform(bins_);
    for (std::size_t i = 0; i < power_.size(); ++i) {
        power_[i] = std::norm(bins_[i]) + std::norm(bins_[(size - i) % size]);
    }
}

void Spectrum::update(const Tap& tap, double rate, double seconds) {
    const auto fall = static_cast<float>(fall_db_a_second * seconds);
    for (float& level : decibels_) level = std::max(level - fall, floor_db);
    const Frames position = tap.position();
    idle_seconds_ = std::exchange(position_, position) == position ? idle_seconds_ + seconds : 0;
    if (idle_seconds_ > stopped_seconds || rate <= 2 * lowest_hz) return;

    const std::size_t size = std::clamp<std::size_t>(
        std::bit_ceil(static_cast<std::size_t>(rate * window_seconds)), 256, Tap::capacity / 4);
    if (size != bins_.size()) resize(size);
    measure(tap);

    const auto level_of = [](float power) { return 10 * std::log10(power + 1e-20F); };
    const double top = size / 2.0;
    const auto bin_at = [&](double point) {
        const double hz = lowest_hz * std::pow(rate / 2 / lowest_hz, point / (points - 1));
        return std::min(hz / rate * size, top);
    };
    for (int p = 0; p < points; ++p) {
        const auto first = std::lround(std::ceil(bin_at(p - 0.5)));
        const auto end = std::lround(std::ceil(bin_at(p + 0.5)));
        float level = 0;
        if (end - first > 1) {
            level = level_of(*std::max_element(&power_[first], &power_[end]));
        } else {
            const double bin = std::min(bin_at(p), top - 1);
            const auto below = static_cast<std::size_t>(bin);
            level = std::lerp(level_of(power_[below]), level_of(power_[below + 1]),
                              static_cast<float>(bin - below));
        }
        if (std::isfinite(level)) decibels_[p] = std::max(decibels_[p], std::min(level, 24.0F));
    }
}

}  // namespace sincline::plugin
