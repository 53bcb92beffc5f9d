#include "engine/realtime/scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "engine/chain/measure.hpp"
#include "engine/core/copy_samples.hpp"

namespace sincline::detail {
namespace {

// Three blocks are in flight when all is well. The rest lets a late worker catch up unaided.
constexpr Frames blocks_in_flight = 6;

Link::Config link_config(const Chain& chain, const EngineConfig& config, bool resident) {
    const Frames frames = blocks_in_flight * config.block_frames;
    return {.channels = config.channels,
            .span = (config.pace == Pace::output ? frames : chain.most_output(frames)) +
                    chain.output_jitter(),
            .least_chunk = config.block_frames / 8,
            .resident = resident};
}

/// 2 ms: long enough not to click, and short enough to pass for a dropped packet.
Frames fade_frames(const Chain& chain) {
    return std::max<Frames>(chain.out_rate() / 500, 8);
}

Seconds budget_for_a_frame(const Chain& chain, const EngineConfig& config) {
    const std::int64_t rate = config.pace == Pace::output ? chain.out_rate() : chain.in_rate();
    return Seconds{config.rescue_budget / static_cast<double>(rate)};
}

bool is_direct(const Device& device, const EngineConfig& config) {
    return config.direct_on_cpu && device.backend() == Backend::cpu;
}

/// With two blocks, even a full block straight after a tiny one needs only input that the worker
/// has had for a block's time.
Frames buffered_frames(const Device& device, const EngineConfig& config) {
    return is_direct(device, config) ? 0 : config.block_frames * (config.constant_block ? 1 : 2);
}

}  // namespace

void require_room(const Chain& chain, const EngineConfig& config) {
    const auto shapes = chain.ring_shapes(config.channels, link_config(chain, config, false).span);
    // The rescue and a lane on the CPU each have every ring, and a lane also stages its input.
    std::size_t bytes = shapes.front().bytes();
    for (const Ring& shape : shapes) bytes += 2 * shape.bytes();
    if (config.backend != Backend::cpu) bytes += shapes.front().bytes() + shapes.back().bytes();
    require_memory(bytes);
}

Guarantee find_guarantee(const Chain& chain, const Device& device, const EngineConfig& config) {
    if (std::isinf(config.rescue_budget) || is_direct(device, config)) return Guarantee::exact;
    const Seconds cost{step_seconds(chain, open_device(Backend::cpu),
                                    {config.channels, block_output(chain, config)}, Start::cold)};
    // The work follows the faster side, so it grows as a ratio moves away from the pace's side.
    const Frames long_run = Frames{1} << 20;
    const Ratio growth =
        config.pace == Pace::output
            ? Ratio{chain.most_input(long_run), chain.ratio().inverse().ceil(long_run)}
            : Ratio{chain.most_output(long_run), chain.ratio().ceil(long_run)};
    return cost * growth.to_double() < budget_for_a_frame(chain, config) * config.block_frames
               ? Guarantee::exact
               : Guarantee::fade;
}

Frames block_output(const Chain& chain, const EngineConfig& config) noexcept {
    return config.pace == Pace::output ? config.block_frames
                                       : chain.ratio().ceil(config.block_frames);
}

Scheduler::Scheduler(const Chain& chain, const std::shared_ptr<Device>& device,
                     const EngineConfig& config, Guarantee guarantee, Report& report)
    : report_{report},
      guarantee_{guarantee},
      budget_{budget_for_a_frame(chain, config)},
      history_{chain, config.channels, link_config(chain, config, false).span},
      pacer_{chain, history_.ticks(), config.pace, buffered_frames(*device, config)},
      rescue_{chain, open_device(Backend::cpu), history_, Pipeline::Feed::direct},
      rescue_queue_{open_device(Backend::cpu)->make_queue(false)},
      fader_{config.channels, fade_frames(chain)} {
    const bool on_gpu = device->backend() != Backend::cpu;
    if (!is_direct(*device, config)) {
        primary_ = std::make_unique<Link>(
            chain, device, link_config(chain, config, config.resident_kernel && on_gpu));
        link_ = primary_.get();
    }
    if (on_gpu) {
        if (const char* failure = primary_->failure(Clock::duration::zero())) {
            throw BackendError{std::string{name(device->backend())} + " failed: " + failure};
        }
        standby_ = std::make_unique<Link>(chain, open_device(Backend::cpu),
                                          link_config(chain, config, false));
    }
    seek(0);
}

void Scheduler::seek(Frames position) noexcept {
    history_.clear_input();
    pacer_.seek(position);
    rescue_.restart(pacer_.first_sound());
    fader_.reset();
    submit();
    if (link_ != nullptr) link_->forget();
}

void Scheduler::submit() noexcept {
    if (link_ != nullptr) link_->wake();
}

Progress Scheduler::process(Frames frames, ConstAudioView in, AudioView out, bool offline,
                            Submit submit) noexcept {
    const Block block = pacer_.advance(frames);
    if (link_ != nullptr) link_->prefetch(block);
    report_.bad_samples.add(
        write(history_.input(), block.input.begin, in.slice(0, block.input.size())));
    const Frames wanted = std::max(block.output.begin, pacer_.first_sound());
    const FrameRange range{std::min(wanted, block.output.end), block.output.end};
    const Frames silent = range.begin - block.output.begin;
    const Progress done{block.input.size(), block.output.size()};

    if (link_ != nullptr) {
        link_->wake();  // for an earlier block that was never submitted
        link_->collect(&report_.round_trips);
        leave_failed_device(offline);
        // Sending comes first, so that the worker runs while we copy or rescue.
        link_->send(history_.input(), pacer_.timeline(), block, wanted, false);
        if (submit == Submit::now) link_->wake();
    }

    fill_silence(out.slice(0, silent));
    if (range.size() == 0) {
        if (silent > 0) report_.on_time.add();
        return done;
    }
    out = out.slice(silent, range.size());
    if (link_ == nullptr) {
        compute(range, out);
        report_.on_time.add();
        return done;
    }
    if (offline) {
        wait_for_worker(block, range);
        if (submit == Submit::now) link_->wake();
    } else if (guarantee_ == Guarantee::fade) {
        // Blocks that come in a burst, or as one oversized block, have given the worker no time.
        link_->poll_for(range.end, budget_ * frames, &report_.round_trips);
    }
    deliver(range, out, offline);
    return done;
}

void Scheduler::leave_failed_device(bool offline) noexcept {
    if (!standby_ || link_ != primary_.get()) return;
    // Another process can hold a GPU for a while, but not for this long.
    const char* failure = primary_->failure(std::chrono::seconds{offline ? 10 : 2});
    if (failure == nullptr) return;
    link_ = standby_.get();
    report_.device_failure.store(failure, std::memory_order_relaxed);
    report_.backend.store(link_->backend(), std::memory_order_relaxed);
}

void Scheduler::wait_for_worker(const Block& block, FrameRange range) noexcept {
    // Once for what is in flight, and once more for what had to wait for that.
    for (int round = 0; round < 2 && !link_->holds(range); ++round) {
        link_->send(history_.input(), pacer_.timeline(), block, range.begin, true);
        link_->wait_for(range.end, &report_.round_trips);
    }
}

void Scheduler::compute(FrameRange range, AudioView out) noexcept {
    if (rescue_.position() != range.begin) rescue_.restart(range.begin);
    rescue_.run(range.end, *rescue_queue_);
    read(history_.output(), range.begin, out);
}

void Scheduler::deliver(FrameRange range, AudioView out, bool offline) noexcept {
    if (link_->holds(range)) {
        read(link_->output(), range.begin, out);
        report_.on_time.add();
    } else if (guarantee_ == Guarantee::exact || offline) {
        compute(range, out);
        report_.rescued.add();
    } else {
        fader_.cover(out);
        report_.lost.add();
        return;
    }
    if (guarantee_ == Guarantee::fade) fader_.play(out);
}

}  // namespace sincline::detail
