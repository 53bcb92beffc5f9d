#include "engine/realtime/swaps.hpp"

#include <utility>

namespace sincline::detail {

void Swaps::offer(const Chain& chain, std::size_t stage, Edition::Loaded loaded) {
    // All that can fail comes first.
    std::list<Edition> made(1), unused;
    std::vector<Edition::Stage>& stages = made.front().stages;
    stages.resize(chain.size());

    const std::scoped_lock lock{mutex_};
    const Edition* skipped = offered_.exchange(nullptr);
    for (std::size_t i = 0; !editions_.empty() && i < stages.size(); ++i) {
        stages[i] = editions_.back().stages[i];
        if (skipped == nullptr && stages[i].next.plan)
            stages[i].now = std::exchange(stages[i].next, {});
    }
    loaded.voice = 1 - stages[stage].now.voice;
    stages[stage].next = std::move(loaded);

    if (skipped != nullptr) EditionInUse{skipped}.release();
    for (auto edition = editions_.begin(); edition != editions_.end();) {
        const auto each = edition++;
        if (each->users.load(std::memory_order_acquire) == 0)
            unused.splice(unused.end(), editions_, each);
    }
    editions_.splice(editions_.end(), made);
    EditionInUse{&editions_.back()}.hold();
    offered_.store(&editions_.back());
}

bool Swaps::take() noexcept {
    if (offered_.load() == nullptr) return false;
    fading_ = true;  // first, so that busy() has no gap
    const Edition* edition = offered_.exchange(nullptr);
    if (edition != nullptr) std::exchange(in_use_, {edition, long_ago}).release();
    return edition != nullptr;
}

void Swaps::advance(const Chain& chain, Frames played, Frames computed, bool rebuilds) noexcept {
    bool remembered = false;
    if (in_use_.start != long_ago && in_use_.edition != nullptr) {
        for (std::size_t i = 0; i < chain.size(); ++i) {
            const Plan* next = in_use_.edition->stages[i].next.plan.get();
            if (next == nullptr) continue;
            const Frames end = next->fade_for(chain.input_end(in_use_.start, i + 1)).end;
            if (chain.input_end(played, i + 1) < end) return;
            remembered = remembered || chain.input_begin(played, i + 1) < end;
        }
    }
    // A rebuild computes later stages' history again, and the next edition has no record of this
    // fade.
    if (!(rebuilds && remembered) && take()) {
        in_use_.start = computed;
    } else if (fading_.load(std::memory_order_relaxed)) {
        fading_ = false;
    }
}

void Swaps::settle() noexcept {
    take();
    in_use_.start = long_ago;
    fading_ = false;
}

}  // namespace sincline::detail
