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
    return {
        .channels = config.channels,
        .span = chain.ratio().ceil(blocks_in_flight * config.block_frames) + chain.output_jitter(),
        .least_chunk = config.block_frames / 8,
        .resident = resident};
}

/// 2 ms: long enough not to click, and short enough to pass for a dropped packet.
Frames fade_frames(const Chain& chain) {
    return std::max<Frames>(chain.ratio().ceil(chain.in_rate()) / 500, 8);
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

Guarantee find_guarantee(const Chain& chain, const EngineConfig& config) {
    if (std::isinf(config.rescue_budget)) return Guarantee::exact;
    const Load load{config.channels, chain.ratio().ceil(config.block_frames)};
    const double block_seconds =
        static_cast<double>(config.block_frames) / static_cast<double>(chain.in_rate());
    const double seconds = step_seconds(chain, open_device(Backend::cpu), load, Start::cold);
    return seconds < config.rescue_budget * block_seconds ? Guarantee::exact : Guarantee::fade;
}

Scheduler::Scheduler(const Chain& chain, const std::shared_ptr<Device>& device,
                     const EngineConfig& config, Guarantee guarantee, Report& report)
    : chain_{chain},
      report_{report},
      // With two blocks, even a full block straight after a tiny one needs only input that the
      // worker has had for a block's time.
      latency_{chain.latency(config.block_frames * (config.constant_block ? 1 : 2))},
      first_sound_{chain.output_end(0)},
      guarantee_{guarantee},
      budget_{config.rescue_budget / static_cast<double>(chain.in_rate())},
      history_{chain, config.channels, link_config(chain, config, false).span},
      rescue_{chain, open_device(Backend::cpu), history_, Pipeline::Feed::direct},
      rescue_queue_{open_device(Backend::cpu)->make_queue(false)},
      fader_{config.channels, fade_frames(chain)},
      primary_{
          chain, device,
          link_config(chain, config, config.resident_kernel && device->backend() != Backend::cpu)} {
    if (device->backend() != Backend::cpu) {
        if (const char* failure = primary_.failure(Clock::duration::zero())) {
            throw BackendError{std::string{name(device->backend())} + " failed: " + failure};
        }
        standby_ = std::make_unique<Link>(chain, open_device(Backend::cpu),
                                          link_config(chain, config, false));
    }
    reset();
}

void Scheduler::reset() noexcept {
    history_.clear_input();
    rescue_.restart(first_sound_);
    fader_.reset();
    link_->forget();
}

void Scheduler::process(Frames input, ConstAudioView in, AudioView out, bool offline) noexcept {
    report_.bad_samples.add(write(history_.input(), input, in));
    const Frames input_end = input + in.frames();
    const Frames first = chain_.ratio().ceil(input) - latency_;
    const Frames silent = std::clamp<Frames>(first_sound_ - first, 0, out.frames());
    const FrameRange range{first + silent, first + out.frames()};

    link_->collect(&report_.round_trips);
    leave_failed_device(offline);
    // Sending comes first, so that the worker runs while we copy or rescue.
    link_->send(history_.input(), input_end, std::max(range.begin, first_sound_), false);

    fill_silence(out.slice(0, silent));
    if (range.size() == 0) {
        if (silent > 0) report_.on_time.add();
        return;
    }
    if (offline) {
        wait_for_worker(input_end, range);
    } else if (guarantee_ == Guarantee::fade) {
        // Blocks that come in a burst, or as one oversized block, have given the worker no time.
        link_->poll_for(range.end, budget_ * in.frames(), &report_.round_trips);
    }
    deliver(range, out.from(silent), offline);
}

void Scheduler::leave_failed_device(bool offline) noexcept {
    if (!standby_ || link_ != &primary_) return;
    // Another process can hold a GPU for a while, but not for this long.
    const char* failure = primary_.failure(std::chrono::seconds{offline ? 10 : 2});
    if (failure == nullptr) return;
    link_ = standby_.get();
    report_.device_failure.store(failure, std::memory_order_relaxed);
    report_.backend.store(link_->backend(), std::memory_order_relaxed);
}

void Scheduler::wait_for_worker(Frames input_end, FrameRange range) noexcept {
    // Once for what is in flight, and once more for what had to wait for that.
    for (int round = 0; round < 2 && !link_->holds(range); ++round) {
        link_->send(history_.input(), input_end, range.begin, true);
        link_->wait_for(range.end, &report_.round_trips);
    }
}

void Scheduler::deliver(FrameRange range, AudioView out, bool offline) noexcept {
    if (link_->holds(range)) {
        read(link_->output(), range.begin, out);
        report_.on_time.add();
    } else if (guarantee_ == Guarantee::exact || offline) {
        if (rescue_.position() != range.begin) rescue_.restart(range.begin);
        rescue_.run(range.end, *rescue_queue_);
        read(history_.output(), range.begin, out);
        report_.rescued.add();
    } else {
        fader_.cover(out);
        report_.lost.add();
        return;
    }
    if (guarantee_ == Guarantee::fade) fader_.play(out);
}

}  // namespace sincline::detail
