// One stream's positions through a chain. They differ from the chain's own once a ratio has varied.
#pragma once

#include <optional>

#include "engine/chain/chain.hpp"
#include "engine/chain/ratio_ramp.hpp"

namespace sincline::detail {

/// All [audio], inside a FloatScope, but the three positions need none.
class Timeline {
public:
    /// `chain` and `ticks` must outlive it.
    Timeline(const Chain& chain, TickRing ticks) noexcept;

    /// Work begins anew at output `first`. The ratio is nominal until output `steerable`, and the
    /// input is silent before `silence`.
    void restart(Frames first, Frames steerable, Frames silence = long_ago) noexcept;

    [[nodiscard]] StreamStart start() const noexcept { return {silences_[0], first_}; }
    [[nodiscard]] const Chain::Silences& silences() const noexcept { return silences_; }

    [[nodiscard]] Status set_ratio(double ratio, Frames ramp_frames) noexcept;
    [[nodiscard]] double ratio() const noexcept;

    /// Fixes the times of what this output needs. Call it before that is computed.
    void commit_output(Frames output_end) noexcept;

    /// Or of all that this input allows.
    void commit_input(Frames input_end) noexcept;

    // As in Timing, through all stages.
    [[nodiscard]] Frames output_end(Frames input_end) const noexcept;
    [[nodiscard]] Frames input_end(Frames output_end) const noexcept;
    [[nodiscard]] Frames input_begin(Frames output) const noexcept;

    /// The first of a stage's output that lies at or after a frame of the chain's input.
    [[nodiscard]] Frames stage_output_from(Frames input, std::size_t stage) const noexcept;

    /// Passes on the ticks that this output needs, but for those that earlier output had.
    void copy_ticks(FrameRange output, bool earlier, const TickRing& to) const noexcept;

private:
    const Chain& chain_;
    TickRing ticks_;
    Chain::Silences silences_{};
    Frames first_ = 0;
    std::optional<RatioRamp> ramp_;  // of the first stage
};

}  // namespace sincline::detail
