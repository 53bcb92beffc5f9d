// The state that never ends, of some of a clip's rows, on the devices that run their stages.
#pragma once

#include <list>
#include <vector>

#include "engine/device/storage.hpp"
#include "engine/run/clips/call.hpp"
#include "engine/run/clips/clip_ranges.hpp"

namespace sincline::detail {

/// All [control].
class ClipState {
public:
    /// A stage runs up to its checkpoint in `kept`. What it computes beyond that, the next part
    /// computes again, so it goes on in `spare`.
    struct Memory {
        std::byte *kept = nullptr, *spare = nullptr;
        std::size_t bytes = 0;
    };

    /// For so many rows of the clip's input. It starts as the clip's checkpoint says, if it has
    /// one.
    ClipState(const ClipRanges& ranges, std::int64_t rows, const BatchCall& call);

    [[nodiscard]] static std::int64_t bytes_for(const ClipRanges& ranges, std::int64_t rows);

    [[nodiscard]] const Memory& of_stage(std::size_t index) const { return stages_[index]; }

    /// After the last part, which `ranges` has selected. It waits for a GPU that holds state.
    [[nodiscard]] ChainCheckpoint checkpoint(const ClipRanges& ranges, const BatchCall& call) const;

private:
    std::list<Storage> storage_;
    std::vector<Memory> stages_;
};

}  // namespace sincline::detail
