// Which frames each stage of a clip's chain computes, for some of the chain's output.
#pragma once

#include <span>
#include <vector>

#include "engine/run/clips/layout.hpp"

namespace sincline::detail {

/// All [control].
class ClipRanges {
public:
    struct Stage {
        const ClipStage* stage = nullptr;
        const Runtime* runtime = nullptr;  ///< That runs it.
        /// Outside these, its input and its output count as silent: they are, or cannot be heard.
        /// They do not depend on the range, so neither does any bit.
        FrameRange input_extent{}, output_extent{};
        Frames input_shift = 0, output_shift = 0;  ///< For StageTraits::period.
        Frames state_start = 0;                    ///< Where its state is when the call begins.

        // Set by select().
        FrameRange output{};    ///< What it computes, which may be nothing.
        Frames checkpoint = 0;  ///< Where its state must be for the output that follows.

        [[nodiscard]] const StageTraits& traits() const noexcept { return stage->traits(); }
        [[nodiscard]] bool has_state() const noexcept { return traits().state_bytes != 0; }

        /// It may reach outside the extent.
        [[nodiscard]] FrameRange input_needed(FrameRange frames) const;
    };

    /// The clip is not empty. A stage that `device` cannot run is given to `host`.
    ClipRanges(const ClipLayout& clip, std::span<const ClipStage* const> chain,
               const Runtime& device, const Runtime& host);

    [[nodiscard]] const ClipLayout& clip() const noexcept { return *clip_; }
    [[nodiscard]] std::span<const Stage> stages() const noexcept { return stages_; }
    [[nodiscard]] bool has_state() const noexcept { return has_state_; }

    /// The output that the call goes through. With state, that may begin before the clip's range.
    [[nodiscard]] FrameRange whole() const noexcept { return whole_; }

    /// Whether the state at the end of this part of whole() is needed later.
    [[nodiscard]] bool goes_on_after(FrameRange part) const noexcept {
        return part.end < whole_.end || clip_->to != nullptr;
    }

    /// Walks the chain backwards from a part of whole().
    void select(FrameRange part);

    /// Of the clip, for whole(). It selects that.
    [[nodiscard]] FrameRange input_needed();

private:
    void find_extents();

    const ClipLayout* clip_;
    std::vector<Stage> stages_;
    FrameRange whole_;
    bool has_state_ = false;
};

/// Or else on the CPU.
[[nodiscard]] inline bool runs_on_gpu(const ClipStage& stage, const Runtime& device) noexcept {
    return !device.is_host() && stage.unsupported_on(device) == nullptr;
}

}  // namespace sincline::detail
