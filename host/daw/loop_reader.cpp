#include "host/daw/loop_reader.hpp"

#include <algorithm>
#include <limits>

namespace sincline::host::daw {

LoopReader::LoopReader(std::shared_ptr<const Clip> clip, std::int64_t mix_rate)
    : clip_{std::move(clip)}, mix_rate_{mix_rate}, fade_{clip_->rate / fades_per_second} {
    rewind({});
}

void LoopReader::rewind(std::optional<Loop> loop) noexcept {
    loop_ = loop;
    begin_pass(0);
}

Frames LoopReader::nearest_frame(Frames mix_frames) const noexcept {
    const Frames seconds = mix_frames / mix_rate_, rest = mix_frames % mix_rate_;
    return seconds * clip_->rate + (rest * clip_->rate + mix_rate_ / 2) / mix_rate_;
}

void LoopReader::begin_pass(std::int64_t pass) noexcept {
    // A loop is seldom a whole number of this clip's frames. Adding up a rounded length would
    // drift, so each pass is placed from the exact total.
    const Frames length = loop_ ? loop_->end - loop_->start : 0;
    pass_ = pass;
    shift_ = nearest_frame(pass * length);
    next_shift_ = nearest_frame((pass + 1) * length);
    seam_ = loop_ ? next_shift_ + nearest_frame(loop_->start) : std::numeric_limits<Frames>::max();
}

void LoopReader::read(Frames first, std::span<float> samples) noexcept {
    const int channels = clip_->channels;
    for (Frames at = first; !samples.empty();) {
        while (at >= seam_) begin_pass(pass_ + 1);
        const Frames count = std::min<Frames>(std::ssize(samples) / channels, seam_ - at);
        copy(at - shift_, samples.first(count * channels));

        // A pass fades into what comes before the loop's start, so the downbeat is left whole.
        for (Frames frame = std::max(at, seam_ - fade_); frame < at + count; ++frame) {
            const float kept = fade_gain(seam_ - frame, fade_);
            for (int c = 0; c < channels; ++c) {
                float& mixed = samples[(frame - at) * channels + c];
                mixed = kept * mixed + (1 - kept) * sample(frame - next_shift_, c);
            }
        }
        at += count;
        samples = samples.subspan(count * channels);
    }
}

void LoopReader::copy(Frames first, std::span<float> samples) const noexcept {
    const std::span all{clip_->samples};
    const auto rest = all.subspan(std::min(first, clip_->frames()) * clip_->channels);
    const auto present = rest.first(std::min(rest.size(), samples.size()));
    std::fill(std::ranges::copy(present, samples.begin()).out, samples.end(), 0.0F);
}

float LoopReader::sample(Frames frame, int channel) const noexcept {
    const bool is_inside = frame >= 0 && frame < clip_->frames();
    return is_inside ? clip_->samples[frame * clip_->channels + channel] : 0;
}

}  // namespace sincline::host::daw
