// Cuts clips into parts and runs those in waves, so that the memory between stages is bounded, and
// the data may outsize a GPU.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/run/clips/part_steps.hpp"

namespace sincline::detail {

/// For one call. All [control].
class ClipWaves {
public:
    ClipWaves(const BatchCall& call, std::size_t clips);

    /// The clip is not empty, and `result` is its output with an address.
    void add(const ClipLayout& clip, std::span<const ClipNode> chain, const ClipSpan& result);

    /// On return the host's side is done with, and each clip that asked has its checkpoint.
    void finish();

private:
    /// With what it points to.
    struct HeldPart {
        std::shared_ptr<ClipRanges> ranges;
        std::shared_ptr<const ClipState> state;
        ChainPart part;
    };

    bool add_in_place(const ClipLayout& clip, const ClipStage& stage, const ClipSpan& result);
    void add_parts(const std::shared_ptr<ClipRanges>& ranges, const ClipSpan& result);
    void take(HeldPart held, std::int64_t bytes, std::int64_t budget);
    void launch();

    const BatchCall& call_;
    std::int64_t most_bytes_;
    StepList steps_;
    std::vector<HeldPart> parts_;  // of this wave, whose steps wait for their scratch memory
    ClipScratch scratch_;          // their sum
    std::int64_t state_bytes_ = 0;
    std::optional<Storage> host_scratch_;
    std::vector<HeldPart> checkpointed_;
};

}  // namespace sincline::detail
