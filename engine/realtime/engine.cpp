#include <sincline/engine.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

#include "engine/access.hpp"
#include "engine/chain/measure.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/realtime/scheduler.hpp"

namespace sincline {

using detail::Chain;
using detail::Device;

namespace {

Chain make_chain(const std::vector<Processor>& processors) {
    std::vector<std::shared_ptr<const detail::Plan>> plans(processors.size());
    std::ranges::transform(processors, plans.begin(), detail::Access::plan);
    return Chain{plans};
}

void validate(const EngineConfig& config) {
    detail::require_range("channels", config.channels, 1, max_channels);
    detail::require_range("block_frames", config.block_frames, 1, max_block_frames);
    if (!(config.rescue_budget >= 0)) throw ConfigError{"rescue_budget must be 0 or more"};
}

std::shared_ptr<Device> choose_device(const Chain& chain, const EngineConfig& config) {
    if (config.backend != Backend::automatic) {
        return detail::open_device(config.backend, config.device);
    }
    if (chain.empty()) return detail::open_device(Backend::cpu);
    constexpr double quickest_round_trip_seconds = 20e-6;
    return faster_device(chain, config.device,
                         {config.channels, chain.ratio().ceil(config.block_frames)},
                         quickest_round_trip_seconds);
}

}  // namespace

struct Engine::Impl {
    Impl(const std::vector<Processor>& processors, const EngineConfig& config,
         std::shared_ptr<Device> device)
        : chain{make_chain(processors)}, channels{config.channels}, block{config.block_frames} {
        const detail::FloatScope float_scope;
        validate(config);
        if (!chain.empty()) require_room(chain, config);
        if (!device) device = choose_device(chain, config);
        report.backend = device->backend();
        if (chain.empty()) return;
        const Guarantee guarantee = find_guarantee(chain, config);
        report.backend = start_on(device, config.backend, [&](const std::shared_ptr<Device>& on) {
            scheduler = std::make_unique<detail::Scheduler>(chain, on, config, guarantee, report);
        });
    }

    [[nodiscard]] Frames output_for(Frames frames) const noexcept {
        frames = std::clamp<Frames>(frames, 0, detail::max_position);
        return chain.ratio().ceil(input + frames) - chain.ratio().ceil(input);
    }

    Chain chain;
    int channels;
    Frames block;
    Frames input = 0;
    std::atomic<bool> offline{false};
    detail::Report report;
    std::unique_ptr<detail::Scheduler> scheduler;  // none if the chain changes nothing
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

Progress Engine::process(ConstAudioView in, AudioView out, Submit) noexcept {
    Impl& self = *impl_;
    if (const Status status = detail::check_views(in, out, self.channels); status != Status::ok) {
        return {0, 0, status};
    }
    if (out.frames() < self.output_for(in.frames())) return {0, 0, Status::output_too_small};

    const detail::FloatScope float_scope;
    const bool offline = self.offline.load(std::memory_order_relaxed);
    Progress done;
    while (done.consumed < in.frames()) {
        const auto block =
            in.slice(done.consumed, std::min(self.block, in.frames() - done.consumed));
        const auto result = out.slice(done.produced, self.output_for(block.frames()));
        if (self.scheduler) {
            self.scheduler->process(self.input, block, result, offline);
        } else {
            self.report.bad_samples.add(detail::pass_through(block, result));
            self.report.on_time.add();
        }
        self.input += block.frames();
        done.consumed += block.frames();
        done.produced += result.frames();
    }
    return done;
}

void Engine::reset() noexcept {
    impl_->input = 0;
    if (impl_->scheduler) impl_->scheduler->reset();
}

void Engine::set_offline(bool offline) noexcept {
    impl_->offline.store(offline, std::memory_order_relaxed);
}

Frames Engine::output_frames_for(Frames input_frames) const noexcept {
    return impl_->output_for(input_frames);
}

Frames Engine::max_output_frames(Frames input_frames) const noexcept {
    return impl_->chain.ratio().ceil(std::clamp<Frames>(input_frames, 0, detail::max_position));
}

Frames Engine::latency_frames() const noexcept {
    return impl_->scheduler ? impl_->scheduler->latency() : 0;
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
            .device_failure = report.device_failure.load(std::memory_order_relaxed)};
}

}  // namespace sincline
