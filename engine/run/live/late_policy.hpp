// How much an engine buffers, and how it can cover for a late worker.
#pragma once

#include <sincline/engine.hpp>

#include "engine/chain/chain.hpp"
#include "engine/core/os/wait.hpp"

namespace sincline::detail {

enum class LatePolicy : std::uint8_t {
    rescue,  ///< A late chunk is computed from the history.
    shadow,  ///< Starting from the history would take too long, so the CPU computes every chunk.
    fade,
};

// Here `chain` has at least one stage.

/// [control] Times the CPU.
[[nodiscard]] LatePolicy find_late_policy(const Chain& chain, const EngineConfig& config);

/// [control] Whether the CPU can start in the middle of a stream, with no checkpoints, in the time
/// that it has for a late chunk.
[[nodiscard]] bool can_catch_up(const Chain& chain, const EngineConfig& config, LatePolicy policy);

/// [control] Throws ConfigError if a scheduler's memory would not fit this machine.
void require_room(const Chain& chain, const EngineConfig& config);

/// The output of a usual block.
[[nodiscard]] Frames block_output(const Chain& chain, const EngineConfig& config) noexcept;

/// [control] The most output that may be in flight.
[[nodiscard]] Frames span_in_flight(const Chain& chain, const EngineConfig& config);

/// How long a usual block lasts.
[[nodiscard]] Seconds block_duration(const Chain& chain, const EngineConfig& config) noexcept;

/// What process() may spend on a late chunk, for each frame on the side that sets the pace.
[[nodiscard]] Seconds budget_for_a_frame(const Chain& chain, const EngineConfig& config) noexcept;

}  // namespace sincline::detail
