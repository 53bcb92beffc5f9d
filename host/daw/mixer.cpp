#include "host/daw/mixer.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::host::daw {
namespace {

/// Makes the call on every group, so that they stay together, and gives the last failure.
template <class Call>
Status on_each(std::vector<TrackGroup>& groups, Call call) noexcept {
    Status result = Status::ok;
    for (TrackGroup& group : groups) {
        if (const Status status = call(group); status != Status::ok) result = status;
    }
    return result;
}

/// Also notes the group of each track.
std::vector<std::vector<Source>> group_tracks(const std::vector<Source>& sources,
                                              std::vector<std::size_t>& group_of) {
    const auto is_plain = [](const Source& source) { return source.effects.steps().empty(); };
    std::vector<std::vector<Source>> groups;
    for (const Source& source : sources) {
        const auto found = std::ranges::find_if(groups, [&](const std::vector<Source>& group) {
            int channels = source.clip->channels;
            for (const Source& other : group) channels += other.clip->channels;
            return is_plain(source) && is_plain(group.front()) &&
                   group.front().clip->rate == source.clip->rate && channels <= max_mix_channels;
        });
        group_of.push_back(found - groups.begin());
        (found == groups.end() ? groups.emplace_back() : *found).push_back(source);
    }
    return groups;
}

/// One stereo chain is too little work for a GPU, and inside the callback it needs no buffering.
Engine make_master(const MixerConfig& config, int bus_channels) {
    const std::int64_t rate = config.rate;
    const BuiltChain master = config.master.build(rate, 2);
    std::vector chain = master.processors;
    if (bus_channels == 4) {
        std::vector send = config.send.build(rate, 2).processors;
        send.insert(send.begin(), Processor::mix(rate, {{0, 0, 1, 0}, {0, 0, 0, 1}}));
        // Branches are lined up, so the send's latency is compensated.
        const std::vector<Processor> branches[] = {
            {Processor::mix(rate, {{1, 0, 0, 0}, {0, 1, 0, 0}})}, send};
        chain.insert(chain.begin(), Processor::parallel(rate, 4, branches));
    }
    if (master.outputs != 2 || master.out_rate != rate)
        throw ConfigError{"the master must end in stereo, at the mix's rate"};
    return {chain,
            {.channels = bus_channels,
             .block_frames = config.engine.block_frames,
             .backend = Backend::cpu,
             .direct_on_cpu = true}};
}

}  // namespace

Mixer::Mixer(const std::vector<Source>& sources, const MixerConfig& config)
    : config_{config},
      bus_channels_{config.send.steps().empty() ? 2 : 4},
      master_{make_master(config, bus_channels_)},
      bus_(bus_channels_ * config.engine.block_frames),
      fade_{config.rate / fades_per_second + 1},
      level_{fade_} {
    if (sources.empty()) throw ConfigError{"a mix needs at least one track"};
    const std::vector<std::vector<Source>> grouped = group_tracks(sources, group_of_);
    EngineConfig each = config.engine;
    // When the worker is late, it is late for every engine at once.
    each.rescue_budget /= static_cast<double>(grouped.size());
    groups_.reserve(grouped.size());
    for (const std::vector<Source>& group : grouped)
        groups_.emplace_back(group, config.rate, bus_channels_, config.speeds, each);
    // It is buffering alone, so on one back end it is the same for all.
    track_latency_ = groups_.front().engine().latency_frames();
}

Status Mixer::process(std::span<float> out) noexcept {
    Status status = out.size() % 2 == 0 ? Status::ok : Status::invalid_view;
    while (!out.empty() && status == Status::ok) {
        const auto block =
            out.first(std::min<Frames>(std::ssize(out), 2 * config_.engine.block_frames));
        status = mix(block);
        // After the block, since a seek would drop the parameter changes that wait for it.
        if (status == Status::ok && pending_ && level_ == 0) status = jump(*pending_);
        out = out.subspan(block.size());
    }
    return status;
}

Status Mixer::mix(std::span<float> out) noexcept {
    const Frames frames = std::ssize(out) / 2;
    const auto bus = std::span{bus_}.first(frames * bus_channels_);
    std::ranges::fill(bus, 0.0F);
    const Status status = on_each(groups_, [&](TrackGroup& group) { return group.add_to(bus); });
    // Only now is the worker woken. It finds every track's chunk, and they share their launches.
    for (TrackGroup& group : groups_) group.engine().submit();

    apply_fade(bus);
    const Progress step =
        master_.process(ConstAudioView::interleaved(bus.data(), bus_channels_, frames),
                        AudioView::interleaved(out.data(), 2, frames));
    return status != Status::ok ? status : step.status;
}

bool Mixer::is_valid(const Cue& cue) const noexcept {
    constexpr Frames last = Frames{1} << 40;
    if (cue.position < 0 || cue.position > last) return false;
    if (!cue.loop) return true;
    const auto [start, end] = *cue.loop;
    return start >= 0 && start < end && end <= last && end - start >= shortest_loop(config_.rate);
}

Status Mixer::cue(const Cue& cue) noexcept {
    if (!is_valid(cue)) return Status::out_of_range;
    master_.reset();
    return cue_tracks(cue);
}

Status Mixer::cue_tracks(const Cue& cue) noexcept {
    const auto loop = cue.loop && cue.position < cue.loop->end ? cue.loop : std::nullopt;
    const Status status =
        on_each(groups_, [&](TrackGroup& group) { return group.cue(cue.position, loop); });
    level_ = fade_;
    wait_ = 0;
    pending_.reset();
    // A seek takes an engine back to the ratio of its rates.
    return status != Status::ok ? status : set_speed(speed_);
}

Status Mixer::seek(const Cue& cue) noexcept {
    if (!is_valid(cue)) return Status::out_of_range;
    pending_ = cue;
    return Status::ok;
}

Status Mixer::jump(Cue cue) noexcept {
    if (cue.loop && cue.position >= cue.loop->end) cue.loop.reset();
    // It fades in over what comes before, so that a note at the position keeps its attack.
    const Frames run_up = std::min<Frames>(cue.position, std::llround(fade_ * speed_));
    // The master plays on, so a reverb rings across the jump.
    const Status status = cue_tracks({cue.position - run_up, cue.loop});
    level_ = std::max<Frames>(fade_ - std::llround(run_up / speed_), 0);
    wait_ = track_latency_;
    return status;
}

Status Mixer::set_speed(double speed, Frames ramp_frames) noexcept {
    const auto [slowest, fastest] = config_.speeds;
    if (!(speed >= slowest && speed <= fastest)) return Status::bad_ratio;
    if (slowest == fastest) return Status::ok;
    // A ramp is straight in speed, so the same one moves every track by the same time.
    const Status status =
        on_each(groups_, [&](TrackGroup& group) { return group.set_speed(speed, ramp_frames); });
    if (status == Status::ok) speed_ = speed;
    return status;
}

Status Mixer::set_parameter(std::size_t track, const ParameterChange& change) noexcept {
    return track < tracks() ? groups_[group_of_[track]].set_parameter(change)
                            : Status::bad_parameter;
}

void Mixer::set_offline(bool offline) noexcept {
    for (TrackGroup& group : groups_) group.engine().set_offline(offline);
}

// Not a Processor::gain(), whose straight glide has corners that are heard in so short a fade.
void Mixer::apply_fade(std::span<float> bus) noexcept {
    for (std::size_t i = 0; i < bus.size(); i += bus_channels_) {
        const float gain = fade_gain(level_, fade_);
        for (float& sample : bus.subspan(i, bus_channels_)) sample *= gain;
        const Frames step = pending_ ? -1 : wait_ > 0 ? 0 : 1;
        level_ = std::clamp<Frames>(level_ + step, 0, fade_);
        wait_ = std::max<Frames>(wait_ - 1, 0);
    }
}

}  // namespace sincline::host::daw
