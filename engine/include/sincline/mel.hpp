// Log mel features, as speech models and vocoders take them.
//
//     const std::vector<float> frames = mel_features(MelRecipe::whisper(), speech_at_16_khz);
//
// As fx::Mel they end a chain: for batches on any device, and for the live streams of a bank.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/error.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace sincline {

/// Whose conventions a recipe follows, in all that its numbers leave open.
enum class MelStyle : std::uint8_t {
    /// Natural logs of magnitudes under a periodic Hann window, in Slaney's bands of equal area.
    /// The audio is mirrored at its ends, and each hop that has begun gives a frame.
    vocoder,
    /// The same window, bands and mirror, but (log10(power) + 4) / 4, for each whole hop. Then no
    /// value of a clip may be more than 2, which is 80 dB, under its largest.
    whisper,
    /// Natural logs of power at 16-bit scale in HTK's bands, for each window that lies inside the
    /// audio. A frame loses its mean, gets a pre-emphasis of 0.97, and has Povey's window.
    kaldi,
};

/// The defaults are the recipe of nv-wavenet's trainer.
struct MelRecipe {
    std::int64_t sample_rate = 16'000;
    int bands = 80;
    int hop = 200;
    int offset = 0;  ///< Frame f is centred on sample `f * hop + offset`.
    int window = 800;
    int fft_size = 800;  ///< A multiple of 16 with no prime factor above 7, and at least `window`.
    double low_hz = 0;
    double high_hz = 8'000;
    double floor = 1e-5;  ///< The least that a band can be, before its log is taken.
    MelStyle style = MelStyle::vocoder;

    /// That of whisper.log_mel_spectrogram. The large-v3 models take 128 bands.
    [[nodiscard]] static constexpr MelRecipe whisper(int bands = 80) noexcept {
        return {16'000, bands, 160, 0, 400, 400, 0, 8'000, 1e-10, MelStyle::whisper};
    }

    /// That of Kaldi's compute-fbank-feats, without dither.
    [[nodiscard]] static constexpr MelRecipe kaldi(int bands = 80) noexcept {
        return {16'000, bands, 160, 200, 400, 512, 20, 8'000, 0x1p-23, MelStyle::kaldi};
    }

    /// With 80 bands.
    [[nodiscard]] static constexpr MelRecipe of(MelStyle style) noexcept {
        if (style == MelStyle::whisper) return whisper();
        return style == MelStyle::kaldi ? kaldi() : MelRecipe{};
    }

    friend bool operator==(const MelRecipe&, const MelRecipe&) = default;
};

// All of these are [control], and throw ConfigError.

/// Frames of `bands` values, one after another, on the calling thread. The audio is at the recipe's
/// rate. NaN, infinity and samples beyond 1e30 count as silence.
[[nodiscard]] std::vector<float> mel_features(const MelRecipe& recipe,
                                              std::span<const float> audio);

/// How many frames so many samples give.
[[nodiscard]] Frames mel_frames(const MelRecipe& recipe, Frames samples);

/// Its `window` weights.
[[nodiscard]] std::vector<double> mel_window(const MelRecipe& recipe);

/// For each band, the weights of the fft_size / 2 + 1 bins.
[[nodiscard]] std::vector<double> mel_filters(const MelRecipe& recipe);

}  // namespace sincline
