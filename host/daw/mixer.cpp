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

std::vector<std::vector<Source>> group_by_rate(const std::vector<Source>& sources) {
    std::vector<std::vector<Source>> groups;
    for (const Source& source : sources) {
        const auto found = std::ranges::find_if(groups, [&](const std::vector<Source>& group) {
            return group.front().clip->rate == source.clip->rate &&
                   group.size() < TrackGroup::most_tracks;
        });
        (found == groups.end() ? groups.emplace_back() : *found).push_back(source);
    }
    return groups;
}

}  // namespace

Mixer::Mixer(const std::vector<Source>& sources, const MixerConfig& config)
    : config_{config},
      tracks_{sources.size()},
      fade_{config.rate / fades_per_second + 1},
      level_{fade_} {
    if (sources.empty()) throw ConfigError{"a mix needs at least one track"};
    const std::vector<std::vector<Source>> by_rate = group_by_rate(sources);
    EngineConfig each = config.engine;
    // When the worker is late, it is late for every engine at once.
    each.rescue_budget /= static_cast<double>(by_rate.size());
    groups_.reserve(by_rate.size());
    for (const std::vector<Source>& group : by_rate) {
        groups_.emplace_back(group, config.rate, config.speeds, each);
        latency_ = std::max(latency_, groups_.back().engine().latency_frames());
    }
    bus_.resize(2 * (config.engine.block_frames + latency_));
}

Status Mixer::process(std::span<float> out) noexcept {
    Status status = out.size() % 2 == 0 ? Status::ok : Status::invalid_view;
    while (!out.empty() && status == Status::ok) {
        const auto block = out.first(std::min(std::ssize(out), 2 * config_.engine.block_frames));
        if (pending_ && level_ == 0) status = jump(*pending_);
        if (status == Status::ok) status = mix(block);
        apply_fade(block);
        out = out.subspan(block.size());
    }
    return status;
}

Status Mixer::mix(std::span<float> out) noexcept {
    const Status status = on_each(groups_, [&](TrackGroup& group) {
        // Latency compensation: a track that comes early is added that much further along the bus.
        const Frames early = latency_ - group.engine().latency_frames();
        return group.add_to(std::span{bus_}.subspan(2 * early, out.size()));
    });
    // Only now is the worker woken. It finds every track's chunk, and makes one launch of them.
    for (TrackGroup& group : groups_) group.engine().submit();

    std::copy_n(bus_.begin(), out.size(), out.begin());
    const auto early = std::span{bus_}.subspan(out.size());
    std::fill(std::ranges::copy(early, bus_.begin()).out, bus_.end(), 0.0F);
    return status;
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
    const auto loop = cue.loop && cue.position < cue.loop->end ? cue.loop : std::nullopt;
    const Status status =
        on_each(groups_, [&](TrackGroup& group) { return group.cue(cue.position, loop); });
    std::ranges::fill(bus_, 0.0F);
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
    const Status status = this->cue({cue.position - run_up, cue.loop});
    level_ = std::max<Frames>(fade_ - std::llround(run_up / speed_), 0);
    wait_ = latency_;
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

void Mixer::set_offline(bool offline) noexcept {
    for (TrackGroup& group : groups_) group.engine().set_offline(offline);
}

void Mixer::apply_fade(std::span<float> out) noexcept {
    for (std::size_t i = 0; i < out.size(); i += 2) {
        const float gain = fade_gain(level_, fade_);
        out[i] *= gain;
        out[i + 1] *= gain;
        const Frames step = pending_ ? -1 : wait_ > 0 ? 0 : 1;
        level_ = std::clamp<Frames>(level_ + step, 0, fade_);
        wait_ = std::max<Frames>(wait_ - 1, 0);
    }
}

}  // namespace sincline::host::daw
