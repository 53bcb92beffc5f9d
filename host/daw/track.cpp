#include "host/daw/track.hpp"

namespace sincline::host::daw {
namespace {

double ratio_of(const Clip& clip, std::int64_t mix_rate) {
    return static_cast<double>(mix_rate) / static_cast<double>(clip.rate);
}

Engine make_engine(const Clip& clip, std::int64_t mix_rate, SpeedRange speeds,
                   EngineConfig config) try {
    if (clip.channels != 1 && clip.channels != 2) {
        throw ConfigError{"it has " + std::to_string(clip.channels) +
                          " channels, but a track is mono or stereo"};
    }
    ResampleSpec spec{.in_rate = clip.rate, .out_rate = mix_rate};
    // A fixed ratio is quicker, and at the mix's own rate it leaves the samples untouched.
    if (speeds.slowest != 1 || speeds.fastest != 1) {
        const double ratio = ratio_of(clip, mix_rate);
        spec.variable = RatioRange{ratio / speeds.fastest, ratio / speeds.slowest};
    }
    config.channels = clip.channels;
    // The sound card asks for an amount of output. The filter then reads ahead in the clip, so it
    // adds no delay, whatever the clip's rate.
    config.pace = Pace::output;
    return {{Processor::resampler(spec)}, config};
} catch (const ConfigError& error) {
    throw ConfigError{clip.title + ": " + error.what()};
}

}  // namespace

Track::Track(const Source& source, std::int64_t mix_rate, SpeedRange speeds, EngineConfig config)
    : channels_{source.clip->channels},
      gain_{source.gain},
      ratio_{ratio_of(*source.clip, mix_rate)},
      tape_{source.clip, mix_rate},
      engine_{make_engine(*source.clip, mix_rate, speeds, config)},
      in_(engine_.max_input_frames(config.block_frames) * channels_),
      out_(config.block_frames * channels_) {}

Status Track::cue(Frames position, std::optional<Loop> loop) noexcept {
    tape_.rewind(loop);
    return engine_.seek(position);
}

Status Track::set_speed(double speed, Frames ramp_frames) noexcept {
    return engine_.set_ratio(ratio_ / speed, ramp_frames);
}

Status Track::add_to(std::span<float> bus) noexcept {
    const Frames frames = std::ssize(bus) / 2;
    const Frames needed = engine_.input_frames_for(frames);
    tape_.read(engine_.input_position(), std::span{in_}.first(needed * channels_));
    const Progress step =
        engine_.process(ConstAudioView::interleaved(in_.data(), channels_, needed),
                        AudioView::interleaved(out_.data(), channels_, frames), Submit::later);
    const float gain = gain_;
    if (channels_ == 2) {
        for (Frames i = 0; i < 2 * step.produced; ++i) bus[i] += gain * out_[i];
    } else {
        for (Frames i = 0; i < 2 * step.produced; ++i) bus[i] += gain * out_[i / 2];
    }
    return step.status;
}

}  // namespace sincline::host::daw
