#include "host/audio_file/joined_reader.hpp"

#include "host/io/console.hpp"
#include "host/io/file_error.hpp"

#include <sincline/resampler.hpp>

#include <algorithm>

namespace sincline::host {
namespace {

/// For each channel of the part, the channels that it feeds.
using Routes = std::vector<std::vector<std::size_t>>;

Routes plan_routes(const AudioInfo& part, const AudioInfo& whole) {
    const auto layout_of = [](const AudioInfo& info) {
        return info.layout.empty() ? flac_layout(info.channels) : info.layout;
    };
    const ChannelLayout from = layout_of(part), to = layout_of(whole);
    Routes routes(static_cast<std::size_t>(part.channels));
    for (std::size_t channel = 0; channel < routes.size(); ++channel) {
        const auto same = channel < from.size() ? std::ranges::find(to, from[channel]) : to.end();
        if (same != to.end()) {
            routes[channel] = {static_cast<std::size_t>(same - to.begin())};
        } else if (whole.channels == 2 && (part.channels == 1 || channel == 2 || channel == 3)) {
            routes[channel] = {0, 1};
        } else {
            routes[channel] = {channel % static_cast<std::size_t>(whole.channels)};
        }
    }
    return routes;
}

class JoinedReader final : public AudioReader {
public:
    JoinedReader(std::string name, AudioInfo whole, NextPart next, bool is_streaming)
        : AudioReader{std::move(name), std::move(whole)},
          next_{std::move(next)},
          is_streaming_{is_streaming} {}

    [[nodiscard]] bool is_streaming() const noexcept override { return is_streaming_; }

private:
    Frames decode(std::span<double> samples) override {
        for (bool has_part = part_ || begin_part(); has_part; has_part = begin_part()) {
            const Frames frames =
                resampler_ ? resample(*resampler_, samples) : read_routed(samples);
            if (frames > 0) return frames;
            add_warnings_of(*part_);
        }
        return 0;
    }

    bool begin_part() {
        part_ = next_(part_.get(),
                      static_cast<double>(position()) / static_cast<double>(info().rate), info());
        if (!part_) return false;
        const AudioInfo& part = part_->info();
        routes_ = part.channels == info().channels ? Routes{} : plan_routes(part, info());
        resampler_.reset();
        if (part.rate != info().rate) {
            try {
                resampler_.emplace(
                    ResampleSpec{.in_rate = part.rate, .out_rate = info().rate},
                    ResamplerConfig{.channels = info().channels, .backend = Backend::cpu});
            } catch (const ConfigError& error) {
                throw FileError{name(), error.what()};
            }
        }
        const bool is_wider = part.channels > info().channels || part.rate > info().rate;
        if (is_wider && position() > 0 && !std::exchange(has_narrowed_, true)) {
            add_warning("changes to " + counted(part.channels, "channel") + " at " +
                        std::to_string(part.rate) + " Hz after " + counted(position(), "frame") +
                        "; that is brought to the format of its start");
        }
        return true;
    }

    Frames read_routed(std::span<double> samples) {
        if (routes_.empty()) return part_->read_some(samples);
        const auto channels = static_cast<std::size_t>(info().channels);
        unrouted_.resize(std::min(samples.size() / channels, step_frames) * routes_.size());
        const auto frames = static_cast<std::size_t>(part_->read_some(unrouted_));
        const double gain =
            std::min(1.0, static_cast<double>(channels) / static_cast<double>(routes_.size()));
        std::fill_n(samples.begin(), frames * channels, 0.0);
        for (std::size_t i = 0; i < frames * routes_.size(); ++i) {
            for (const std::size_t to : routes_[i % routes_.size()]) {
                samples[i / routes_.size() * channels + to] += gain * unrouted_[i];
            }
        }
        return static_cast<Frames>(frames);
    }

    Frames resample(Resampler& resampler, std::span<double> samples) {
        const int channels = info().channels;
        const auto out =
            AudioView::interleaved(samples.data(), channels, std::ssize(samples) / channels);
        for (;;) {
            if (used_ == held_frames_) {
                held_.resize(step_frames * static_cast<std::size_t>(channels));
                held_frames_ = read_routed(held_);
                used_ = 0;
                if (held_frames_ == 0) return resampler.flush(out).produced;
            }
            const auto in = ConstAudioView::interleaved(held_.data(), channels, held_frames_);
            const Progress step = resampler.push(in.from(used_), out);
            if (step.status != Status::ok) throw FileError{name(), describe(step.status)};
            used_ += step.consumed;
            if (step.produced > 0) return step.produced;
        }
    }

    static constexpr std::size_t step_frames = 2048;

    NextPart next_;
    bool is_streaming_;
    std::unique_ptr<AudioReader> part_;
    Routes routes_;  // Empty if the part has the whole's channels.
    std::optional<Resampler> resampler_;
    std::vector<double> unrouted_;
    std::vector<double> held_;  // For the resampler.
    Frames held_frames_ = 0;
    Frames used_ = 0;
    bool has_narrowed_ = false;
};

}  // namespace

std::unique_ptr<AudioReader> join_parts(std::string name, AudioInfo whole, NextPart next,
                                        bool is_streaming) {
    return std::make_unique<JoinedReader>(std::move(name), std::move(whole), std::move(next),
                                          is_streaming);
}

void widen(AudioInfo& whole, const AudioInfo& part) {
    whole.rate = std::max(whole.rate, part.rate);
    if (part.channels > whole.channels) {
        whole.channels = part.channels;
        whole.layout = part.layout;
    }
    whole.bitrate = std::max(whole.bitrate, part.bitrate);
    whole.has_video |= part.has_video;
    if (part.format == whole.format) return;
    const int bits = traits(whole.format).integer_bits, more = traits(part.format).integer_bits;
    const auto needs_double = [](SampleFormat format) {
        return format == SampleFormat::pcm32 || format == SampleFormat::float64;
    };
    if (bits != 0 && more != 0) {
        whole.format = std::max(bits, more) <= 16 ? SampleFormat::pcm16
                       : more > bits              ? part.format
                                                  : whole.format;
    } else {
        whole.format = needs_double(whole.format) || needs_double(part.format)
                           ? SampleFormat::float64
                           : SampleFormat::float32;
    }
}

}  // namespace sincline::host
