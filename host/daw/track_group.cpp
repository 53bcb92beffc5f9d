#include "host/daw/track_group.hpp"

#include <algorithm>
#include <functional>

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

/// From what each track gives to the bus. A mono track is heard on both sides.
Processor make_mixdown(std::span<const Source> sources, std::int64_t rate, int bus_channels) {
    std::vector<std::vector<float>> matrix(bus_channels);
    for (const Source& source : sources) {
        const BuiltChain effects = source.effects.build(rate, source.clip->channels);
        if (effects.outputs > 2 || effects.out_rate != rate)
            throw ConfigError{"its effects must end in mono or stereo, at the mix's rate"};
        for (int row = 0; row < bus_channels; ++row) {
            const float gain = row < 2 ? source.gain : source.gain * source.send;
            for (int c = 0; c < effects.outputs; ++c)
                matrix[row].push_back(effects.outputs == 1 || c == row % 2 ? gain : 0);
        }
    }
    return Processor::mix(rate, matrix);
}

Engine make_engine(std::span<const Source> sources, int channels, std::int64_t mix_rate,
                   int bus_channels, SpeedRange speeds, EngineConfig config) try {
    const Clip& clip = *sources.front().clip;
    ResampleSpec spec{.in_rate = clip.rate, .out_rate = mix_rate};
    // A fixed ratio is quicker, and at the mix's own rate it leaves the samples untouched.
    if (speeds.slowest != 1 || speeds.fastest != 1) {
        const double ratio = ratio_of(clip, mix_rate);
        spec.variable = RatioRange{ratio / speeds.fastest, ratio / speeds.slowest};
    }
    std::vector chain = sources.front().effects.build(mix_rate, channels).processors;
    chain.insert(chain.begin(), Processor::resampler(spec));
    chain.push_back(make_mixdown(sources, mix_rate, bus_channels));
    config.channels = channels;
    // The sound card asks for an amount of output. The chain then reads ahead in the clip, so it
    // adds no delay, whatever the clip's rate and effects.
    config.pace = Pace::output;
    return {chain, config};
} catch (const ConfigError& error) {
    throw ConfigError{sources.front().clip->title + ": " + error.what()};
}

}  // namespace

TrackGroup::TrackGroup(std::span<const Source> sources, std::int64_t mix_rate, int bus_channels,
                       SpeedRange speeds, EngineConfig config)
    : channels_{count_channels(sources)},
      ratio_{ratio_of(*sources.front().clip, mix_rate)},
      effects_{static_cast<int>(sources.front().effects.steps().size())},
      engine_{make_engine(sources, channels_, mix_rate, bus_channels, speeds, config)},
      read_(engine_.max_input_frames(config.block_frames) * 2),
      in_(engine_.max_input_frames(config.block_frames) * channels_),
      out_(config.block_frames * bus_channels) {
    for (const Source& source : sources)
        tracks_.push_back({{source.clip, mix_rate}, source.clip->channels});
}

Status TrackGroup::cue(Frames position, std::optional<Loop> loop) noexcept {
    for (Track& track : tracks_) track.reader.rewind(loop);
    position_ = position;
    return engine_.seek(position);
}

Status TrackGroup::set_speed(double speed, Frames ramp_frames) noexcept {
    return engine_.set_ratio(ratio_ / speed, ramp_frames);
}

Status TrackGroup::set_parameter(ParameterChange change) noexcept {
    if (change.processor < 0 || change.processor >= effects_) return Status::bad_parameter;
    ++change.processor;  // The resampler comes first.
    if (change.frame) *change.frame += position_;
    return engine_.set_parameter(change);
}

Status TrackGroup::add_to(std::span<float> bus) noexcept {
    const Frames frames = std::ssize(bus) / engine_.output_channels();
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
        AudioView::interleaved(out_.data(), engine_.output_channels(), frames), Submit::later);
    position_ += frames;
    std::ranges::transform(bus, out_, bus.begin(), std::plus{});
    // The engine counts a lost chunk, and the mix must play on. Offline, none is lost.
    return step.status == Status::lost ? Status::ok : step.status;
}

}  // namespace sincline::host::daw
