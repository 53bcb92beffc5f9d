#include "host/live/duplex_stream.hpp"

#include "host/audio_file/real_level.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace sincline::host {

void PeakMeter::add(const float* samples, Frames count) noexcept {
    float peak = 0;
    for (Frames index = 0; index < count; ++index) peak = std::max(peak, std::abs(samples[index]));
    // A take() in between only makes one reading count twice.
    if (peak > peak_) peak_ = peak;
}

DuplexStream::DuplexStream(const StreamSetup& in, const StreamSetup& out,
                           std::shared_ptr<CallbackState> shared)
    : in_channels_{in.channels},
      out_channels_{out.channels},
      frames_to_wait_{5 * out.rate},
      fade_frames_{out.rate / 50},
      shared_{std::move(shared)},
      captured_(max_block_frames * in.channels),
      input_{in, [this](const float* block, float*, Frames frames) { capture(block, frames); }},
      output_{out, [this](const float*, float* block, Frames frames) { play(block, frames); }} {}

void DuplexStream::connect(ClockBridge bridge) {
    bridge_ = &owned_bridge_.emplace(std::move(bridge));
}

// The bridge refuses only views that are malformed or have the wrong channels, and these never do.
// It counts the blocks that it loses.

void DuplexStream::capture(const float* samples, Frames frames) noexcept {
    ClockBridge* bridge = bridge_;
    if (!bridge) return;
    const int channels = std::min(in_channels_, out_channels_);
    for (Frames done = 0; done < frames; done += max_block_frames) {
        const Frames count = std::min(frames - done, max_block_frames);
        const std::span piece(samples + done * in_channels_, count * in_channels_);
        // The bridge takes NaN as silence, and counts it.
        std::ranges::transform(piece, captured_.begin(), [](float sample) {
            return std::abs(sample) <= loudest_real_sample
                       ? sample
                       : std::numeric_limits<float>::quiet_NaN();
        });
        float* block = captured_.data();
        shared_->in.add(block, count * in_channels_);
        if (channels < in_channels_) {
            for (Frames frame = 0; frame < count; ++frame) {
                block[frame] = (block[2 * frame] + block[2 * frame + 1]) / 2;
            }
        }
        std::ignore = bridge->push(ConstAudioView::interleaved(block, channels, count));
    }
}

void DuplexStream::play(float* samples, Frames frames) noexcept {
    Frames count = 0;
    if (ClockBridge* bridge = bridge_) {
        const int channels = bridge->output_channels();
        const auto block = AudioView::strided(samples, channels, frames, 1, out_channels_);
        std::ignore = bridge->pull(block);
        // The silence in which the bridge learns the clocks is neither timed nor recorded.
        if (frames_to_wait_ > 0)
            frames_to_wait_ = bridge->stats().playing ? 0 : frames_to_wait_ - frames;
        if (frames_to_wait_ <= 0)
            count = std::min(frames, shared_->most_frames - shared_->played_frames);
        if (channels < out_channels_) {
            for (Frames frame = 0; frame < count; ++frame)
                samples[2 * frame + 1] = samples[2 * frame];
        }
        const std::span played(samples, count * out_channels_);
        fade_in(played);
        shared_->limiter.process(played);
        shared_->out.add(samples, count * out_channels_);
        if (shared_->recorder) shared_->recorder->write(block.slice(0, count));
        shared_->played_frames += count;
    }
    std::fill(samples + count * out_channels_, samples + frames * out_channels_, 0.0F);
}

/// The bridge fades in its input, but an amp's idle offset would still begin with a step.
void DuplexStream::fade_in(std::span<float> samples) noexcept {
    for (; faded_frames_ < fade_frames_ && !samples.empty(); ++faded_frames_) {
        const float gain = static_cast<float>(faded_frames_) / static_cast<float>(fade_frames_);
        for (float& sample : samples.first(out_channels_)) sample *= gain;
        samples = samples.subspan(out_channels_);
    }
}

}  // namespace sincline::host
