#include "host/cli/clean_reader.hpp"

#include "host/audio_file/headroom.hpp"
#include "host/audio_file/wav_markers.hpp"
#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sincline::host {
namespace {

std::vector<int> pick_channels(const AudioReader& source, const InputOptions& options) {
    const int channels = source.info().channels;
    std::vector<int> all(static_cast<std::size_t>(channels));
    std::iota(all.begin(), all.end(), 0);
    std::vector<int> picked = options.channels.empty() ? all : options.channels;
    if (const int last = std::ranges::max(picked); last >= channels) {
        throw FileError{source.name(), "has " + counted(channels, "channel") +
                                           ", so --channels cannot take number " +
                                           std::to_string(last + 1)};
    }
    if (picked == all && (!options.mono || channels == 1)) picked.clear();
    return picked;
}

AudioInfo describe_clean(const AudioReader& source, const InputOptions& options,
                         std::optional<Frames> frames) {
    AudioInfo info = source.info();
    if (frames) info.frames = frames;
    if (!pick_channels(source, options).empty()) {
        const int channels = options.channels_left(info.channels);
        info.bitrate = info.bitrate * channels / info.channels;
        info.channels = channels;
        forget_channels(info);
    }
    return info;
}

}  // namespace

CleanReader::CleanReader(std::unique_ptr<AudioReader> source, const InputOptions& options,
                         std::optional<Frames> frames, double largest)
    : AudioReader{source->name(), describe_clean(*source, options, frames)},
      source_{std::move(source)},
      counted_frames_{frames},
      largest_{largest},
      picked_{pick_channels(*source_, options)} {}

Frames CleanReader::decode(std::span<double> samples) {
    const Frames frames = picked_.empty() ? read_finite(samples) : read_picked(samples);
    // A live pipe may never end, so it is judged once it has gone on for a while.
    constexpr Frames live_seconds = 10;
    const bool is_live = is_streaming() && !info().frames;
    if (frames == 0 || (is_live && position() > live_seconds * info().rate)) refuse_cancelling();
    if (counted_frames_ &&
        (frames == 0 ? position() != *counted_frames_ : position() + frames > *counted_frames_)) {
        throw FileError{name(), "changed its length while it was read"};
    }
    if (frames > 0) return frames;
    add_warnings_of(*source_);
    if (bad_samples_ > 0) {
        add_warning("took " + counted(bad_samples_, "sample") +
                    " as zero for being NaN, infinite or larger than " +
                    (largest_ == max_sample ? "1e30" : decimal(largest_, 0)));
    }
    return 0;
}

Frames CleanReader::read_finite(std::span<double> samples) {
    const Frames frames = source_->read_some(samples);
    samples = samples.first(static_cast<std::size_t>(frames * source_->info().channels));
    if (traits(info().format).integer_bits != 0 || !exceeds(samples, largest_)) return frames;
    for (double& sample : samples) {
        if (std::abs(sample) <= largest_) continue;
        sample = 0;
        ++bad_samples_;
    }
    return frames;
}

Frames CleanReader::read_picked(std::span<double> samples) {
    constexpr std::size_t cached_samples = 1 << 15;
    const auto channels = static_cast<std::size_t>(source_->info().channels);
    unmixed_.resize(cached_samples);
    const std::size_t room = std::min(samples.size() / static_cast<std::size_t>(info().channels),
                                      cached_samples / channels);
    const auto frames = static_cast<std::size_t>(read_finite({unmixed_.data(), room * channels}));
    if (mixes()) {
        mix(samples.first(frames));
    } else {
        for (std::size_t i = 0, done = 0; i < frames; ++i) {
            const double* frame = &unmixed_[i * channels];
            for (const int channel : picked_) samples[done++] = frame[channel];
        }
    }
    return static_cast<Frames>(frames);
}

void CleanReader::mix(std::span<double> samples) {
    const auto channels = static_cast<std::size_t>(source_->info().channels);
    const auto count = static_cast<double>(picked_.size());
    if (channels == 2 && picked_ == std::vector{0, 1}) {
        for (std::size_t i = 0; i < samples.size(); ++i) {
            samples[i] = (unmixed_[2 * i] + unmixed_[2 * i + 1]) / 2;
        }
    } else {
        for (std::size_t i = 0; i < samples.size(); ++i) {
            const double* frame = &unmixed_[i * channels];
            double sum = 0;
            for (const int channel : picked_) sum += frame[channel];
            samples[i] = sum / count;
        }
    }
    constexpr std::size_t stride = 13;
    for (std::size_t i = 0; i < samples.size(); i += stride, ++measured_frames_) {
        const double* frame = &unmixed_[i * channels];
        for (const int channel : picked_) channel_energy_ += frame[channel] * frame[channel];
        mix_energy_ += samples[i] * samples[i];
    }
}

void CleanReader::refuse_cancelling() const {
    // Channels that have nothing in common keep this much. Cancelling is 20 dB below that.
    const auto count = static_cast<double>(picked_.size());
    constexpr double silence = 1e-8;
    constexpr std::int64_t least_frames = 8;
    if (measured_frames_ < least_frames ||
        channel_energy_ <= silence * count * static_cast<double>(measured_frames_) ||
        100 * mix_energy_ > channel_energy_ / (count * count)) {
        return;
    }
    throw FileError{name(),
                    "its channels cancel when they are averaged, as one has the opposite polarity; "
                    "take one with --channels 1"};
}

}  // namespace sincline::host
