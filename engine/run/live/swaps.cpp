#include "engine/run/live/swaps.hpp"

#include <algorithm>
#include <utility>

namespace sincline::detail {
namespace {

/// Those that sound once a plan set's fades are over, or with no plan set, the chain's own.
Plans latest_plans(const Chain& chain, const PlanSet* plan_set) noexcept {
    Plans plans{};
    for (std::size_t i = 0; i < chain.size(); ++i) {
        plans[i] = &chain.plan(i);
        if (plan_set == nullptr) continue;
        const auto& [now, next] = plan_set->stages[i];
        if (now.plan) plans[i] = now.plan.get();
        if (next.plan) plans[i] = next.plan.get();
    }
    return plans;
}

/// A stage's frames, as those of the chain's output.
FrameRange at_output(const Chain& chain, std::size_t stage, FrameRange range) noexcept {
    const Ratio ratio{chain.out_rate(), chain.timing(stage).out_rate};
    return {ratio.floor(range.begin), ratio.ceil(range.end)};
}

/// What the filters remember beyond tails_of(), in the chain's output frames.
Frames filter_frames(const Chain& chain) noexcept {
    Frames total = chain.output_jitter();
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Timing& timing = chain.timing(i);
        if (!timing.skips_silence || chain.plan(i).checkpoint_interval() > 0)
            total += Ratio{chain.out_rate(), timing.in_rate}.ceil(timing.window);
    }
    return total;
}

}  // namespace

Swaps::Swaps(const Chain& chain, int channels)
    : channels_{channels},
      filter_frames_{filter_frames(chain)},
      first_idle_{idle_of(chain, latest_plans(chain, nullptr), channels)},
      latest_tail_{chain.longest_path(tails_of(chain, latest_plans(chain, nullptr)))} {}

void Swaps::offer(const Chain& chain, std::size_t stage, PlanSet::Loaded loaded) {
    // All that can fail comes first.
    std::list<PlanSet> made(1), unused;
    PlanSet& fresh = made.front();
    std::vector<PlanSet::Stage>& stages = fresh.stages;
    stages.resize(chain.size());

    const std::scoped_lock lock{mutex_};
    const PlanSet* last = sets_.empty() ? nullptr : &sets_.back();
    Plans plans = latest_plans(chain, last);
    plans[stage] = loaded.plan.get();
    fresh.idle_after = idle_of(chain, plans, channels_);
    fresh.idle_before = last != nullptr ? last->idle_after : first_idle_;
    Idle before_last = last != nullptr ? last->idle_before : first_idle_;

    // Stages fade at different times, so any mix of their old and new plans may sound.
    if (!busy()) longest_ = tails_of(chain, latest_plans(chain, last));
    const Tails tails = tails_of(chain, plans);
    longest_[stage] = std::max(longest_[stage], tails[stage]);
    longest_tail_ = chain.longest_path(longest_);
    const PlanSet* skipped = offered_.exchange(nullptr);
    if (skipped != nullptr) fresh.idle_before = std::move(before_last);
    for (std::size_t i = 0; last != nullptr && i < stages.size(); ++i) {
        stages[i] = last->stages[i];
        if (skipped == nullptr && stages[i].next.plan)
            stages[i].now = std::exchange(stages[i].next, {});
    }
    loaded.slot = 1 - stages[stage].now.slot;
    stages[stage].next = std::move(loaded);
    fresh.has_checkpoints = std::ranges::any_of(stages, [](const PlanSet::Stage& each) {
        return each.now.checkpoints[0] || each.next.checkpoints[0];
    });

    if (skipped != nullptr) PlanSetInUse{skipped}.release();
    for (auto plan_set = sets_.begin(); plan_set != sets_.end();) {
        const auto each = plan_set++;
        if (each->users.load(std::memory_order_acquire) == 0)
            unused.splice(unused.end(), sets_, each);
    }
    sets_.splice(sets_.end(), made);
    PlanSetInUse{&sets_.back()}.hold();
    offered_.store(&sets_.back());
    latest_tail_ = chain.longest_path(tails);
}

bool Swaps::take() noexcept {
    if (offered_.load() == nullptr) return false;
    fading_ = true;  // first, so that busy() has no gap
    const PlanSet* plan_set = offered_.exchange(nullptr);
    if (plan_set != nullptr) std::exchange(in_use_, {plan_set, long_ago, in_use_.offset}).release();
    return plan_set != nullptr;
}

bool Swaps::remembered(const Chain& chain, Frames played) const noexcept {
    // A window covers its stage's whole room, of which the plans may use little.
    const Frames reach = tail_frames() + filter_frames_;
    for (std::size_t i = 0; i + 1 < chain.size(); ++i) {
        if (fades_[i].size() > 0 && chain.input_begin(played, i + 1) < fades_[i].end &&
            played - reach < at_output(chain, i, fades_[i]).end)
            return true;
    }
    return false;
}

void Swaps::advance(const Chain& chain, Frames played, Frames computed, bool rebuilds) noexcept {
    if (played < fades_end_) return;
    // A rebuild computes later stages' history again, and the next plan set has no record of the
    // fades in it.
    if (offered_.load() != nullptr && !(rebuilds && remembered(chain, played)) && take()) {
        for (std::size_t i = 0; i < chain.size(); ++i) {
            const Plan* next = in_use_.set->stages[i].next.plan.get();
            if (next == nullptr) continue;
            fades_[i] = next->fade_for(chain.input_end(computed, i + 1));
            last_fade_ = at_output(chain, i, fades_[i]);
            fades_end_ = std::max(fades_end_, last_fade_.end);
        }
        in_use_.start = computed;
    } else if (fading_.load(std::memory_order_relaxed)) {
        fading_ = false;
    }
}

void Swaps::settle() noexcept {
    take();
    in_use_.offset = idle_after().offset;
    in_use_.start = fades_end_ = long_ago;
    last_fade_ = {long_ago, long_ago};
    fades_ = {};
    fading_ = false;
}

}  // namespace sincline::detail
