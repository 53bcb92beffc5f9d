#include <sincline/device_resampler.hpp>

#include <algorithm>
#include <limits>
#include <string>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/device/location.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/resample/device_stream.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "engine/processors/resample/steady.hpp"
#include "engine/run/clips/layout.hpp"

namespace sincline {

using namespace detail;

struct DeviceResampler::Impl {
    Impl(const ResampleSpec& spec, int count, Location gpu, std::optional<Frames> steady_latency)
        : plan{ResamplePlan::of(spec)}, timing{plan->timing()}, channels{plan->outputs(count)} {
        if (spec.variable) throw ConfigError{"a DeviceResampler's ratio cannot vary"};
        latency = timing.ratio.ceil(timing.lookahead);
        if (steady_latency) {
            require_range("steady_latency", *steady_latency, 0, plan->is_identity() ? 0 : 1 << 30);
            latency = std::max(latency, *steady_latency);
            steady = {timing.ratio, latency};
        }
        runtime = open_runtime(checked(gpu));
        kernel = &runtime->clip_kernel<DeviceStreamKernel>();
        // Enough to fill the GPU, and little enough for its cache and for one launch.
        step = std::clamp<Frames>((Frames{1} << 21) / channels, 256, 1 << 16);
        step = std::clamp<Frames>(timing.ratio.inverse().floor(step), 1, step);
        // Output that waits for its turn is computed then, from input that must still be there.
        const Frames waiting = steady ? steady->input_end(1) - timing.lookahead : 0;
        history = ring_shape(channels, timing.window + waiting + step, plan->type());
        Device& device = *runtime->device();
        constants = plan->constants_on(device);
        memory = device.allocate(history.bytes());
        history.data = memory.get();
        bad_samples = device.allocate(sizeof(std::uint64_t));
        restart();
    }
    Impl(const Impl&) = delete;
    Impl& operator=(const Impl&) = delete;

    ~Impl() {
        try {
            if (last) last->wait();
        } catch (const std::exception&) {
            return;  // A failed device reads no more.
        }
    }

    void restart() noexcept {
        input = 0;
        output = output_end(0);
        flushed = false;
    }

    [[nodiscard]] Frames output_end(Frames input_end) const noexcept {
        if (steady) return steady->output_end(input_end);
        return std::max<Frames>(timing.output_end(input_end), 0);
    }

    void check_place(const char* what, Location place) const {
        if (checked(place) == runtime->location()) return;
        throw ConfigError{std::string{what} + " must lie on " + describe(runtime->location()) +
                          ", not on " + describe(place)};
    }

    /// Takes the block, and then silence up to `input_end`. Gives the output up to `end`.
    Array run(const ClipSpan& block, std::int64_t mixed_rows, Frames input_end, Frames end,
              const BatchOptions& options) {
        if (options.location) check_place("the result", *options.location);
        const SampleType type = options.type.value_or(block.type);
        require_known(type);
        const Frames frames = end - output;
        require_samples(channels, frames);
        const std::size_t bytes = channels * frames * sample_bytes(type);
        runtime->check_stream(options.stream);
        const auto storage = std::make_shared<Storage>(runtime, bytes, options.stream,
                                                       options.buffer, sample_bytes(type));
        if (block.frames.size() > 0) {
            check_memory(block, channels * mixed_rows, "the block", Buffer{storage->data(), bytes});
            runtime->check_address(block.data, "the block");
        }
        const ClipSpan out{storage->data(),
                           {output, end},
                           options.interleaved ? 1 : frames,
                           options.interleaved ? channels : 1,
                           type};
        if (last) runtime->follow(*last, options.stream);
        queue({.block = block,
               .mixed_rows = mixed_rows,
               .channels = channels,
               .frames = {input, input_end},
               .to = Rows::of(history),
               .bad_samples = static_cast<std::uint64_t*>(bad_samples.get())},
              out, options.stream);
        storage->seal();
        last = storage->ready();
        input = input_end;
        output = end;
        return Access::array({out.data, type, channels, frames, out.row_stride, out.frame_stride,
                              runtime->location()},
                             storage);
    }

    void queue(IntakeJob intake, const ClipSpan& out, StreamHandle stream) const {
        if (plan->is_identity()) {
            intake.to = Rows::of(out);
            const bool wide =
                intake.block.type == SampleType::float64 && out.type == intake.block.type;
            intake.limit =
                wide ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
        }
        if (const FrameRange lead{out.frames.begin, std::min<Frames>(out.frames.end, 0)};
            lead.size() > 0) {
            kernel->take({.block = {}, .channels = channels, .frames = lead, .to = Rows::of(out)},
                         stream);
        }
        StageState state;
        state.now.plan = plan.get();
        state.now.constants = constants.get();
        const FrameRange all = intake.frames;
        Frames done = std::max<Frames>(out.frames.begin, 0);
        for (Frames at = all.begin; at < all.end; at += step) {
            // An earlier stream's input must not be heard before this one's.
            const Frames silent = at == 0 && !plan->is_identity() ? timing.window : 0;
            intake.frames = {at - silent, std::min(at + step, all.end)};
            kernel->take(intake, stream);
            const FrameRange ready{done, std::min(output_end(intake.frames.end), out.frames.end)};
            if (plan->is_identity() || ready.size() <= 0) continue;
            StageIo io;
            io.history = history;
            io.output_range = ready;
            kernel->resample(ResamplePlan::job(io, state), out, stream);
            done = ready.end;
        }
    }

    std::shared_ptr<const ResamplePlan> plan;
    Timing timing;
    int channels;
    std::shared_ptr<Runtime> runtime;
    DeviceStreamKernel* kernel = nullptr;
    Frames step = 0;  // of input, for each pair of launches
    Ring history;
    DeviceMemory constants, memory, bad_samples;
    FencePointer last;
    Frames latency = 0;
    std::optional<Steady> steady;
    Frames input = 0, output = 0;
    bool flushed = false;
};

DeviceResampler::DeviceResampler(const ResampleSpec& spec, int channels, Location gpu,
                                 std::optional<Frames> steady_latency)
    : impl_{std::make_unique<Impl>(spec, channels, gpu, steady_latency)} {}
DeviceResampler::~DeviceResampler() = default;
DeviceResampler::DeviceResampler(DeviceResampler&&) noexcept = default;
DeviceResampler& DeviceResampler::operator=(DeviceResampler&&) noexcept = default;

Array DeviceResampler::push(const ArrayView& block, const BatchOptions& options) {
    const FloatScope float_scope;
    Impl& self = *impl_;
    if (self.flushed) throw ConfigError{describe(Status::flushed)};
    const ClipInput given{block};
    self.check_place("the block", block.location);
    const std::int64_t mixed_rows = options.mono ? std::max<std::int64_t>(block.rows, 1) : 1;
    if (block.rows != self.channels * mixed_rows) {
        throw ConfigError{"the block gives " + std::to_string(block.rows / mixed_rows) +
                          " channels, but the stream has " + std::to_string(self.channels)};
    }
    ClipSpan span = given.span;
    span.frames = shifted(span.frames, self.input);
    return self.run(span, mixed_rows, span.frames.end, self.output_end(span.frames.end), options);
}

Array DeviceResampler::flush(const BatchOptions& options) {
    const FloatScope float_scope;
    Impl& self = *impl_;
    const Frames held = held_frames();
    const Frames end = self.output + held;
    const Frames needed =
        self.steady ? self.steady->input_end(end) : self.input + self.timing.lookahead;
    const Array rest = self.run({}, 1, held > 0 ? needed : self.input, end, options);
    self.flushed = true;
    return rest;
}

void DeviceResampler::reset() noexcept {
    impl_->restart();
}

Frames DeviceResampler::output_frames_for(Frames input_frames) const noexcept {
    if (impl_->flushed) return 0;
    const Frames frames = std::clamp<Frames>(input_frames, 0, max_clip_frames);
    return impl_->output_end(impl_->input + frames) - impl_->output;
}

Frames DeviceResampler::held_frames() const noexcept {
    const Impl& self = *impl_;
    if (self.flushed || !self.steady) return output_frames_for(self.timing.lookahead);
    return self.steady->held(self.input, self.output, -self.output);
}

Frames DeviceResampler::latency_frames() const noexcept {
    return impl_->latency;
}

std::int64_t DeviceResampler::bad_samples() const {
    if (!impl_->last) return 0;
    Runtime& runtime = *impl_->runtime;
    const std::shared_ptr<void> stream = runtime.make_stream();
    std::int64_t count = 0;
    runtime.follow(*impl_->last, stream.get());
    runtime.copy(&count, impl_->bad_samples.get(), sizeof count, stream.get());
    runtime.fence(stream.get())->wait();
    return count;
}

}  // namespace sincline
