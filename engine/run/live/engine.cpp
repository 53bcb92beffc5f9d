#include <sincline/engine.hpp>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "engine/chain/measure.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/run/live/engine_loads.hpp"
#include "engine/run/live/scheduler.hpp"

namespace sincline {

using detail::Chain;
using detail::Device;

namespace {

void validate(const EngineConfig& config) {
    detail::require_range("block_frames", config.block_frames, 1, max_block_frames);
    if (!(config.rescue_budget >= 0)) throw ConfigError{"rescue_budget must be 0 or more"};
    detail::require_range("pace", static_cast<int>(config.pace), 0, static_cast<int>(Pace::output));
}

std::shared_ptr<Device> choose_device(const Chain& chain, const EngineConfig& config,
                                      detail::LatePolicy policy, detail::Report& report) {
    if (config.backend != Backend::automatic) {
        return detail::open_device(config.backend, config.device);
    }
    // A GPU takes nothing off a CPU that has to shadow it.
    if (chain.empty() || policy == detail::LatePolicy::shadow)
        return detail::open_device(Backend::cpu);
    constexpr double quickest_round_trip_seconds = 20e-6;
    const char* unsupported = nullptr;
    auto device =
        faster_device(chain, config.device, {config.channels, block_output(chain, config)},
                      quickest_round_trip_seconds, &unsupported);
    report.cpu_only = unsupported;
    return device;
}

}  // namespace

struct Engine::Impl {
    Impl(const std::vector<Processor>& processors, const EngineConfig& config,
         std::shared_ptr<Device> device)
        : chain{processors},
          channels{config.channels},
          outputs{chain.outputs(channels)},
          block{config.block_frames},
          pace{config.pace} {
        const detail::FloatScope float_scope;
        validate(config);
        if (!chain.empty()) require_room(chain, config);
        chain.require_kernels(config.backend);
        const bool automatic = config.backend == Backend::automatic;
        report.cpu_only = chain.unsupported_on(automatic ? Backend::cuda : config.backend);
        if (report.cpu_only != nullptr) device = detail::open_device(Backend::cpu);
        const bool on_cpu =
            device ? device->backend() == Backend::cpu : config.backend == Backend::cpu;
        // With no worker nothing is late, but a seek may still have a long past to catch up on.
        const bool timed = on_cpu && config.direct_on_cpu
                               ? pace == Pace::output && chain.skips_silence()
                               : !chain.empty();
        const auto policy =
            timed ? detail::find_late_policy(chain, config) : detail::LatePolicy::rescue;
        if (!device) device = choose_device(chain, config, policy, report);
        report.backend = device->backend();
        if (chain.empty()) {
            untouched = std::make_unique<detail::Pacer>(chain, detail::TickRing{}, pace, 0);
            return;
        }
        report.backend = start_on(device, config.backend, [&](const std::shared_ptr<Device>& on) {
            scheduler = std::make_unique<detail::Scheduler>(chain, on, config, policy, report);
        });
        if (report.backend == Backend::cuda) {
            listed = detail::list_load({device,
                                        {chain, {channels, block_output(chain, config)}},
                                        block_duration(chain, config),
                                        config.resident_kernel});
        }
    }

    [[nodiscard]] detail::Pacer& pacer() noexcept {
        return scheduler ? scheduler->pacer() : *untouched;
    }

    Progress pass_through(Frames frames, ConstAudioView in, AudioView out) noexcept {
        static_cast<void>(pacer().advance(frames));
        report.bad_samples.add(detail::pass_through(in.slice(0, frames), out.slice(0, frames)));
        report.on_time.add();
        return {frames, frames};
    }

    Chain chain;
    int channels;
    int outputs;
    Frames block;
    Pace pace;
    std::atomic<bool> offline{false};
    std::optional<Frames> unflushed;  // once flushing has begun
    detail::Report report;
    std::unique_ptr<detail::Scheduler> scheduler;  // none if the chain changes nothing
    std::unique_ptr<detail::Pacer> untouched;      // keeps the position in its place
    std::shared_ptr<const detail::EngineLoad> listed;
};

Engine detail::Access::engine_on(std::shared_ptr<Device> device,
                                 const std::vector<Processor>& chain, const EngineConfig& config) {
    return Engine{std::make_unique<Engine::Impl>(chain, config, std::move(device))};
}

Engine::Engine(const std::vector<Processor>& chain, const EngineConfig& config)
    : impl_{std::make_unique<Impl>(chain, config, nullptr)} {}
Engine::Engine(std::unique_ptr<Impl> impl) noexcept : impl_{std::move(impl)} {}
Engine::~Engine() = default;
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;

Progress Engine::process(ConstAudioView in, AudioView out, Submit submit) noexcept {
    Impl& self = *impl_;
    if (const Status status = detail::check_views(in, out, self.channels, self.outputs);
        status != Status::ok) {
        return {0, 0, status};
    }
    if (self.unflushed) return {0, 0, Status::flushed};
    if (out.frames() < output_frames_for(in.frames())) return {0, 0, Status::output_too_small};
    if (in.frames() < input_frames_for(out.frames())) return {0, 0, Status::input_too_small};

    const detail::FloatScope float_scope;
    const bool offline = self.offline.load(std::memory_order_relaxed);
    Progress done;
    for (Frames left = self.pace == Pace::input ? in.frames() : out.frames(); left > 0;) {
        const Frames frames = std::min(self.block, left);
        const auto rest = in.from(done.consumed);
        const auto room = out.from(done.produced);
        const Progress step = self.scheduler
                                  ? self.scheduler->process(frames, rest, room, offline, submit)
                                  : self.pass_through(frames, rest, room);
        done.consumed += step.consumed;
        done.produced += step.produced;
        if (step.status != Status::ok) done.status = step.status;
        left -= frames;
    }
    return done;
}

Progress Engine::flush(AudioView out) noexcept {
    Impl& self = *impl_;
    Progress done{.status = detail::check_views({}, out, self.outputs)};
    if (done.status != Status::ok) return done;

    const detail::FloatScope float_scope;
    const bool offline = self.offline.load(std::memory_order_relaxed);
    const Frames left = self.unflushed.value_or(tail_frames());
    out = out.slice(0, std::min(out.frames(), left));
    self.unflushed = left - out.frames();
    while (done.produced < out.frames()) {
        const Progress step = self.scheduler->drain(out.from(done.produced), offline);
        done.produced += step.produced;
        if (step.status != Status::ok) done.status = step.status;
    }
    return done;
}

void Engine::submit() noexcept {
    if (impl_->scheduler) impl_->scheduler->submit();
}

void Engine::reset() noexcept {
    static_cast<void>(seek(0));
}

Status Engine::seek(Frames position) noexcept {
    if (position < 0 || position > detail::max_position) return Status::out_of_range;
    const detail::FloatScope float_scope;
    const bool offline = impl_->offline.load(std::memory_order_relaxed);
    impl_->scheduler ? impl_->scheduler->seek(position, offline) : impl_->pacer().seek(position);
    impl_->unflushed.reset();
    return Status::ok;
}

Frames Engine::input_position() const noexcept {
    return impl_->pacer().input_position();
}

Status Engine::set_ratio(double ratio, Frames ramp_frames) noexcept {
    if (impl_->unflushed) return Status::flushed;
    const detail::FloatScope float_scope;
    return impl_->pacer().timeline().set_ratio(ratio, ramp_frames);
}

double Engine::ratio() const noexcept {
    const detail::FloatScope float_scope;
    return impl_->pacer().timeline().ratio();
}

void detail::Access::swap_plan(
    Engine& engine, int processor, const Kind& kind,
    const std::function<std::shared_ptr<const Plan>(const Plan&)>& make) {
    const FloatScope float_scope;
    const Chain& chain = engine.impl_->chain;
    const std::optional<std::size_t> stage = chain.stage_of(processor, kind);
    if (!stage) {
        throw ConfigError{"processor " + std::to_string(processor) + " is not " + kind.name};
    }
    engine.impl_->scheduler->replace(*stage, make(chain.plan(*stage)));
}

Status Engine::set_parameter(const ParameterChange& change) noexcept {
    return impl_->scheduler ? impl_->scheduler->set_parameter(change) : Status::bad_parameter;
}

bool Engine::swapping() const noexcept {
    return impl_->scheduler && impl_->scheduler->swapping();
}

int Engine::output_channels() const noexcept {
    return impl_->outputs;
}

void Engine::set_offline(bool offline) noexcept {
    impl_->offline.store(offline, std::memory_order_relaxed);
}

Frames Engine::output_frames_for(Frames input_frames) const noexcept {
    return impl_->pacer().output_for(input_frames);
}

Frames Engine::input_frames_for(Frames output_frames) const noexcept {
    return impl_->pacer().input_for(output_frames);
}

Frames Engine::max_output_frames(Frames input_frames) const noexcept {
    const Chain& chain = impl_->chain;
    return chain.most_output(input_frames) + (chain.variable() ? chain.output_jitter() : 0);
}

Frames Engine::max_input_frames(Frames output_frames) const noexcept {
    return impl_->chain.most_input(output_frames) + impl_->chain.filling_input();
}

Frames Engine::latency_frames() const noexcept {
    return impl_->pacer().latency();
}

Frames Engine::tail_frames() const noexcept {
    return impl_->scheduler ? impl_->scheduler->tail_frames() : 0;
}

Guarantee Engine::guarantee() const noexcept {
    return impl_->scheduler ? impl_->scheduler->guarantee() : Guarantee::exact;
}

Backend Engine::backend() const noexcept {
    return impl_->report.backend.load(std::memory_order_relaxed);
}

EngineStats Engine::stats() const noexcept {
    const detail::Report& report = impl_->report;
    return {.on_time_chunks = report.on_time.get(),
            .rescued_chunks = report.rescued.get(),
            .lost_chunks = report.lost.get(),
            .bad_samples = report.bad_samples.get(),
            .round_trips = report.round_trips.summary(),
            .device_failure = report.device_failure.load(std::memory_order_relaxed),
            .cpu_only = report.cpu_only.load(std::memory_order_relaxed),
            .contended_chunks = report.contended.get()};
}

}  // namespace sincline
