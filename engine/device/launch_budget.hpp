// How much work one launch may hold. On a GPU that drives a display, a watchdog resets the device
// when a kernel has run for 2 s. Not every driver says whether there is one, so all long work is
// cut, into launches that are meant to take about 0.2 s on the slowest GPU of their size.
#pragma once

#include <sincline/audio_view.hpp>

#include <algorithm>
#include <cstdint>

namespace sincline::detail {

/// Work is counted in multiply-adds of floats.
struct LaunchBudget {
    /// Consumer GPUs have few units for doubles.
    [[nodiscard]] static constexpr int cost_of(SampleType type) noexcept {
        return type == SampleType::float64 ? 16 : 1;
    }
    /// Of a value that comes from memory and is used once.
    static constexpr int load_cost = 8;

    std::int64_t units = 1;  ///< Multiprocessors, or compute units.
    std::int64_t per_unit = 1;

    [[nodiscard]] constexpr std::int64_t total() const noexcept { return units * per_unit; }

    /// For one of the warps or work groups that share a unit.
    [[nodiscard]] constexpr std::int64_t per_worker() const noexcept {
        return std::min<std::int64_t>(per_unit / 8, 1 << 25);
    }

    /// How many items of this much work go in a launch. At least one does.
    [[nodiscard]] constexpr std::int64_t items(std::int64_t work) const noexcept {
        return std::max<std::int64_t>(total() / std::max<std::int64_t>(work, 1), 1);
    }
};

/// Calls launch(first, size) for consecutive runs of at most `most` of the `count` items.
template <class Count, class Launch>
void in_runs_of(std::int64_t most, Count count, Launch launch) {
    for (std::int64_t first = 0; first < count; first += most)
        launch(static_cast<Count>(first), static_cast<Count>(std::min(most, count - first)));
}

}  // namespace sincline::detail
