#include "engine/run/live/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "engine/chain/measure.hpp"
#include "engine/core/copy_samples.hpp"
#include "engine/run/live/offset.hpp"

namespace sincline::detail {
namespace {

bool is_direct(const Device& device, const EngineConfig& config) {
    return config.direct_on_cpu && device.backend() == Backend::cpu;
}

/// With two blocks, even a full block straight after a tiny one needs only input that the worker
/// has had for a block's time.
Frames buffered_frames(const Device& device, const EngineConfig& config) {
    return is_direct(device, config) ? 0 : config.block_frames * (config.constant_block ? 1 : 2);
}

}  // namespace

Scheduler::Scheduler(const Chain& chain, const std::shared_ptr<Device>& device,
                     const EngineConfig& config, LatePolicy policy, Report& report)
    : chain_{chain},
      report_{report},
      device_{device},
      automatic_{config.backend == Backend::automatic},
      policy_{is_direct(*device, config) ? LatePolicy::shadow : policy},
      catches_up_{can_catch_up(chain, config, policy)},
      block_frames_{config.block_frames},
      swaps_{std::make_shared<Swaps>(chain, config.channels)},
      budget_{budget_for_a_frame(chain, config)},
      history_{chain, config.channels, span_in_flight(chain, config)},
      pacer_{chain, history_.ticks(), config.pace, buffered_frames(*device, config)},
      rescue_{chain, open_device(Backend::cpu), history_, Pipeline::Feed::direct},
      rescue_queue_{open_device(Backend::cpu)->make_queue(false)},
      fader_{history_.output().channels, chain.out_rate()} {
    if (history_.has_parameters())
        automation_ = std::make_unique<Automation>(chain, history_, pacer_.timeline(), config.pace);
    const bool on_gpu = device->backend() != Backend::cpu;
    const auto client_of = [&](const std::shared_ptr<Device>& worker, bool resident) {
        return std::make_unique<WorkerClient>(
            WorkerClient::History{chain, history_, pacer_.timeline(), rescue_}, worker,
            WorkerClient::Config{{report.contended, block_duration(chain, config)},
                                 config.block_frames / 8,
                                 resident,
                                 swaps_});
    };
    // Beside a shadow, a worker on the CPU would only repeat its work.
    if (on_gpu || policy_ != LatePolicy::shadow)
        primary_ = client_of(device, config.resident_kernel && on_gpu);
    client_ = primary_.get();
    if (on_gpu) {
        if (const char* failure = primary_->failure(Clock::duration::zero())) {
            throw BackendError{std::string{name(device->backend())} + " failed: " + failure};
        }
        if (policy_ != LatePolicy::shadow) standby_ = client_of(open_device(Backend::cpu), false);
    }
    seek(0, false);
}

void Scheduler::replace(std::size_t stage, std::shared_ptr<const Plan> plan) {
    const auto cpu = open_device(Backend::cpu);
    const bool left =
        report_.device_failure.load() != nullptr || report_.cpu_only.load() != nullptr;
    const char* unsupported = left ? nullptr : plan->unsupported_on(device_->backend());
    if (!automatic_) require_support(device_->backend(), unsupported);
    const bool elsewhere = device_ != cpu && !left && unsupported == nullptr;

    PlanSet::Loaded loaded{std::move(plan), {}, {}, {}};
    loaded.constants[0] = loaded.plan->constants_on(*cpu);
    if (elsewhere) loaded.constants[1] = loaded.plan->constants_on(*device_);
    const int channels = chain_.channels_at(stage, history_.input().channels);
    const auto equip = [&](PipelineRole role, Device& device) {
        const auto index = static_cast<int>(role);
        if (loaded.plan->brings_state())
            loaded.memory[index] = device.allocate(loaded.plan->state_bytes(channels));
        if (const CheckpointShape shape = loaded.plan->checkpoints(channels); shape.interval > 0) {
            loaded.checkpoints[index] =
                std::make_shared<Checkpoints>(shape, rescue_.checkpoint_frames(stage), device);
        }
    };
    if (elsewhere) equip(PipelineRole::other_worker, *device_);
    equip(PipelineRole::audio_thread, *cpu);
    if (standby_ || (primary_ && device_ == cpu)) equip(PipelineRole::cpu_worker, *cpu);
    // First, so that the audio thread leaves the device before it sends it this plan.
    if (unsupported != nullptr) report_.cpu_only = unsupported;
    swaps_->offer(chain_, stage, std::move(loaded));
}

void Scheduler::seek(Frames position, bool offline) noexcept {
    pacer_.seek(position, offline || catches_up_);
    computed_ = pacer_.first_sound();
    silence(history_.input(), {pacer_.timeline().input_begin(computed_), pacer_.input_position()});
    rescue_.restart(computed_, pacer_.timeline().start());
    swaps_->settle();
    rescue_.clear_checkpoints(swaps_->in_use().set);
    if (automation_) automation_->restart();
    fader_.reset();
    submit();
    if (client_ != nullptr) client_->reset();
}

void Scheduler::submit() noexcept {
    if (client_ != nullptr) client_->wake();
}

Progress Scheduler::process(Frames frames, ConstAudioView in, AudioView out, bool offline,
                            Submit submit) noexcept {
    BlockRanges block = pacer_.advance(frames);
    prepare(block);
    in = in.slice(0, block.input.size());
    report_.bad_samples.add(client_ != nullptr ? client_->take_input(block, first_wanted(block), in)
                                               : write(history_.input(), block.input.begin, in));
    return finish(block, out, offline, submit);
}

Progress Scheduler::drain(AudioView out, bool offline) noexcept {
    BlockRanges block = pacer_.drain(out.frames(), block_frames_);
    prepare(block);
    silence(history_.input(), block.input);
    return finish(block, out, offline, Submit::now);
}

Frames Scheduler::first_wanted(const BlockRanges& block) const noexcept {
    return std::max(block.output.begin, pacer_.first_sound());
}

void Scheduler::prepare(BlockRanges& block) noexcept {
    swaps_->advance(chain_, block.output.begin, std::exchange(computed_, block.ahead),
                    client_ != nullptr && policy_ != LatePolicy::fade);
    block.plan_set = swaps_->in_use();
    if (automation_) {
        automation_->commit(block);
        block.parameters_rest = automation_->resting();
    }
    if (client_ != nullptr) client_->prefetch(block);
}

Progress Scheduler::finish(const BlockRanges& block, AudioView out, bool offline,
                           Submit submit) noexcept {
    const Frames wanted = first_wanted(block);
    const FrameRange range{std::min(wanted, block.output.end), block.output.end};
    const Frames silent = range.begin - block.output.begin;
    Progress done{block.input.size(), block.output.size()};
    out = out.slice(0, done.produced);

    // Sending comes first, so that the worker runs while we copy or rescue.
    if (client_ != nullptr) send(block, wanted, offline, submit);
    fill_silence(out.slice(0, silent));
    if (range.size() > 0) {
        prepare_output(block, range, offline, submit);
        if (silent == 0 && deliver_in_one_pass(range, out)) return done;
        done.status = deliver(range, out.from(silent), offline);
    } else if (silent > 0) {
        report_.on_time.add();
    }
    add_offset(chain_, *swaps_, block.output.begin, silent, out);
    return done;
}

void Scheduler::send(const BlockRanges& block, Frames wanted, bool offline,
                     Submit submit) noexcept {
    client_->wake();  // for an earlier block that was never submitted
    client_->collect(&report_.round_trips);
    leave_unfit_device(offline);
    if (client_ == nullptr) return;
    client_->send(block, wanted, false);
    if (submit == Submit::now) client_->wake();
}

void Scheduler::prepare_output(const BlockRanges& block, FrameRange range, bool offline,
                               Submit submit) noexcept {
    if (policy_ == LatePolicy::shadow) compute(range);
    if (client_ == nullptr) return;
    if (offline) {
        if (!client_->holds(range)) client_->note_late();
        wait_for_worker(block, range);
        if (submit == Submit::now) client_->wake();
    } else if (policy_ == LatePolicy::fade) {
        // Blocks that come in a burst, or as one oversized block, have given the worker no time.
        client_->poll_for(range.end, budget_ * block.frames, &report_.round_trips);
    }
}

void Scheduler::leave_unfit_device(bool offline) noexcept {
    if (client_ != primary_.get() || client_->backend() == Backend::cpu) return;
    // Another process can hold a GPU for a while, but not for this long.
    const char* failure = primary_->failure(std::chrono::seconds{offline ? 10 : 2});
    if (failure == nullptr && report_.cpu_only.load() == nullptr) return;
    client_ = standby_.get();
    report_.device_failure.store(failure, std::memory_order_relaxed);
    report_.backend.store(Backend::cpu, std::memory_order_relaxed);
}

void Scheduler::wait_for_worker(const BlockRanges& block, FrameRange range) noexcept {
    // Once for what is in flight, and once more for what had to wait for that.
    for (int round = 0; round < 2 && !client_->holds(range); ++round) {
        client_->send(block, range.begin, true);
        client_->wait_for(range.end, &report_.round_trips);
    }
}

void Scheduler::compute(FrameRange range) noexcept {
    if (rescue_.position() != range.begin) rescue_.restart(range.begin, pacer_.timeline().start());
    rescue_.use(swaps_->in_use());
    rescue_.run(range.end, *rescue_queue_);
}

void Scheduler::accept_from_worker(FrameRange range) noexcept {
    if (policy_ != LatePolicy::shadow) client_->fetch_checkpoints(range, swaps_->in_use().set);
    report_.on_time.add();
}

bool Scheduler::deliver_in_one_pass(FrameRange range, const AudioView& out) noexcept {
    if (client_ == nullptr || !client_->holds(range) || fader_.is_fading()) return false;
    const auto offsets = steady_offsets(chain_, *swaps_, range.begin);
    const auto last = policy_ == LatePolicy::fade ? fader_.last_samples() : std::span<double>{};
    if (!offsets || !read_with_offsets(client_->output(), range.begin, out, *offsets, last))
        return false;
    accept_from_worker(range);
    return true;
}

Status Scheduler::deliver(FrameRange range, AudioView out, bool offline) noexcept {
    if (client_ == nullptr) {
        read(history_.output(), range.begin, out);
        report_.on_time.add();
        return Status::ok;
    }
    if (!offline && !client_->holds(range)) client_->note_late();
    if (client_->holds(range)) {
        read(client_->output(), range.begin, out);
        accept_from_worker(range);
    } else if (policy_ != LatePolicy::fade || offline) {
        if (policy_ != LatePolicy::shadow) compute(range);
        read(history_.output(), range.begin, out);
        report_.rescued.add();
    } else {
        fader_.cover(out);
        report_.lost.add();
        return Status::lost;
    }
    if (policy_ == LatePolicy::fade) fader_.play(out);
    return Status::ok;
}

}  // namespace sincline::detail
