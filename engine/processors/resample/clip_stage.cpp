#include "engine/processors/resample/clip_stage.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/processors/resample/kernels.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {
namespace {

StageTraits traits_of(ClipFilter filter, std::int64_t mixed_rows, std::optional<Ratio> period) {
    return {.kind = &resample_kind,
            .inputs = mixed_rows,
            .any_layout = true,
            .computes_in_double = filter.quality == Quality::best,
            .host_data = HostData::piped,
            .period = period,
            .suits_graphs = true};
}

}  // namespace

ResampleStage::ResampleStage(const Fraction& ratio, ClipFilter filter, std::int64_t mixed_rows,
                             Frames frames)
    : ClipStage{traits_of(filter, mixed_rows, {})},
      ratio_{ratio},
      filter_{filter},
      frames_{frames} {}

ResampleStage::ResampleStage(Ratio ratio, ClipFilter filter, std::optional<Frames> lookahead)
    : ClipStage{traits_of(filter, 1, ratio)},
      ratio_{ratio.up, ratio.down},
      filter_{filter},
      lookahead_{lookahead} {}

void ResampleStage::run(std::span<const StageJob> jobs, const ClipContext& context) const {
    const auto stage_of = [](const StageJob& job) -> const ResampleStage& {
        return static_cast<const ResampleStage&>(*job.stage);
    };
    std::vector<ClipJob> list;
    list.reserve(jobs.size());
    // A launch has one filter. Each begins at the first job that has it.
    unsigned done = 0;
    for (auto first = jobs.begin(); first != jobs.end(); ++first) {
        const ClipFilter filter = stage_of(*first).filter_;
        const unsigned bit = 1U << (2U * static_cast<unsigned>(filter.quality) +
                                    static_cast<unsigned>(filter.phase));
        if ((std::exchange(done, done | bit) & bit) != 0) continue;
        list.clear();
        for (const StageJob& job : std::span{first, jobs.end()}) {
            const ResampleStage& stage = stage_of(job);
            if (stage.filter_ != filter) continue;
            // Only a conversion's input is known to begin at frame 0.
            list.push_back({job.in, job.out, job.instances, stage.traits().inputs, stage.ratio_,
                            stage.traits().period ? max_clip_frames : job.clip_frames});
        }
        context.runtime->clip_kernel<ResampleClipKernel>().run(list, filter, context.threads,
                                                               context.stream);
    }
}

FrameRange ResampleStage::widened(FrameRange frames, Ratio ratio) const {
    const Prototype& filter = Prototype::of(filter_.quality, filter_.phase);
    const auto reach = static_cast<Frames>(
        std::ceil((filter.lead() + filter.trail()) * std::max(ratio.to_double(), 1.0)));
    return {ratio.floor(frames.begin) - reach, ratio.ceil(frames.end) + reach};
}

FrameRange ResampleStage::output_reached(FrameRange input) const {
    const std::optional<Ratio>& ratio = traits().period;
    if (!ratio) return {0, frames_};
    FrameRange output = widened(input, *ratio);
    if (lookahead_) output.begin = ratio->ceil(input.begin - *lookahead_);
    return output;
}

FrameRange ResampleStage::input_heard(FrameRange output) const {
    const std::optional<Ratio>& ratio = traits().period;
    return ratio ? widened(output, ratio->inverse()) : FrameRange{0, max_clip_frames};
}

FrameRange ResampleStage::input_needed(FrameRange output, const Runtime& runtime) const {
    return runtime.clip_kernel<ResampleClipKernel>().input_needed(ratio_, output, filter_);
}

std::unique_ptr<ClipStage> make_conversion_stage(const Fraction& ratio, ClipFilter filter,
                                                 std::int64_t mixed_rows, Frames frames) {
    return std::make_unique<ResampleStage>(ratio, filter, mixed_rows, frames);
}

}  // namespace sincline::detail
