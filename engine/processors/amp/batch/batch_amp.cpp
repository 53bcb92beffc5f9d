#include <sincline/batch_amp.hpp>

#include <string>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/location.hpp"
#include "engine/device/storage.hpp"
#include "engine/processors/amp/batch/clip_runner.hpp"
#include "engine/run/clips/conversion.hpp"
#include "engine/run/clips/layout.hpp"
#include "engine/run/clips/workers.hpp"

namespace sincline {

using namespace detail;

namespace {

/// A clip whose result at 1/1 has the shape and type of this one's.
Clip stand_in(const AmpClip& clip) {
    const ArrayView& input = clip.input;
    const int inputs = clip.model.inputs();
    require_range("the number of rows", input.rows, 0, most_samples);
    if (input.rows % inputs != 0) {
        throw ConfigError{"the input has " + std::to_string(input.rows) +
                          " channels, but the model takes " + std::to_string(inputs) +
                          " at a time"};
    }
    require_range("the rate in Hz", clip.rate, 1, max_rate);
    const Rates rates{static_cast<double>(clip.rate), static_cast<double>(clip.model.rate())};
    const Frames longest = std::max(resolve(rates, input.frames).output_frames, input.frames);
    Clip result{input, Scale{1}, clip.range};
    result.input.rows = input.rows / inputs * clip.model.outputs();
    if (Wide{std::max(input.rows, result.input.rows)} * longest > most_samples) {
        throw ConfigError{"it has more than 2^48 samples"};
    }
    // The layout refuses the other types.
    require_known(input.type);
    if (input.type > SampleType::bfloat16) result.input.type = SampleType::float32;
    return result;
}

BatchLayout lay_out(std::span<const AmpClip> clips, const BatchOptions& options) {
    if (options.mono) throw ConfigError{"mono is for resampling; mix the channels first"};
    std::vector<Clip> stand_ins;
    stand_ins.reserve(clips.size());
    for (const AmpClip& clip : clips) {
        try {
            stand_ins.push_back(stand_in(clip));
        } catch (const ConfigError& error) {
            blame_clip(stand_ins.size(), error);
        }
    }
    return {stand_ins, options};
}

ClipSpan input_of(const AmpClip& clip, const ClipLayout& layout) {
    ClipSpan span = layout.job.in;
    span.type = clip.input.type;
    return span;
}

void check_clips(std::span<const AmpClip> clips, const BatchLayout& layout, Backend named,
                 Runtime& runtime, std::optional<Buffer> results) {
    if (results) results->bytes = layout.bytes;
    // Asking the driver about every clip would cost more than a short clip's work.
    bool ask = layout.input != Location{};
    for (std::size_t i = 0; i < clips.size(); ++i) {
        try {
            const char* why =
                named == Backend::automatic ? nullptr : clips[i].model.unsupported_on(named);
            if (why) {
                throw BackendError{"clip " + std::to_string(i) + ": " + name(named) +
                                   " cannot run this: " + why};
            }
            if (layout.clips[i].empty()) continue;
            const ArrayView& input = clips[i].input;
            check_memory(input_of(clips[i], layout.clips[i]), input.rows, "the input", results);
            if (std::exchange(ask, false)) runtime.check_address(input.data, "the input");
        } catch (const ConfigError& error) {
            blame_clip(i, error);
        }
    }
}

}  // namespace

struct BatchAmp::Impl {
    BatchConfig config;
    Workers<PipedWorker> workers;
    std::int64_t wave_bytes = 256 << 20;
};

BatchAmp::BatchAmp(const BatchConfig& config) : impl_{std::make_unique<Impl>()} {
    require_filter(config.quality, config.phase);
    require_range("threads", config.threads, 0, max_threads);
    impl_->config = config;
    impl_->workers.at(choose_worker(config.backend, config.device, {}, {}));
}

BatchAmp::~BatchAmp() = default;
BatchAmp::BatchAmp(BatchAmp&&) noexcept = default;
BatchAmp& BatchAmp::operator=(BatchAmp&&) noexcept = default;

BatchAmp Access::amps_on(const std::shared_ptr<Runtime>& runtime, const BatchConfig& config,
                         std::optional<std::int64_t> wave_bytes) {
    BatchAmp amps;
    amps.impl_->config = config;
    amps.impl_->workers.gpus.emplace_back(runtime);
    if (wave_bytes) amps.impl_->wave_bytes = *wave_bytes;
    return amps;
}

std::vector<Array> BatchAmp::run(std::span<const AmpClip> clips,
                                 const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    const BatchConfig& config = impl_->config;
    const BatchLayout layout = lay_out(clips, options);
    const std::shared_ptr<Runtime>& host = impl_->workers.host.runtime;
    auto& [runtime, pipe] = impl_->workers.at(
        choose_worker(config.backend, config.device, layout.input, layout.result));
    runtime->check_stream(options.stream);
    const auto storage =
        std::make_shared<Storage>(layout.result == runtime->location() ? runtime : host,
                                  layout.bytes, options.stream, options.buffer, layout.alignment);
    check_clips(clips, layout, config.backend, *runtime, options.buffer);

    const amp::ClipRunner::Route route{
        .input = layout.input,
        .result = layout.result,
        .filter = {config.quality, config.phase},
        .threads = thread_count(config.threads),
        .stream = options.stream,
        .wave_bytes = std::min(impl_->wave_bytes, runtime->most_scratch())};
    amp::ClipRunner on_worker{runtime, pipe, runtime, route}, on_cpu{runtime, pipe, host, route};
    std::vector<Array> results;
    results.reserve(clips.size());
    for (const AmpClip& clip : clips) {
        const ClipLayout& place = layout.clips[results.size()];
        ClipSpan out = place.job.out;
        out.data = storage->data() + place.offset;
        if (!place.empty()) {
            const AmpModel& model = clip.model;
            (model.unsupported_on(runtime->location().backend) ? on_cpu : on_worker)
                .add({Access::amp(model), input_of(clip, place), out,
                      clip.input.rows / model.inputs()},
                     Ratio::of_rates(clip.rate, model.rate()));
        }
        results.push_back(Access::array({out.data, out.type, place.job.rows, out.frames.size(),
                                         out.row_stride, out.frame_stride, layout.result},
                                        storage));
    }
    on_worker.finish();
    on_cpu.finish();
    storage->seal();
    return results;
}

std::size_t BatchAmp::output_bytes(std::span<const AmpClip> clips, const BatchOptions& options) {
    return lay_out(clips, options).bytes;
}

}  // namespace sincline
