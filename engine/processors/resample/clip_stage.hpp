// A resampler as a stage of a clip's chain.
#pragma once

#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

class ResampleStage final : public ClipStage {
public:
    /// As in make_conversion_stage(). It must come first, since its terms may be of any size.
    ResampleStage(const Fraction& ratio, ClipFilter filter, std::int64_t mixed_rows, Frames frames);

    /// For anywhere in a chain: it rings before and after its input. With the `lookahead` of a
    /// stream's filter, its output begins on the frame where that stream's does.
    ResampleStage(Ratio ratio, ClipFilter filter, std::optional<Frames> lookahead = {});

    void run(std::span<const StageJob> jobs, const ClipContext& context) const override;
    [[nodiscard]] FrameRange output_reached(FrameRange input) const override;
    [[nodiscard]] FrameRange input_heard(FrameRange output) const override;
    [[nodiscard]] FrameRange input_needed(FrameRange output, const Runtime& runtime) const override;

private:
    /// These frames at the other rate, and the filter's whole length on each side.
    [[nodiscard]] FrameRange widened(FrameRange frames, Ratio ratio) const;

    Fraction ratio_;
    ClipFilter filter_;
    Frames frames_ = 0;
    std::optional<Frames> lookahead_;
};

}  // namespace sincline::detail
