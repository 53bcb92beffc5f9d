#include "host/daw/track_group.hpp"

#include <algorithm>

namespace sincline::host::daw {
namespace {

double ratio_of(const Clip& clip, std::int64_t mix_rate) {
    return static_cast<double>(mix_rate) / static_cast<double>(clip.rate);
}

int count_channels(std::span<const Source> sources) {
    int channels = 0;
    for (const Source& source : sources) {
        const Clip& clip = *source.clip;
        if (clip.channels != 1 && clip.channels != 2) {
            throw ConfigError{clip.title + ": it has " + std::to_string(clip.channels) +
                              " channels, but a track is mono or stereo"};
        }
        channels += clip.channels;
    }
    return channels;
}

Engine make_engine(const Clip& clip, int channels, std::int64_t mix_rate, SpeedRange speeds,
                   EngineConfig config) try {
    ResampleSpec spec{.in_rate = clip.rate, .out_rate = mix_rate};
    // A fixed ratio is quicker, and at the mix's own rate it leaves the samples untouched.
    if (speeds.slowest != 1 || speeds.fastest != 1) {
        const double ratio = ratio_of(clip, mix_rate);
        spec.variable = RatioRange{ratio / speeds.fastest, ratio / speeds.slowest};
    }
    config.channels = channels;
    // The sound card asks for an amount of output. The filter then reads ahead in the clip, so it
    // adds no delay, whatever the clip's rate.
    config.pace = Pace::output;
    return {{Processor::resampler(spec)}, config};
} catch (const ConfigError& error) {
    throw ConfigError{clip.title + ": " + error.what()};
}

}  // namespace

TrackGroup::TrackGroup(std::span<const Source> sources, std::int64_t mix_rate, SpeedRange speeds,
                       EngineConfig config)
    : channels_{count_channels(sources)},
      ratio_{ratio_of(*sources.front().clip, mix_rate)},
      engine_{make_engine(*sources.front().clip, channels_, mix_rate, speeds, config)},
      read_(engine_.max_input_frames(config.block_frames) * 2),
      in_(engine_.max_input_frames(config.block_frames) * channels_),
      out_(config.block_frames * channels_) {
    for (const Source& source : sources) {
        tracks_.push_back({{source.clip, mix_rate}, source.clip->channels, source.gain});
    }
}

Status TrackGroup::cue(Frames position, std::optional<Loop> loop) noexcept {
    for (Track& track : tracks_) track.reader.rewind(loop);
    return engine_.seek(position);
}

Status TrackGroup::set_speed(double speed, Frames ramp_frames) noexcept {
    return engine_.set_ratio(ratio_ / speed, ramp_frames);
}

Status TrackGroup::add_to(std::span<float> bus) noexcept {
    const Frames frames = std::ssize(bus) / 2;
    const Frames needed = engine_.input_frames_for(frames);
    float* in = in_.data();
    for (Track& track : tracks_) {
        track.reader.read(engine_.input_position(),
                          std::span{read_}.first(needed * track.channels));
        if (track.channels == 1) std::copy_n(read_.data(), needed, in);
        for (Frames f = 0; track.channels == 2 && f < needed; ++f) {
            in[f] = read_[2 * f];
            in[needed + f] = read_[2 * f + 1];
        }
        in += needed * track.channels;
    }

    const Progress step = engine_.process(
        ConstAudioView::strided(in_.data(), channels_, needed, needed, 1),
        AudioView::strided(out_.data(), channels_, frames, frames, 1), Submit::later);

    const float* left = out_.data();
    for (const Track& track : tracks_) {
        const float* right = left + frames * (track.channels - 1);
        const float gain = track.gain;
        for (Frames f = 0; f < step.produced; ++f) {
            bus[2 * f] += gain * left[f];
            bus[2 * f + 1] += gain * right[f];
        }
        left = right + frames;
    }
    // The engine counts a lost chunk, and the mix must play on. Offline, none is lost.
    return step.status == Status::lost ? Status::ok : step.status;
}

}  // namespace sincline::host::daw
