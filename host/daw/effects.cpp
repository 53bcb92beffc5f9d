#include "host/daw/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace sincline::host::daw {
namespace {

/// Stereo noise that dies away by 60 dB in a second.
fx::Taps make_room(std::int64_t rate) {
    std::minstd_rand random;
    std::uniform_real_distribution<float> noise{-1, 1};
    std::vector<float> taps(2 * rate);
    for (std::size_t i = 0; i < taps.size(); ++i)
        taps[i] = noise(random) *
                  std::pow(1e-3F, static_cast<float>(i) / static_cast<float>(taps.size()));
    return {ConstAudioView::interleaved(taps.data(), 2, rate), rate};
}

/// Of constant power, from -1 at the left to 1. A stereo track keeps each channel on its side.
fx::Mix pan(int channels, float position) {
    const float angle = (position + 1) * std::numbers::pi_v<float> / 4;
    const float left = std::cos(angle), right = std::sin(angle);
    return channels == 1 ? fx::Mix{{{left}, {right}}} : fx::Mix{{{left, 0}, {0, right}}};
}

/// The steps of a track's effects.
enum Step : std::uint8_t { filter_step, compressor_step, gain_step, pan_step };

}  // namespace

void add_effects(std::span<Source> sources, MixerConfig& config, Script& script) {
    const float top_hz = std::min(0.4F * static_cast<float>(config.rate), 8'000.0F);
    config.send = ChainSpec{{fx::Cabinet{make_room(config.rate)}}};
    config.master = ChainSpec{{fx::Limiter{-1}}};
    for (Source& source : sources) {
        source.effects = ChainSpec{{fx::Filter{FilterKind::lowpass, top_hz}, fx::Compressor{-18, 3},
                                    fx::Gain{}, pan(source.clip->channels, 0)}};
        source.send = 0.25F;
    }

    // Straight segments along a slow wave, at another phase for each track.
    const Frames segment = std::max(config.rate / 2, script.frames / 256) + 1;
    for (Frames at = 0, count = 0; at < script.frames; at += segment, ++count) {
        for (std::size_t track = 0; track < sources.size(); ++track) {
            const float wave = std::sin(static_cast<float>(count + 2 * track + 1));
            const auto glide = [&](Step step, int parameter, float value) {
                script.automation.push_back({at, track, {step, parameter, value, {}, segment}});
            };
            glide(filter_step, 0, top_hz * std::exp2(2 * (wave - 1)));
            glide(compressor_step, 0, -18 + 6 * wave);
            glide(gain_step, 0, 3 * wave);
            const int channels = sources[track].clip->channels;
            const fx::Mix panned = pan(channels, wave);
            glide(pan_step, 0, panned.matrix.front().front());
            glide(pan_step, 2 * channels - 1, panned.matrix.back().back());
        }
    }
}

}  // namespace sincline::host::daw
