// Cuts clips into parts and runs those in waves, so that the memory between stages is bounded, and
// the data may outsize a GPU.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/run/clips/part_steps.hpp"
#include "engine/run/clips/split.hpp"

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

    /// Some of a clip's rows. The part counts them in groups, which make whole instances.
    struct ClipRows {
        std::shared_ptr<ClipRanges> ranges;
        ClipSpan result;
        std::int64_t group = 1;
        ClipPart part;

        [[nodiscard]] bool stays_whole() const noexcept {
            return ranges->clip().from != nullptr || ranges->clip().to != nullptr;
        }
        [[nodiscard]] ChainPart chain_part(const ClipPart& some,
                                           const ClipState* state = nullptr) const noexcept {
            return {some.first * group, some.instances * group, some.output, result, state};
        }
    };

    bool add_in_place(const ClipLayout& clip, const ClipStage& stage, const ClipSpan& result);
    void add_stateless(const ClipRows& rows);
    void add_stateful(const ClipRows& rows, bool for_cache);
    void run_waiting();
    [[nodiscard]] std::int64_t cost(const ClipRows& rows, const ClipPart& part) const;
    template <class Take>
    void cut(const ClipRows& rows, const ClipPart& whole, SplitRule rule, const Take& take) const;
    void take(HeldPart held, std::int64_t bytes, std::int64_t budget);
    void launch();
    void end_wave();

    const BatchCall& call_;
    std::int64_t most_bytes_;
    std::int64_t aim_;               // what a wave should take, for the cache
    std::vector<ClipRows> waiting_;  // with state, on the CPU
    StepList steps_;
    std::vector<HeldPart> parts_;  // of this wave, whose steps wait for their scratch memory
    ClipScratch scratch_;          // their sum
    std::int64_t state_bytes_ = 0;
    std::optional<Storage> host_scratch_;
    std::vector<HeldPart> checkpointed_;
};

}  // namespace sincline::detail
