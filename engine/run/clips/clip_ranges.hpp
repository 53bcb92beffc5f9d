// Which frames each stage of a clip's chain computes, for some of the chain's output.
#pragma once

#include <span>
#include <vector>

#include "engine/run/clips/layout.hpp"

namespace sincline::detail {

/// All [control].
class ClipRanges {
public:
    struct Stage : ClipNode {
        const Runtime* runtime = nullptr;  ///< That runs it.
        /// Outside it, its output counts as silent: it is, or cannot be heard. It does not depend
        /// on the range, so neither does any bit.
        FrameRange output_extent{};
        Frames input_frames = 0;                   ///< In the extents of what it reads.
        Frames input_shift = 0, output_shift = 0;  ///< For StageTraits::period.
        Frames idle_end = 0;     ///< The first output that the clip's first frame reaches.
        Frames state_start = 0;  ///< Where its state is when the call begins.

        // Set by select().
        FrameRange output{};    ///< What it computes, which may be nothing.
        Frames checkpoint = 0;  ///< Where its state must be for the output that follows.

        /// What the stages that read it need, while select() walks back.
        FrameRange wanted{};
        Frames first = 0, next = 0;  ///< The first that this part, and the one after it, can need.

        [[nodiscard]] const StageTraits& traits() const noexcept { return stage->traits(); }
        [[nodiscard]] bool has_state() const noexcept { return traits().state_bytes != 0; }

        /// It may reach outside the extent.
        [[nodiscard]] FrameRange input_needed(FrameRange frames) const;
    };

    /// The clip is not empty. A stage that `device` cannot run is given to `host`.
    ClipRanges(const ClipLayout& clip, std::span<const ClipNode> chain, const Runtime& device,
               const Runtime& host);

    [[nodiscard]] const ClipLayout& clip() const noexcept { return *clip_; }
    [[nodiscard]] std::span<const Stage> stages() const noexcept { return stages_; }
    [[nodiscard]] bool has_state() const noexcept { return has_state_; }

    /// Whether any stage needs memory for its state even in a clip that is one part.
    [[nodiscard]] bool needs_initial_state() const noexcept;

    /// A stage's instances, for so many rows of the clip's input.
    [[nodiscard]] std::int64_t instances(const Stage& stage, std::int64_t rows) const noexcept {
        const Wide all = stage.rows / stage.traits().outputs;
        return static_cast<std::int64_t>(
            rows == clip_->input.rows ? all : all * rows / clip_->input.rows);
    }

    /// About how much output's worth of work two neighbouring parts both do.
    [[nodiscard]] Frames overlap() const;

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
    [[nodiscard]] FrameRange extent_of(int signal) const noexcept {
        return signal == 0 ? FrameRange{0, clip_->input.clip_frames}
                           : stages_[signal - 1].output_extent;
    }
    [[nodiscard]] FrameRange input_extent(const Stage& stage) const noexcept;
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
