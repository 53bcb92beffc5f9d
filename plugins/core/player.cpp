#include "plugins/core/player.hpp"

#include "host/audio_file/real_level.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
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
    const PlanarBuffer between{format.wet_and_dry(), format.block_frames};
    std::tie(in_, playing_out_, coming_out_, silence_, stage_out_) =
        std::tuple{PlanarBuffer{format.inputs, format.block_frames}, between, between, between,
                   PlanarBuffer{format.outputs, format.block_frames}};
    format_ = format;
    fade_frames_ = std::max<Frames>(1, std::llround(fade_seconds * format.rate));
    for (Renderer* old : {offered_.exchange(nullptr), coming_, playing_}) {
        if (old != nullptr && old != &renderer) old->retire();
    }
    playing_ = &renderer;
    coming_ = nullptr;
    release_outputs(true);
    hold(*renderer.output());
    reset();
}

void Player::offer(Renderer& renderer) noexcept {
    if (Renderer* skipped = offered_.exchange(&renderer)) skipped->retire();
}

void Player::take_offer() noexcept {
    if (coming_ != nullptr || offered_.load(std::memory_order_relaxed) == nullptr) return;
    if (output_count_ == outputs_.size()) {
        if (Output& oldest = outputs_.front(); !std::exchange(oldest.is_ending, true)) {
            oldest.tail_frames = std::min(oldest.tail_frames,
                                          fade_frames_ + oldest.stage->engine().latency_frames());
        }
        return;
    }
    coming_ = offered_.exchange(nullptr);
    fade_position_ = -coming_->warm_up_frames();
    hold(*coming_->output());
}

void Player::finish_fade() noexcept {
    if (coming_ != nullptr) std::exchange(playing_, std::exchange(coming_, nullptr))->retire();
}

void Player::hold(OutputStage& stage) noexcept {
    if (!stage.is_playing.exchange(true))
        outputs_[output_count_++] = {&stage, stage.engine().tail_frames()};
}

void Player::release_outputs(bool with_tails) noexcept {
    std::size_t kept = 0;
    for (const Output& output : std::span{outputs_}.first(output_count_)) {
        if (feed_of(output.stage) != nullptr || (!with_tails && output.tail_frames > 0)) {
            outputs_[kept++] = output;
        } else {
            output.stage->is_playing = false;
        }
    }
    output_count_ = kept;
}

PlanarBuffer* Player::feed_of(const OutputStage* stage) noexcept {
    if (stage == playing_->output().get()) return &playing_out_;
    return coming_ != nullptr && stage == coming_->output().get() ? &coming_out_ : nullptr;
}

void Player::follow(bool bypassed) noexcept {
    // In this order, since a new generation begins before any of its values is set.
    Values values = parameters_.all();
    const std::uint32_t generation = parameters_.generation();
    if (bypassed) values[Id::bypass] = 1;
    for (Renderer* renderer : {playing_, coming_}) {
        if (renderer != nullptr) renderer->rig().follow(values, generation, fade_frames_);
    }
    for (const Output& output : std::span{outputs_}.first(output_count_))
        output.stage->follow(output.is_ending ? muted(values) : values, generation, fade_frames_);
}

void Player::process(float* const* planes, Frames frames, BlockMode mode) noexcept {
    if (playing_ == nullptr || frames <= 0) return;
    const auto began = std::chrono::steady_clock::now();
    if (fresh_.exchange(false)) {
        finish_fade();
        release_outputs(true);
        take_offer();
        finish_fade();
        release_outputs(true);
        playing_->rig().engine().reset();
        playing_->output()->engine().reset();
    }
    for (Frames first = 0; first < frames; first += format_.block_frames) {
        play(planes, first, std::min(format_.block_frames, frames - first), mode);
    }

    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    const double seconds = static_cast<double>(frames) / format_.rate;
    const double weight = seconds / (seconds + load_seconds);
    load_.store(static_cast<float>(std::lerp(load(), taken.count() / seconds, weight)),
                std::memory_order_relaxed);
}

void Player::take_input(float* const* planes, Frames first, Frames frames) noexcept {
    for (int c = 0; c < format_.inputs; ++c) {
        std::transform(planes[c] + first, planes[c] + first + frames, in_[c], real_or_zero);
        const bool sounds = std::ranges::any_of(
            std::span(in_[c], frames), [](float sample) { return std::abs(sample) > least_sound; });
        const Frames left = sounds ? sound_hold_seconds * format_.rate
                                   : sound_frames_[c].load(std::memory_order_relaxed) - frames;
        sound_frames_[c].store(std::max<Frames>(left, 0), std::memory_order_relaxed);
    }
    scope_.input.write(in_.view(frames), gain_of(playing_->rig().values()[Id::input_gain]));
}

/// Each renderer's share goes to its own output stage.
void Player::fade(Frames frames) noexcept {
    const bool joins = playing_->output() == coming_->output();
    for (Frames f = 0; f < frames; ++f) {
        const float along =
            std::clamp(static_cast<float>(fade_position_ + f) / fade_frames_, 0.0F, 1.0F);
        const float share = along * along * (3 - 2 * along);
        for (int c = 0; c < playing_out_.channels(); ++c) {
            coming_out_[c][f] *= share;
            playing_out_[c][f] = playing_out_[c][f] * (1 - share) + (joins ? coming_out_[c][f] : 0);
        }
    }
    fade_position_ += frames;
}

void Player::play(float* const* planes, Frames first, Frames frames, BlockMode mode) noexcept {
    take_offer();
    follow(mode.bypassed);
    take_input(planes, first, frames);
    playing_->render(in_.view(frames), playing_out_.view(frames), mode.offline);
    if (coming_ != nullptr) {
        coming_->render(in_.view(frames), coming_out_.view(frames), mode.offline);
        fade(frames);
    }
    for (int c = 0; c < format_.outputs; ++c) std::fill_n(planes[c] + first, frames, 0);
    for (Output& output : std::span{outputs_}.first(output_count_)) {
        PlanarBuffer* const feed = feed_of(output.stage);
        if (feed == nullptr) output.tail_frames -= frames;
        // On the CPU, no block is lost.
        std::ignore = output.stage->engine().process(
            (feed != nullptr ? *feed : silence_).view(frames), stage_out_.view(frames));
        for (int c = 0; c < format_.outputs; ++c) {
            float* const sum = planes[c] + first;
            std::transform(sum, sum + frames, stage_out_[c], sum, std::plus{});
        }
    }
    if (coming_ != nullptr && fade_position_ >= fade_frames_) finish_fade();
    release_outputs(false);
    scope_.output.write(AudioView::planar(planes, format_.outputs, first + frames).from(first));
}

}  // namespace sincline::plugin
