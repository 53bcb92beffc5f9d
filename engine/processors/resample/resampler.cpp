#include <sincline/resampler.hpp>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "engine/chain/measure.hpp"
#include "engine/chain/pipeline.hpp"
#include "engine/chain/timeline.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/copy_samples.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/resample/cpu_stream.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "engine/processors/resample/steady.hpp"

namespace sincline {

using detail::Chain;
using detail::Device;
using detail::Pipeline;
using detail::Ratio;

namespace {

/// Input frames for one step. A CPU wants its rings in the cache, and a GPU wants few launches.
Frames step_frames(Backend backend, Ratio ratio, int channels) {
    if (backend == Backend::cpu) return std::clamp<Frames>(ratio.inverse().floor(288), 1, 16'384);
    const Frames frames = std::clamp<Frames>((Frames{1} << 21) / channels, 256, 60'000);
    return std::clamp<Frames>(ratio.inverse().floor(frames), 1, frames);
}

std::shared_ptr<Device> choose_device(const Chain& chain, const ResamplerConfig& config) {
    if (config.backend != Backend::automatic) {
        return detail::open_device(config.backend, config.device);
    }
    constexpr double gpu_start_seconds = 1.5;
    const Frames step = step_frames(Backend::cuda, chain.ratio(), config.channels);
    if (chain.empty() || config.expected_frames < 8 * step) {
        return detail::open_device(Backend::cpu);
    }
    const double share = static_cast<double>(step) / static_cast<double>(config.expected_frames);
    return faster_device(chain, config.device, {config.channels, chain.ratio().ceil(step)},
                         gpu_start_seconds * share);
}

/// A pipeline with a queue to itself.
struct Runner {
    Runner(const Chain& chain, const std::shared_ptr<Device>& device,
           const detail::HostRings& rings, Pipeline::Feed feed)
        : pipeline{chain, device, rings, feed}, queue{device->make_queue(false)} {}

    Pipeline pipeline;
    std::unique_ptr<detail::Queue> queue;
};

/// The part of a resampler that equal rates do without.
class Filter {
public:
    Filter(const Chain& chain, const std::shared_ptr<Device>& device, int channels, bool on_cpu)
        : step_{step_frames(device->backend(), chain.ratio(), channels)},
          // A steady stream may be one output behind what its input allows.
          rings_{chain, channels, chain.ratio().ceil(step_) + chain.output_jitter() + 1},
          cpu_{chain, detail::open_device(Backend::cpu), rings_, Pipeline::Feed::direct} {
        if (!on_cpu) gpu_ = std::make_unique<Runner>(chain, device, rings_, Pipeline::Feed::staged);
    }

    [[nodiscard]] Frames step() const noexcept { return step_; }
    [[nodiscard]] const detail::HostRings& rings() const noexcept { return rings_; }
    [[nodiscard]] const detail::Ring& input() const noexcept { return rings_.input(); }
    [[nodiscard]] bool on_cpu() const noexcept { return !gpu_ || gpu_failed_; }

    void restart(Frames output) noexcept {
        rings_.clear_input();
        (on_cpu() ? cpu_ : *gpu_).pipeline.restart(output);
    }

    void compute(Frames position, AudioView out) noexcept {
        const Frames end = position + out.frames();
        if (!on_cpu() && gpu_->pipeline.run(end, *gpu_->queue) != nullptr) {
            // The input ring still holds the whole window, so nothing is lost.
            gpu_failed_ = true;
            cpu_.pipeline.restart(position);
        }
        if (on_cpu()) cpu_.pipeline.run(end, *cpu_.queue);
        read(rings_.output(), position, out);
    }

private:
    Frames step_;
    detail::HostRings rings_;
    Runner cpu_;
    std::unique_ptr<Runner> gpu_;
    bool gpu_failed_ = false;
};

}  // namespace

struct Resampler::Impl {
    Impl(const ResampleSpec& spec, const ResamplerConfig& config, std::shared_ptr<Device> device)
        : chain{detail::ResamplePlan::of(spec)}, channels{config.channels} {
        detail::require_range("channels", channels, 1, max_channels);
        const detail::FloatScope float_scope;
        if (config.max_delay && !(*config.max_delay >= 0)) {
            throw ConfigError{"max_delay is " + std::to_string(*config.max_delay) +
                              ", but must be 0 seconds or more"};
        }
        if (config.steady && spec.variable)
            throw ConfigError{"a steady Resampler's ratio cannot vary"};
        if (!chain.empty()) timing = chain.timing(0);
        // One that is given its device keeps to the plan, as engines do.
        const bool planned = !device && !chain.empty() && !chain.variable();
        if (!device) device = choose_device(chain, config);
        backend = start_on(device, config.backend, [&](const std::shared_ptr<Device>& on) {
            const bool on_cpu = on == detail::open_device(Backend::cpu);
            if (planned && on_cpu) {
                const auto layout = stream_layouts(spec, timing, config.max_delay).front();
                stream = detail::CpuStream::of(spec, layout, channels);
                timing.lookahead = layout.lookahead;
            }
            if (stream || chain.empty()) return;
            filter = std::make_unique<Filter>(chain, on, channels, on_cpu);
        });
        timeline = std::make_unique<detail::Timeline>(
            chain, filter ? filter->rings().ticks() : detail::TickRing{});
        if (config.steady) steady = {timing.ratio, latency()};
        seek(0);
    }

    [[nodiscard]] Frames latency() const noexcept { return timing.ratio.ceil(timing.lookahead); }

    /// The position of the next frame that the caller gets.
    [[nodiscard]] Frames next() const noexcept { return output - silent; }

    void seek(Frames position) noexcept {
        const detail::FloatScope float_scope;
        input = position;
        output = chain.ratio().ceil(position);
        silent = steady ? steady->latency : 0;
        final_output.reset();
        timeline->restart(output, output);
        if (filter) filter->restart(output);
        if (stream) stream->restart(position);
    }

    [[nodiscard]] Frames output_end(Frames end) const noexcept {
        if (steady) return steady->output_end(end);
        return stream ? timing.output_end(end) : timeline->output_end(end);
    }

    [[nodiscard]] Frames input_end(Frames end) const noexcept {
        if (steady) return steady->input_end(end);
        return stream ? timing.input_end(end) : timeline->input_end(end);
    }

    [[nodiscard]] Frames clamped(Frames frames) const noexcept {
        return std::clamp<Frames>(frames, 0, chain.longest_query());
    }

    [[nodiscard]] Frames output_for(Frames frames) const noexcept {
        if (final_output) return 0;
        return std::max<Frames>(0, output_end(input + clamped(frames)) - next());
    }

    [[nodiscard]] Frames input_for(Frames frames) const noexcept {
        if (frames <= 0 || final_output) return 0;
        return std::max<Frames>(0, input_end(next() + clamped(frames)) - input);
    }

    [[nodiscard]] Frames held() const noexcept {
        if (final_output) return *final_output - next();
        if (steady) return steady->held(input, next(), silent);
        return output_end(input + timing.lookahead) - output;
    }

    [[nodiscard]] Status check(const ConstAudioView& in, const AudioView& out) const noexcept {
        const Status status = detail::check_views(in, out, channels);
        return status == Status::ok && final_output ? Status::flushed : status;
    }

    /// Takes `frames` from `in`, or of silence if it is null, and writes `outputs`. The caller has
    /// made sure that the two go together.
    Progress run(const ConstAudioView* in, Frames frames, const AudioView& out,
                 Frames outputs) noexcept {
        if (silent == 0) return run_filter(in, frames, out, outputs);
        const Frames lead = std::min(silent, outputs);
        if (lead > 0) detail::fill_silence(out.slice(0, lead));
        silent -= lead;
        run_filter(in, frames, out.from(lead), outputs - lead);
        return {frames, outputs};
    }

    Progress run_filter(const ConstAudioView* in, Frames frames, const AudioView& out,
                        Frames outputs) noexcept {
        if (!stream) return run_plan(in, frames, out.slice(0, outputs));
        bad_samples += stream->run(in, frames, out, outputs);
        input += frames;
        output += outputs;
        return {frames, outputs};
    }

    Progress run_plan(const ConstAudioView* in, Frames frames, AudioView out) noexcept {
        const detail::FloatScope float_scope;
        if (!filter) {
            if (in) bad_samples += detail::pass_through(in->slice(0, frames), out);
            output = input += frames;
            return {frames, frames};
        }
        Progress done;
        while (done.consumed < frames || done.produced < out.frames()) {
            Frames take = std::min(frames - done.consumed, filter->step());
            Frames give = std::min(out.frames() - done.produced, filter->rings().span());
            // A ratio that has risen can give more for a step than the rings hold.
            if (chain.variable() && give < out.frames() - done.produced) {
                take = std::clamp<Frames>(timeline->input_end(output + give) - input, 0, take);
            }
            if (in) {
                bad_samples += write(filter->input(), input, in->slice(done.consumed, take));
            } else {
                silence(filter->input(), {input, input + take});
            }
            input += take;
            done.consumed += take;
            if (done.consumed < frames) give = std::min(give, timeline->output_end(input) - output);
            if (give <= 0) continue;
            timeline->commit_output(output + give);
            filter->compute(output, out.slice(done.produced, give));
            output += give;
            done.produced += give;
        }
        return done;
    }

    Chain chain;
    int channels;
    Backend backend = Backend::cpu;
    detail::Timing timing;  // the plan's, with the stream's lookahead
    // Equal rates have neither.
    std::unique_ptr<detail::CpuStream> stream;
    std::unique_ptr<Filter> filter;
    std::unique_ptr<detail::Timeline> timeline;
    Frames input = 0;
    Frames output = 0;
    std::optional<detail::Steady> steady;
    Frames silent = 0;                   // of its leading silence, what is still to come
    std::optional<Frames> final_output;  // once flushing has begun
    std::int64_t bad_samples = 0;
};

Resampler detail::Access::resampler_on(std::shared_ptr<Device> device, const ResampleSpec& spec,
                                       const ResamplerConfig& config) {
    return Resampler{std::make_unique<Resampler::Impl>(spec, config, std::move(device))};
}

Resampler::Resampler(const ResampleSpec& spec, const ResamplerConfig& config)
    : impl_{std::make_unique<Impl>(spec, config, nullptr)} {}
Resampler::Resampler(std::unique_ptr<Impl> impl) noexcept : impl_{std::move(impl)} {}
Resampler::~Resampler() = default;
Resampler::Resampler(Resampler&&) noexcept = default;
Resampler& Resampler::operator=(Resampler&&) noexcept = default;

Progress Resampler::push(const ConstAudioView& in, const AudioView& out) noexcept {
    if (const Status status = impl_->check(in, out); status != Status::ok) return {0, 0, status};
    const Frames ready = impl_->output_for(in.frames());
    if (ready > out.frames())
        return impl_->run(&in, impl_->input_for(out.frames()), out, out.frames());
    return impl_->run(&in, in.frames(), out, ready);
}

Progress Resampler::pull(const ConstAudioView& in, const AudioView& out) noexcept {
    if (const Status status = impl_->check(in, out); status != Status::ok) return {0, 0, status};
    const Frames needed = impl_->input_for(out.frames());
    if (needed <= in.frames()) return impl_->run(&in, needed, out, out.frames());
    return impl_->run(&in, in.frames(), out, impl_->output_for(in.frames()));
}

Progress Resampler::flush(AudioView out) noexcept {
    Impl& self = *impl_;
    if (const Status status = detail::check_views({}, out, self.channels); status != Status::ok) {
        return {0, 0, status};
    }
    self.final_output = self.next() + self.held();
    const Frames frames = std::min(self.held(), out.frames());
    if (frames == 0) return {};
    const Frames zeros = self.input_end(self.next() + frames) - self.input;
    return {0, self.run(nullptr, std::max<Frames>(zeros, 0), out, frames).produced};
}

void Resampler::reset() noexcept {
    impl_->seek(0);
}

Status Resampler::seek(Frames position) noexcept {
    if (position < 0 || position > detail::max_position) return Status::out_of_range;
    impl_->seek(position);
    return Status::ok;
}

Status Resampler::set_ratio(double ratio, Frames ramp_frames) noexcept {
    const detail::FloatScope float_scope;
    return impl_->final_output ? Status::flushed : impl_->timeline->set_ratio(ratio, ramp_frames);
}

double Resampler::ratio() const noexcept {
    const detail::FloatScope float_scope;
    return impl_->timeline->ratio();
}

Frames Resampler::output_frames_for(Frames input_frames) const noexcept {
    return impl_->output_for(input_frames);
}

Frames Resampler::input_frames_for(Frames output_frames) const noexcept {
    return impl_->input_for(output_frames);
}

Frames Resampler::max_output_frames(Frames input_frames) const noexcept {
    // A pull can leave the rest of one input frame's outputs waiting.
    const Chain& chain = impl_->chain;
    return chain.most_output(input_frames) + chain.most_output(1) - 1;
}

Frames Resampler::max_input_frames(Frames output_frames) const noexcept {
    // The first pull also fills the filter.
    const Chain& chain = impl_->chain;
    const Frames lookahead = chain.empty() ? 0 : impl_->timing.lookahead + 1;
    return chain.most_input(output_frames) + lookahead;
}

Frames Resampler::held_frames() const noexcept {
    return impl_->held();
}

Frames Resampler::latency_frames() const noexcept {
    return impl_->latency();
}

std::int64_t Resampler::bad_samples() const noexcept {
    return impl_->bad_samples;
}

Backend Resampler::backend() const noexcept {
    return impl_->filter && impl_->filter->on_cpu() ? Backend::cpu : impl_->backend;
}

}  // namespace sincline
