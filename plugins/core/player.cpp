#include "plugins/core/player.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace sincline::plugin {
namespace {

constexpr double fade_seconds = 0.03;  // of gains too
constexpr double load_seconds = 0.5;   // that the load is averaged over

/// Exact at both ends.
float blend(float from, float to, float share) noexcept {
    return from * (1 - share) + to * share;
}

}  // namespace

void Player::Ramp::aim(float target, Frames frames) noexcept {
    if (target == target_ && frames > 0) return;
    step_ = frames > 0 ? (target - now()) / frames : 0;
    target_ = target;
    left_ = frames;
}

void Player::start(Voice& voice) {
    const Format& format = voice.recipe().format;
    Planes plain{format.block_frames}, driven{format.block_frames};
    plain_ = std::move(plain);
    driven_ = std::move(driven);
    format_ = format;
    fade_frames_ = std::max<Frames>(1, std::llround(fade_seconds * format.rate));
    for (Voice* old : {offered_.exchange(nullptr), std::exchange(coming_, nullptr),
                       std::exchange(playing_, &voice)}) {
        if (old != nullptr && old != &voice) old->retire();
    }
    reset();
}

void Player::offer(Voice& voice) noexcept {
    if (Voice* skipped = offered_.exchange(&voice)) skipped->retire();
}

void Player::take_offer() noexcept {
    if (coming_ != nullptr) return;
    coming_ = offered_.exchange(nullptr);
    if (coming_ != nullptr) fade_position_ = -coming_->warm_up_frames();
}

void Player::finish_fade() noexcept {
    if (coming_ != nullptr) std::exchange(playing_, std::exchange(coming_, nullptr))->retire();
}

void Player::aim(Frames ramp_frames) noexcept {
    input_gain_.aim(gain_of(parameters_.get(Id::input_gain)), ramp_frames);
    output_gain_.aim(gain_of(parameters_.get(Id::output_gain)), ramp_frames);
    mix_.aim(parameters_.get(Id::mix) / 100, ramp_frames);
    bypass_.aim(parameters_.get(Id::bypass), ramp_frames);
    normalize_.aim(parameters_.get(Id::normalize), ramp_frames);
    normalize_response_.aim(parameters_.get(Id::normalize_response), ramp_frames);
}

void Player::process(float* const* planes, Frames frames, bool offline) noexcept {
    if (playing_ == nullptr || frames <= 0) return;
    const auto began = std::chrono::steady_clock::now();
    const bool fresh = fresh_.exchange(false);
    if (fresh) {
        finish_fade();
        take_offer();
        finish_fade();
        playing_->reset();
    }
    aim(fresh ? 0 : fade_frames_);
    for (Frames first = 0; first < frames; first += format_.block_frames) {
        play(planes, first, std::min(format_.block_frames, frames - first), offline);
    }

    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    const double seconds = static_cast<double>(frames) / format_.rate;
    const double weight = seconds / (seconds + load_seconds);
    load_.store(static_cast<float>(std::lerp(load(), taken.count() / seconds, weight)),
                std::memory_order_relaxed);
}

void Player::play(float* const* planes, Frames first, Frames frames, bool offline) noexcept {
    for (Frames f = 0; f < frames; ++f) {
        const float gain = input_gain_.next();
        for (int c = 0; c < format_.inputs; ++c) {
            // The engine would drop a bad sample, but the dry path would not.
            const float sample = planes[c][first + f];
            plain_[c][f] = std::abs(sample) <= 1e30F ? sample : 0;
            driven_[c][f] = plain_[c][f] * gain;
        }
    }
    take_offer();
    const AudioView driven = driven_.view(format_.inputs, frames);
    playing_->render(plain_, driven, offline);
    if (coming_ != nullptr) coming_->render(plain_, driven, offline);
    mix(planes, first, frames);
    if (coming_ != nullptr) {
        fade_position_ += frames;
        if (fade_position_ >= fade_frames_) finish_fade();
    }

    scope_.input.write(driven);
    scope_.output.write(AudioView::planar(planes, format_.outputs, first + frames).from(first));
}

void Player::mix(float* const* planes, Frames first, Frames frames) noexcept {
    struct Paths {
        const float* dry;
        const float* wet;
    };
    const Voice& next = coming_ != nullptr ? *coming_ : *playing_;
    std::array<Paths, most_channels> from{}, to{};
    for (int c = 0; c < format_.outputs; ++c) {
        from[c] = {playing_->dry(c), playing_->wet(c)};
        to[c] = {next.dry(c), next.wet(c)};
    }
    for (Frames f = 0; f < frames; ++f) {
        const Frames position = coming_ != nullptr ? fade_position_ + f : 0;
        const float along = std::clamp(static_cast<float>(position) / fade_frames_, 0.0F, 1.0F);
        const float fade = along * along * (3 - 2 * along);
        const float model = normalize_.next(), response = normalize_response_.next();
        const float share = mix_.next(), gain = output_gain_.next(), bypass = bypass_.next();
        const float from_gain = playing_->normal_gain(model, response);
        const float to_gain = next.normal_gain(model, response);
        for (int c = 0; c < format_.outputs; ++c) {
            const float dry = blend(from[c].dry[f], to[c].dry[f], fade);
            const float wet = blend(from[c].wet[f] * from_gain, to[c].wet[f] * to_gain, fade);
            planes[c][first + f] = blend(blend(dry, wet, share) * gain, dry, bypass);
        }
    }
}

}  // namespace sincline::plugin
