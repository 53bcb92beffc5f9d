// Cuts work in halves until each part fits some memory.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

struct SplitRule {
    std::int64_t budget = 0;
    bool frames_first = false;
    bool by_instances = true;
    /// Neighbouring parts need some of the same input. A cut may add less than this share of cost.
    double most_overlap = 0.5;
    Frames least_frames = 1;
};

/// Cutting across the shorter stride would leave every copy a scattered one.
[[nodiscard]] inline bool is_best_cut_by_frames(const ClipSpan& span) noexcept {
    return std::abs(span.row_stride) < std::abs(span.frame_stride);
}

/// [control] Calls take(part, its cost), in order, with parts that cover the whole. A part costs
/// more than the budget only if cutting it would not help.
template <class Cost, class Take>
void split(const ClipPart& whole, const SplitRule& rule, const Cost& cost, const Take& take) {
    const std::int64_t whole_cost = cost(whole);
    if (whole_cost <= rule.budget) return take(whole, whole_cost);
    const auto in_two = [&](const ClipPart& early, const ClipPart& late) {
        split(early, rule, cost, take);
        split(late, rule, cost, take);
    };
    const auto [first, instances, output] = whole;
    const bool by_instances = rule.by_instances && instances > 1;
    if (output.size() >= 2 * rule.least_frames && (rule.frames_first || !by_instances)) {
        const Frames middle = output.begin + output.size() / 2;
        const ClipPart early{first, instances, {output.begin, middle}};
        const ClipPart late{first, instances, {middle, output.end}};
        const auto added = static_cast<double>(cost(early) + cost(late) - whole_cost);
        if (added < rule.most_overlap * static_cast<double>(whole_cost)) return in_two(early, late);
    }
    if (!by_instances) return take(whole, whole_cost);
    const std::int64_t half = instances / 2;
    in_two({first, half, output}, {first + half, instances - half, output});
}

}  // namespace sincline::detail
