#include <sincline/batch_amp.hpp>

#include <algorithm>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/amp/clip_stage.hpp"
#include "engine/processors/resample/clip_stage.hpp"
#include "engine/processors/resample/resample_plan.hpp"
#include "engine/run/clips/clip_runner.hpp"
#include "engine/run/clips/conversion.hpp"

namespace sincline {

using namespace detail;

namespace {

struct AmpStages {
    ResampleStage to_model;
    amp::AmpStage amp;
    ResampleStage back;
};

ClipInput checked_input(const AmpClip& clip) {
    require_input_type(clip.input.type);
    const ClipInput input{clip.input};
    const int inputs = clip.model.inputs();
    if (input.rows % inputs != 0) {
        throw ConfigError{"the input has " + std::to_string(input.rows) +
                          " channels, but the model takes " + std::to_string(inputs) +
                          " at a time"};
    }
    require_range("the rate in Hz", clip.rate, 1, max_rate);
    const Rates rates{static_cast<double>(clip.rate), static_cast<double>(clip.model.rate())};
    require_samples(Wide{input.rows / inputs} * std::max(inputs, clip.model.outputs()),
                    resolve(rates, input.clip_frames).output_frames);
    return input;
}

/// A recurrent model starts where a stream's resampler would first reach it, to give the same
/// sound.
std::optional<Frames> lookahead_for(const AmpClip& clip, ClipFilter filter) {
    if (!Access::amp(clip.model).network->recurrent || clip.rate == clip.model.rate()) return {};
    return ResamplePlan::of({clip.rate, clip.model.rate(), filter.quality, filter.phase})
        ->timing()
        .lookahead;
}

/// It points into `stages`.
BatchLayout lay_out(std::span<const AmpClip> clips, const BatchOptions& options, ClipFilter filter,
                    std::vector<AmpStages>& stages) {
    if (options.mono) throw ConfigError{"mono is for resampling; mix the channels first"};
    stages.reserve(clips.size());
    return {clips, options, [&](const AmpClip& clip, BatchLayout& layout) {
                const ClipInput input = checked_input(clip);
                const Ratio ratio = Ratio::of_rates(clip.rate, clip.model.rate());
                stages.push_back({{ratio, filter, lookahead_for(clip, filter)},
                                  amp::AmpStage{Access::amp(clip.model)},
                                  {ratio.inverse(), filter}});
                if (ratio.up != ratio.down) layout.add_stage(stages.back().to_model);
                layout.add_stage(stages.back().amp);
                if (ratio.up != ratio.down) layout.add_stage(stages.back().back);
                return ClipSpec{input, input.clip_frames, clip.range,
                                float_type_for(clip.input.type)};
            }};
}

}  // namespace

struct BatchAmp::Impl : ClipRunner {
    using ClipRunner::ClipRunner;
};

BatchAmp::BatchAmp(const BatchConfig& config) : impl_{std::make_unique<Impl>(config)} {}
BatchAmp::~BatchAmp() = default;
BatchAmp::BatchAmp(BatchAmp&&) noexcept = default;
BatchAmp& BatchAmp::operator=(BatchAmp&&) noexcept = default;

BatchAmp Access::amps_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config,
                         std::optional<std::int64_t> wave_bytes) {
    const Backend backend = std::exchange(config.backend, Backend::automatic);
    BatchAmp amps{config};
    amps.impl_->stand_in(runtime, backend, wave_bytes);
    return amps;
}

std::vector<Array> BatchAmp::run(std::span<const AmpClip> clips,
                                 const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    std::vector<AmpStages> stages;
    return impl_->run(lay_out(clips, options, impl_->filter(), stages), options);
}

std::size_t BatchAmp::output_bytes(std::span<const AmpClip> clips, const BatchOptions& options) {
    std::vector<AmpStages> stages;
    return lay_out(clips, options, {}, stages).bytes;
}

}  // namespace sincline
