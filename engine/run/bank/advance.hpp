// How far a step takes one active stream.
#pragma once

#include "engine/run/bank/stream_table.hpp"

namespace sincline::detail {

struct Advance {
    Frames taken = 0;  ///< Of its input.
    Frames pace = 0;   ///< What the stream is thought to bring for each step.
    Frames lead = 0, outputs = 0;
    Frames length = 0;    ///< As in BankStep.
    bool ends = false;    ///< Its utterance.
    bool behind = false;  ///< A later step has work for it, even with no more input.
};

/// [control] It changes nothing.
[[nodiscard]] Advance advance_of(const StreamTable& streams, const StreamState& stream) noexcept;

/// [control] Whether the same input again would always give the same, once it has been taken.
[[nodiscard]] bool can_repeat(const StreamTable& streams, const StreamState& stream,
                              const Advance& advance) noexcept;

/// [control] Of an inward stream that has taken so much of an utterance, and not ended it.
[[nodiscard]] Frames produced_at(const RateTable::Rate& rate, Frames position,
                                 bool steady) noexcept;

}  // namespace sincline::detail
