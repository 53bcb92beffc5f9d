// Turns a part of a clip into steps: its stages, with scratch memory and conversions between them.
#pragma once

#include <array>

#include "engine/run/clips/clip_ranges.hpp"
#include "engine/run/clips/clip_state.hpp"
#include "engine/run/clips/step_list.hpp"

namespace sincline::detail {

/// Hands out memory on the host and on the GPU. With none, it only counts.
struct ClipScratch {
    std::array<std::byte*, 2> data{};  ///< The host's, and the GPU's.
    std::array<std::int64_t, 2> bytes{};

    [[nodiscard]] std::int64_t total() const noexcept { return bytes[0] + bytes[1]; }
};

/// Some rows and frames of one clip's work.
struct ChainPart {
    std::int64_t first_row = 0, rows = 0;  ///< Of the input.
    FrameRange output;                     ///< Of ClipRanges::whole().
    ClipSpan result;                       ///< The clip's, with its address.
    const ClipState* state = nullptr;
};

/// [control] Takes the part's scratch memory, and adds its sequence to `steps` unless that is null.
void add_steps(ClipRanges& ranges, const ChainPart& part, const BatchCall& call,
               ClipScratch& scratch, StepList* steps);

/// Whether a stage can read or write any audio where it lies.
[[nodiscard]] constexpr bool can_reach(const StageTraits& traits, bool runs_on_gpu,
                                       bool lies_on_gpu) noexcept {
    return runs_on_gpu == lies_on_gpu || (runs_on_gpu && traits.host_data != HostData::copied);
}

}  // namespace sincline::detail
