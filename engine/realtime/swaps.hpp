// Hands new plans from a control thread to the audio thread, and frees the old ones afterwards.
#pragma once

#include <list>
#include <mutex>

#include "engine/chain/chain.hpp"
#include "engine/chain/edition.hpp"

namespace sincline::detail {

/// Lanes own it too, so that a worker that wakes from a long stall still finds its plans.
class Swaps {
public:
    /// [control] If it throws, nothing has changed.
    void offer(const Chain& chain, std::size_t stage, Edition::Loaded loaded);

    /// [audio] Takes up what has been offered, once the last fade is over. All output before
    /// `played` has been handed over, and none from `computed` on has been asked for. If the chain
    /// `rebuilds` its state unheard, the fade must also have left the later stages' windows.
    void advance(const Chain& chain, Frames played, Frames computed, bool rebuilds) noexcept;

    /// [audio] For a new stream, in which the latest plans sound from the start.
    void settle() noexcept;

    /// [audio]
    [[nodiscard]] EditionInUse in_use() const noexcept { return in_use_; }

    /// [any]
    [[nodiscard]] bool busy() const noexcept {
        return offered_.load() != nullptr || fading_.load();
    }

private:
    bool take() noexcept;

    std::mutex mutex_;             // among control threads
    std::list<Edition> editions_;  // oldest first
    std::atomic<Edition*> offered_{nullptr};
    std::atomic<bool> fading_{false};
    EditionInUse in_use_;
};

}  // namespace sincline::detail
