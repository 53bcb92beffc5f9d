// Carries the latest audio to the editor, and turns it into levels and spectra.
#pragma once

#include "plugins/core/fourier.hpp"

#include <sincline/audio_view.hpp>

#include <array>
#include <atomic>
#include <complex>
#include <span>
#include <vector>

namespace sincline::plugin {

/// One writer and one reader, and neither waits. A read that is overtaken only spoils a picture.
class Tap {
public:
    static constexpr Frames capacity = 1 << 16;

    /// [any] write() does nothing while no one looks.
    void watch(bool watched) noexcept { watched_ = watched; }

    /// [audio] Planar floats. Mono goes to both channels.
    void write(ConstAudioView audio, float gain = 1) noexcept;

    /// [any] Frames written so far.
    [[nodiscard]] Frames position() const noexcept { return position_; }

    /// [any] The last frames of a channel.
    void read(int channel, std::span<float> samples) const noexcept;

    /// [any] The highest magnitude since the last call.
    [[nodiscard]] float take_peak(int channel) noexcept { return peaks_[channel].exchange(0); }

private:
    std::atomic<bool> watched_{false};
    std::atomic<Frames> position_{0};
    std::array<std::atomic<float>, 2> peaks_{};
    std::array<std::array<std::atomic<float>, capacity>, 2> samples_{};
};

struct Scope {
    Tap input;  ///< After the input gain.
    Tap output;
};

/// [control] Levels at frequencies spaced evenly in pitch, from lowest_hz to half the rate. A
/// full-scale sine on both channels reads 0 dB.
class Spectrum {
public:
    static constexpr int points = 400;
    static constexpr double lowest_hz = 20;
    static constexpr float floor_db = -120;

    /// Rises at once and falls slowly, `seconds` after the last call.
    void update(const Tap& tap, double rate, double seconds);

    [[nodiscard]] std::span<const float> decibels() const noexcept { return decibels_; }

    /// Where a frequency lies, from 0 at the first point to 1 at the last.
    [[nodiscard]] static double place_of(double hz, double rate) noexcept;

private:
    void resize(std::size_t size);
    void measure(const Tap& tap);

    std::vector<float> decibels_ = std::vector<float>(points, floor_db);
    std::vector<float> window_, left_, right_, power_;
    std::vector<std::complex<float>> bins_;
    Fourier fourier_;
    Frames position_ = 0;
    double idle_seconds_ = 0;
};

}  // namespace sincline::plugin
