// Hands new plans from a control thread to the audio thread, and frees the old ones afterwards.
#pragma once

#include <array>
#include <list>
#include <mutex>

#include "engine/chain/chain.hpp"
#include "engine/chain/plan_set.hpp"

namespace sincline::detail {

/// Channels own it too, so that a worker that wakes from a long stall still finds its plans.
class Swaps {
public:
    /// [control]
    Swaps(const Chain& chain, int channels);

    /// [control] If it throws, nothing has changed.
    void offer(const Chain& chain, std::size_t stage, PlanSet::Loaded loaded);

    /// [audio] Takes up what has been offered, once the last fade is over. All output before
    /// `played` has been handed over, and none from `computed` on has been asked for. If the chain
    /// `rebuilds` its state unheard, the fade must also have passed through the later stages.
    void advance(const Chain& chain, Frames played, Frames computed, bool rebuilds) noexcept;

    /// [audio] For a new stream, in which the latest plans sound from the start.
    void settle() noexcept;

    /// [audio]
    [[nodiscard]] PlanSetInUse in_use() const noexcept { return in_use_; }

    /// [audio] Of the plans in use, before and after their fades.
    [[nodiscard]] const Idle& idle_before() const noexcept {
        return in_use_.set != nullptr ? in_use_.set->idle_before : first_idle_;
    }
    [[nodiscard]] const Idle& idle_after() const noexcept {
        return in_use_.set != nullptr ? in_use_.set->idle_after : first_idle_;
    }

    /// [audio] Where the last stage that changes does so, in the chain's output.
    [[nodiscard]] FrameRange last_fade() const noexcept { return last_fade_; }

    /// [any] The longest path of tails_of(), for the longest of the plans that may yet sound.
    [[nodiscard]] Frames tail_frames() const noexcept {
        return busy() ? longest_tail_.load() : latest_tail_.load();
    }

    /// [any]
    [[nodiscard]] bool busy() const noexcept {
        return offered_.load() != nullptr || fading_.load();
    }

private:
    bool take() noexcept;
    [[nodiscard]] bool remembered(const Chain& chain, Frames played) const noexcept;

    int channels_;
    Frames filter_frames_;
    Idle first_idle_;
    std::atomic<Frames> latest_tail_, longest_tail_{0};
    std::mutex mutex_;         // among control threads
    Tails longest_{};          // since it was last not busy
    std::list<PlanSet> sets_;  // oldest first
    std::atomic<PlanSet*> offered_{nullptr};
    std::atomic<bool> fading_{false};

    // The audio thread's.
    PlanSetInUse in_use_;
    std::array<FrameRange, Chain::max_stages> fades_{};  // each stage's latest, in its own frames
    FrameRange last_fade_{long_ago, long_ago};
    Frames fades_end_ = long_ago;  // of them all, in the chain's output
};

}  // namespace sincline::detail
