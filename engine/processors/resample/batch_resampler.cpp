#include <sincline/batch.hpp>

#include "engine/core/access.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/resample/clip_stage.hpp"
#include "engine/run/clips/clip_runner.hpp"
#include "engine/run/clips/conversion.hpp"

namespace sincline {

using namespace detail;

namespace {

/// It points into `stages`.
BatchLayout lay_out(std::span<const Clip> clips, const BatchOptions& options, ClipFilter filter,
                    std::vector<ResampleStage>& stages) {
    stages.reserve(clips.size());
    return {clips, options, [&](const Clip& clip, BatchLayout& layout) {
                require_input_type(clip.input.type);
                const ClipInput input{clip.input, clip.excerpt};
                const auto [ratio, frames] = resolve(clip.conversion, input.clip_frames);
                const std::int64_t mixed_rows = options.mono && input.rows > 1 ? input.rows : 1;
                layout.add_stage(stages.emplace_back(ratio, filter, mixed_rows, frames));
                return ClipSpec{input, frames, clip.range, clip.input.type};
            }};
}

}  // namespace

struct BatchResampler::Impl : ClipRunner {
    using ClipRunner::ClipRunner;
};

BatchResampler::BatchResampler(const BatchConfig& config) : impl_{std::make_unique<Impl>(config)} {}
BatchResampler::~BatchResampler() = default;
BatchResampler::BatchResampler(BatchResampler&&) noexcept = default;
BatchResampler& BatchResampler::operator=(BatchResampler&&) noexcept = default;

BatchResampler Access::batch_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config) {
    config.backend = Backend::automatic;
    BatchResampler resampler{config};
    resampler.impl_->stand_in(runtime, runtime->location().backend, {});
    return resampler;
}

std::vector<Array> BatchResampler::run(std::span<const Clip> clips,
                                       const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    std::vector<ResampleStage> stages;
    return impl_->run(lay_out(clips, options, impl_->filter(), stages), options);
}

std::size_t BatchResampler::output_bytes(std::span<const Clip> clips,
                                         const BatchOptions& options) const {
    std::vector<ResampleStage> stages;
    return lay_out(clips, options, impl_->filter(), stages).bytes;
}

Range BatchResampler::input_needed(const Clip& clip, const BatchOptions& options) const {
    const FloatScope float_scope;
    std::vector<ResampleStage> stages;
    return impl_->input_needed(lay_out({&clip, 1}, options, impl_->filter(), stages));
}

}  // namespace sincline
