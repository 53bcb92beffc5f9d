#include "plugins/core/player.hpp"

#include "host/audio_file/real_level.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>
#include <tuple>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr double fade_seconds = 0.03;      // of gains too
constexpr double load_seconds = 0.5;       // that the load is averaged over
constexpr float least_sound = 0.003F;      // -50 dB, which is above the hiss of an open input
constexpr Frames sound_hold_seconds = 10;  // to put the guitar down and reach for the mouse

/// NaN is not real either.
constexpr auto real_or_zero = [](float sample) {
    return std::abs(sample) <= host::loudest_real_sample ? sample : 0;
};

}  // namespace

void Player::start(Renderer& renderer) {
    const Format& format = renderer.settings().format;
    const PlanarBuffer room{format.block_frames};
    std::tie(plain_, driven_, playing_out_, coming_out_) = std::tuple{room, room, room, room};
    format_ = format;
    fade_frames_ = std::max<Frames>(1, std::llround(fade_seconds * format.rate));
    for (Renderer* old : {offered_.exchange(nullptr), coming_.renderer(), playing_.renderer()}) {
        if (old != nullptr && old != &renderer) old->retire();
    }
    playing_.take(&renderer);
    coming_ = {};
    reset();
}

void Player::offer(Renderer& renderer) noexcept {
    if (Renderer* skipped = offered_.exchange(&renderer)) skipped->retire();
}

void Player::take_offer() noexcept {
    if (coming_.renderer() != nullptr) return;
    coming_.take(offered_.exchange(nullptr));
    coming_.follow(parameters_, 0);
    if (coming_.renderer() != nullptr) fade_position_ = -coming_.renderer()->warm_up_frames();
}

void Player::finish_fade() noexcept {
    if (coming_.renderer() == nullptr) return;
    std::exchange(playing_, std::exchange(coming_, {})).renderer()->retire();
}

void Player::process(float* const* planes, Frames frames, BlockMode mode) noexcept {
    if (playing_.renderer() == nullptr || frames <= 0) return;
    const auto began = std::chrono::steady_clock::now();
    const bool fresh = fresh_.exchange(false);
    if (fresh) {
        finish_fade();
        take_offer();
        finish_fade();
        playing_.renderer()->reset();
    }
    const Frames ramp_frames = fresh ? 0 : fade_frames_;
    playing_.follow(parameters_, ramp_frames);
    coming_.follow(parameters_, ramp_frames);
    bypass_.aim(mode.bypassed ? 1 : parameters_.get(Id::bypass), ramp_frames);
    for (Frames first = 0; first < frames; first += format_.block_frames) {
        play(planes, first, std::min(format_.block_frames, frames - first), mode.offline);
    }

    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    const double seconds = static_cast<double>(frames) / format_.rate;
    const double weight = seconds / (seconds + load_seconds);
    load_.store(static_cast<float>(std::lerp(load(), taken.count() / seconds, weight)),
                std::memory_order_relaxed);
}

void Player::play(float* const* planes, Frames first, Frames frames, bool offline) noexcept {
    for (int c = 0; c < format_.inputs; ++c) {
        std::transform(planes[c] + first, planes[c] + first + frames, plain_[c], real_or_zero);
        const bool sounds = std::ranges::any_of(std::span(plain_[c], frames), [](float sample) {
            return std::abs(sample) > least_sound;
        });
        const Frames left = sounds ? sound_hold_seconds * format_.rate
                                   : sound_frames_[c].load(std::memory_order_relaxed) - frames;
        sound_frames_[c].store(std::max<Frames>(left, 0), std::memory_order_relaxed);
    }
    take_offer();
    playing_.render(plain_, frames, offline, driven_, playing_out_);
    scope_.input.write(driven_.view(format_.inputs, frames));
    if (coming_.renderer() != nullptr)
        coming_.render(plain_, frames, offline, driven_, coming_out_);
    mix(planes, first, frames);
    if (coming_.renderer() != nullptr) {
        fade_position_ += frames;
        if (fade_position_ >= fade_frames_) finish_fade();
    }
    scope_.output.write(AudioView::planar(planes, format_.outputs, first + frames).from(first));
}

void Player::mix(float* const* planes, Frames first, Frames frames) noexcept {
    const bool fades = coming_.renderer() != nullptr;
    const Renderer &from = *playing_.renderer(), &to = fades ? *coming_.renderer() : from;
    const float* const from_dry[most_channels] = {from.bypassed(0), from.bypassed(1)};
    const float* const to_dry[most_channels] = {to.bypassed(0), to.bypassed(1)};
    const PlanarBuffer& to_out = fades ? coming_out_ : playing_out_;
    for (Frames f = 0; f < frames; ++f) {
        const Frames position = fades ? fade_position_ + f : 0;
        const float along = std::clamp(static_cast<float>(position) / fade_frames_, 0.0F, 1.0F);
        const float fade = along * along * (3 - 2 * along), bypass = bypass_.next();
        for (int c = 0; c < format_.outputs; ++c) {
            planes[c][first + f] = blend(blend(playing_out_[c][f], to_out[c][f], fade),
                                         blend(from_dry[c][f], to_dry[c][f], fade), bypass);
        }
    }
}

}  // namespace sincline::plugin
