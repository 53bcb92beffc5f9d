// A convolver as a stage of a clip's chain.
#pragma once

#include <sincline/batch_convolver.hpp>

#include <span>
#include <vector>

#include "engine/processors/convolve/wiring.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

/// It points into its response or taps.
class ConvolveStage final : public ClipStage {
public:
    explicit ConvolveStage(const Response& response);
    ConvolveStage(const ArrayView& taps, int inputs, std::vector<Wire> wires);

    void run(std::span<const StageJob> jobs, const ClipContext& context) const override;
    [[nodiscard]] FrameRange input_needed(FrameRange output, const Runtime& runtime) const override;

    /// Null for a Response.
    [[nodiscard]] const ArrayView* taps() const noexcept { return taps_; }

private:
    std::span<const ResponsePath> paths_;
    const ArrayView* taps_ = nullptr;
    std::vector<Wire> wires_;
};

}  // namespace sincline::detail
