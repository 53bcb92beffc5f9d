// The plans that have been swapped into a chain, as of one swap. Immutable, but for its count.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "engine/chain/checkpoints.hpp"
#include "engine/chain/idle.hpp"

namespace sincline::detail {

/// The pipelines that an engine may have.
enum class PipelineRole : std::uint8_t { audio_thread, cpu_worker, other_worker };

struct PlanSet {
    struct Loaded {
        std::shared_ptr<const Plan> plan;       ///< Null stands for the chain's own.
        std::array<DeviceMemory, 2> constants;  ///< On the CPU, and on the engine's other device.
        std::array<DeviceMemory, 3> memory;  ///< For each PipelineRole, if the plan brings its own.
        std::array<std::shared_ptr<Checkpoints>, 3> checkpoints;  ///< Likewise.
        int slot = 0;
    };
    struct Stage {
        Loaded now;
        Loaded next;  ///< No plan: this stage does not change.
    };

    std::vector<Stage> stages;
    bool has_checkpoints = false;
    Idle idle_before, idle_after;  ///< Its fades.
    /// The audio thread, and each chunk in flight. Neither may free it, so they only count.
    mutable std::atomic<int> users{0};
};

/// A plan set, and the chain's first output that was computed in the knowledge of it.
struct PlanSetInUse {
    const PlanSet* set = nullptr;
    Frames start = 0;
    float offset = 0;  ///< Idle::offset when the stream began. Swaps leave it as it is.

    void hold() const noexcept {
        if (set != nullptr) set->users.fetch_add(1, std::memory_order_relaxed);
    }
    void release(int count = 1) const noexcept {
        if (set != nullptr) set->users.fetch_sub(count, std::memory_order_release);
    }

    friend bool operator==(const PlanSetInUse&, const PlanSetInUse&) = default;
};

}  // namespace sincline::detail
