// Owned audio for tests, the signals that they use, and ways to compare them.
#pragma once

#include <sincline/audio_view.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>
#include <vector>

namespace sincline::test {

/// Interleaved.
template <class T>
struct Audio {
    int channels = 1;
    std::vector<T> samples;

    Audio() = default;
    Audio(int channel_count, Frames frames, T value = 0)
        : channels{channel_count}, samples(channel_count * frames, value) {}

    [[nodiscard]] Frames frames() const { return std::ssize(samples) / channels; }
    [[nodiscard]] T& at(Frames frame, int channel = 0) {
        return samples[frame * channels + channel];
    }
    [[nodiscard]] T at(Frames frame, int channel = 0) const {
        return samples[frame * channels + channel];
    }
    [[nodiscard]] AudioView view() {
        return AudioView::interleaved(samples.data(), channels, frames());
    }
    [[nodiscard]] ConstAudioView view() const {
        return ConstAudioView::interleaved(samples.data(), channels, frames());
    }

    /// Silent where it lies outside.
    [[nodiscard]] Audio cut(Frames first, Frames count) const {
        Audio part{channels, count};
        for (Frames f = std::max<Frames>(0, -first); f < count && first + f < frames(); ++f) {
            for (int c = 0; c < channels; ++c) part.at(f, c) = at(first + f, c);
        }
        return part;
    }

    [[nodiscard]] Audio channel(int index) const {
        Audio mono{1, frames()};
        for (Frames f = 0; f < frames(); ++f) mono.at(f) = at(f, index);
        return mono;
    }
};

/// Every value is exact in float.
template <class T = float>
Audio<T> noise(int channels, Frames frames, unsigned seed = 1) {
    std::mt19937 random{seed};
    std::uniform_real_distribution<float> level{-0.5F, 0.5F};
    Audio<T> audio{channels, frames};
    for (T& sample : audio.samples) sample = level(random);
    return audio;
}

/// One tone for each channel, in cycles a frame.
template <class T = double>
Audio<T> tones(const std::vector<double>& frequencies, Frames frames, double level = 0.9) {
    Audio<T> audio{static_cast<int>(frequencies.size()), frames};
    for (Frames f = 0; f < frames; ++f) {
        for (int c = 0; c < audio.channels; ++c) {
            const double cycles = std::fmod(frequencies[c] * static_cast<double>(f), 1.0);
            audio.at(f, c) = static_cast<T>(level * std::sin(2 * std::numbers::pi * cycles));
        }
    }
    return audio;
}

inline double decibels(double ratio) {
    return 20 * std::log10(ratio);
}

/// The RMS of the difference against that of `expected`. NaN, which fails every comparison, if
/// the sizes differ or there is nothing to compare.
template <class A, class B>
double error_db(const Audio<A>& actual, const Audio<B>& expected) {
    if (actual.samples.size() != expected.samples.size()) return std::nan("");
    double error = 0, power = 0;
    for (std::size_t i = 0; i < actual.samples.size(); ++i) {
        const double wanted = expected.samples[i], difference = actual.samples[i] - wanted;
        error += difference * difference;
        power += wanted * wanted;
    }
    return decibels(error / power) / 2;
}

template <class T>
bool same_bits(const Audio<T>& a, const Audio<T>& b) {
    return a.samples.size() == b.samples.size() &&
           (a.samples.empty() ||
            std::memcmp(a.samples.data(), b.samples.data(), a.samples.size() * sizeof(T)) == 0);
}

template <class T>
bool all_finite(const Audio<T>& audio) {
    return std::ranges::all_of(audio.samples, [](T sample) { return std::isfinite(sample); });
}

template <class T>
Frames loudest_frame(const Audio<T>& audio) {
    const auto peak = std::ranges::max_element(audio.samples, {}, [](T x) { return std::abs(x); });
    return (peak - audio.samples.begin()) / audio.channels;
}

}  // namespace sincline::test
