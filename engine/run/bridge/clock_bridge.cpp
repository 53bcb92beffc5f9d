#include <sincline/clock_bridge.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "engine/chain/chain.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/copy_samples.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/run/bridge/fifo.hpp"
#include "engine/run/bridge/latency_loop.hpp"
#include "engine/run/live/fader.hpp"
#include "engine/run/live/round_trip_log.hpp"

namespace sincline {

using detail::LatencyLoop;

namespace {

std::vector<Processor> make_chain(ResampleSpec spec, const std::vector<Processor>& then) {
    if (spec.variable)
        throw ConfigError{"a bridge sets its own ratio, so it takes no variable range"};
    detail::require_range("the input rate in Hz", spec.in_rate, 1, max_rate);
    detail::require_range("the output rate in Hz", spec.out_rate, 1, max_rate);
    const double ratio = detail::Ratio{spec.out_rate, spec.in_rate}.to_double();
    spec.variable = {ratio / (1 + LatencyLoop::most_trim), ratio / (1 - LatencyLoop::most_trim)};
    std::vector chain{Processor::resampler(spec)};
    chain.insert(chain.end(), then.begin(), then.end());
    return chain;
}

EngineConfig engine_config(const BridgeConfig& config) {
    detail::require_range("in_block_frames", config.in_block_frames, 1, max_block_frames);
    detail::require_range("out_block_frames", config.out_block_frames, 1, max_block_frames);
    if (!(config.margin_seconds >= 0 && config.margin_seconds <= 2)) {
        throw ConfigError{"margin_seconds must be from 0 to 2"};
    }
    return {.channels = config.channels,
            .block_frames = config.out_block_frames,
            .constant_block = config.constant_block,
            .backend = config.backend,
            .device = config.device,
            .resident_kernel = config.resident_kernel,
            .pace = Pace::output,
            .direct_on_cpu = true};
}

/// A time that is not a number would poison the loop for good.
double time_of_call(std::optional<double> seconds) noexcept {
    if (seconds && std::isfinite(*seconds)) return *seconds;
    return detail::Seconds{detail::Clock::now().time_since_epoch()}.count();
}

double seconds_of(Frames frames, std::int64_t rate) noexcept {
    return detail::Ratio{frames, rate}.to_double();
}

}  // namespace

struct ClockBridge::Impl {
    Impl(const std::vector<Processor>& chain, const BridgeConfig& settings)
        : engine{chain, engine_config(settings)},
          config{settings},
          first{*detail::Access::plan(chain.front())},
          in_rate{first.timing().in_rate},
          out_rate{chain.back().out_rate()},
          delay{seconds_of(engine.input_frames_for(1) - 1, in_rate) +
                seconds_of(engine.latency_frames(), out_rate)},
          // Two frames more, since the engine takes its input in whole frames of each rate.
          loop{{seconds_of(config.in_block_frames + 2, in_rate) +
                    seconds_of(config.out_block_frames, out_rate) * (1 + LatencyLoop::most_trim) +
                    seconds_of(2, first.timing().out_rate),
                config.margin_seconds, config.raise_margin}},
          fifo{config.channels,
               static_cast<Frames>((2 * loop.target() + 0.5) * static_cast<double>(in_rate)),
               first.type()},
          scratch_shape{detail::ring_shape(
              config.channels, engine.max_input_frames(config.out_block_frames), first.type())},
          scratch{scratch_shape.bytes()},
          fader{config.channels, in_rate} {
        target = loop.target() + delay;
    }

    [[nodiscard]] AudioView input_view(Frames frames) const noexcept {
        return detail::with_type(first.type(), [&]<class T>(T) {
            return AudioView::strided(scratch.as<T>(), config.channels, frames,
                                      scratch_shape.stride, 1);
        });
    }

    void steer(Frames frames, double now) noexcept {
        const Frames written = fifo.end();
        const LatencyLoop::Order order =
            loop.pull({seconds_of(frames, out_rate), seconds_of(written, in_rate),
                       now + writer_lead.load(std::memory_order_relaxed)});
        static_cast<void>(engine.set_ratio(first.timing().ratio.to_double() / order.speed));
        muted = order.muted;
        if (order.jump) {
            const Frames to = std::llround(order.position * static_cast<double>(in_rate));
            if (!muted && to > position) overruns.add();
            position = to;
            splice = true;
        }
        drift.store(loop.drift(), std::memory_order_relaxed);
        latency.store(muted ? 0 : loop.lag() + delay, std::memory_order_relaxed);
        target.store(loop.target() + delay, std::memory_order_relaxed);
    }

    /// Fills `in` from the ring, and fades across whatever that does not hold.
    void gather(AudioView in) noexcept {
        if (in.frames() == 0) return;
        detail::FrameRange held = fifo.take(position, in);
        position += in.frames();
        const bool dry = !muted && held.end < in.frames();
        if (dry && playing.load(std::memory_order_relaxed)) underruns.add();
        if (muted) held = {};
        if (std::exchange(splice, false))
            held.begin = std::min(std::max<Frames>(held.begin, 1), held.end);
        if (held.begin > 0) fader.cover(in.slice(0, held.begin));
        if (held.size() > 0) fader.play(in.slice(held.begin, held.size()));
        if (held.end < in.frames()) fader.cover(in.from(held.end));
        const bool flowing = held.size() > 0 && !dry;
        playing.store(flowing, std::memory_order_relaxed);
        locked.store(flowing && loop.locked(), std::memory_order_relaxed);
    }

    Engine engine;
    BridgeConfig config;
    const detail::Plan& first;  // the engine holds it
    std::int64_t in_rate, out_rate;
    double delay;  // from reading a frame to playing it
    LatencyLoop loop;
    detail::Fifo fifo;

    // The pushing thread's.
    std::atomic<double> writer_lead{0};  // the input's position, less the time
    detail::Counter bad_samples;

    // The pulling thread's.
    detail::Ring scratch_shape;
    detail::HostMemory scratch;
    detail::Fader fader;
    Frames position = 0;
    bool muted = true, splice = false;
    std::atomic<bool> playing{false}, locked{false};
    std::atomic<double> drift{0}, latency{0}, target{0};
    detail::Counter underruns, overruns;
};

ClockBridge::ClockBridge(const ResampleSpec& spec, const BridgeConfig& config,
                         const std::vector<Processor>& then) {
    const detail::FloatScope float_scope;
    impl_ = std::make_unique<Impl>(make_chain(spec, then), config);
}
ClockBridge::~ClockBridge() = default;
ClockBridge::ClockBridge(ClockBridge&&) noexcept = default;
ClockBridge& ClockBridge::operator=(ClockBridge&&) noexcept = default;

Status ClockBridge::push(ConstAudioView in, std::optional<double> seconds) noexcept {
    Impl& self = *impl_;
    const Status status = detail::check_views(in, {}, self.config.channels);
    if (status != Status::ok || in.frames() == 0) return status;
    const detail::FloatScope float_scope;
    // Before the audio, whose release then publishes it.
    self.writer_lead.store(
        seconds_of(self.fifo.end() + in.frames(), self.in_rate) - time_of_call(seconds),
        std::memory_order_relaxed);
    self.bad_samples.add(self.fifo.append(in));
    return Status::ok;
}

Status ClockBridge::pull(AudioView out, std::optional<double> seconds) noexcept {
    Impl& self = *impl_;
    Status status = detail::check_views({}, out, output_channels());
    if (status != Status::ok || out.frames() == 0) return status;
    const detail::FloatScope float_scope;
    self.steer(out.frames(), time_of_call(seconds));
    for (Frames done = 0; done < out.frames();) {
        const auto block =
            out.slice(done, std::min(out.frames() - done, self.config.out_block_frames));
        const AudioView in = self.input_view(self.engine.input_frames_for(block.frames()));
        self.gather(in);
        if (self.engine.process(in, block).status == Status::lost) status = Status::lost;
        done += block.frames();
    }
    return status;
}

Status ClockBridge::set_parameter(ParameterChange change) noexcept {
    if (change.processor < 0 || change.processor >= detail::Chain::max_stages)
        return Status::bad_parameter;
    ++change.processor;  // the resampler comes first
    return impl_->engine.set_parameter(change);
}

BridgeStats ClockBridge::stats() const noexcept {
    const Impl& self = *impl_;
    const detail::FloatScope float_scope;
    BridgeStats stats{.playing = self.playing.load(std::memory_order_relaxed),
                      .locked = self.locked.load(std::memory_order_relaxed),
                      .drift_ppm = 1e6 * self.drift.load(std::memory_order_relaxed),
                      .latency_seconds = self.latency.load(std::memory_order_relaxed),
                      .target_seconds = self.target.load(std::memory_order_relaxed),
                      .underruns = self.underruns.get(),
                      .overruns = self.overruns.get(),
                      .engine = self.engine.stats()};
    stats.engine.bad_samples += self.bad_samples.get();
    return stats;
}

int ClockBridge::output_channels() const noexcept {
    return impl_->engine.output_channels();
}

Backend ClockBridge::backend() const noexcept {
    return impl_->engine.backend();
}

Guarantee ClockBridge::guarantee() const noexcept {
    return impl_->engine.guarantee();
}

}  // namespace sincline
