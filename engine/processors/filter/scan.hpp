// What the GPU back ends share to filter clips. See scan.h.
#pragma once

#include <span>
#include <vector>

#include "engine/device/launch_budget.hpp"
#include "engine/processors/filter/design.hpp"
#include "engine/run/clips/clip_stage.hpp"

#define FILTER_GLOBAL

namespace sincline::detail::filter {

using i64 = std::int64_t;

#include "engine/processors/filter/scan.h"

[[nodiscard]] ScanFilter scan_filter_of(const Section& section) noexcept;

[[nodiscard]] inline ScanSpan scan_span_of(const StageJob& job) noexcept {
    return {job.out.frames.begin - job.unheard, job.out.frames.end};
}

/// In Integrators, for all of its rows.
[[nodiscard]] inline i64 scratch_of(const StageJob& job) noexcept {
    return job.instances * scratch_before(scan_span_of(job), scan_levels - 1);
}

struct ScanPass {
    int level = 0;
    bool down = false;
    bool upper_levels = false;  ///< A thread takes a row, through scan_upper_levels().

    [[nodiscard]] FILTER_FUNCTION i64 row_threads(ScanSpan span) const noexcept {
        return upper_levels ? 1 : units_in(span, level);
    }
};

/// One thread's, as in LaunchBudget.
inline constexpr i64 scan_thread_work = (20 + 2 * LaunchBudget::load_cost) << scan_tile_bits;

/// The passes for these jobs, in order. Which they are changes no bit.
[[nodiscard]] std::vector<ScanPass> scan_passes(std::span<const StageJob> jobs);

}  // namespace sincline::detail::filter
