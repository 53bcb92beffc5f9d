// Undo and redo. All of it is [control].
#pragma once

#include "plugins/core/state.hpp"

#include <deque>
#include <utility>

namespace sincline::plugin {

/// Each call takes the state as it is now. What a host's automation does is no step of its own.
class History {
public:
    /// Before an edit. Loads into one slot, one after another, are a single step, so that going
    /// through a folder cannot push out what was there before.
    void record(State now, std::optional<Slot> load = {}) {
        is_edited_ = true;
        if (std::exchange(last_load_, load) == load && load) return;
        now = undoable(std::move(now));
        if (is_recorded(now)) return;
        if (!states_.empty()) states_.resize(at_ + 1);
        if (states_.size() > most_steps) states_.pop_front();
        states_.push_back(std::move(now));
        at_ = states_.size() - 1;
    }

    [[nodiscard]] bool can_undo(const State& now) const { return at_ > 0 || is_ahead(now); }
    [[nodiscard]] bool can_redo(const State& now) const {
        return at_ + 1 < states_.size() && !is_ahead(now);
    }

    /// These return the state to go to, if there is one.
    [[nodiscard]] std::optional<State> undo(const State& now) {
        if (!can_undo(now)) return {};
        if (is_ahead(now)) record(now);
        return go_to(at_ - 1);
    }
    [[nodiscard]] std::optional<State> redo(const State& now) {
        if (!can_redo(now)) return {};
        return go_to(at_ + 1);
    }

private:
    static constexpr std::size_t most_steps = 50;  // since each may keep a long response alive

    static State undoable(State state) {
        state.editor_width = 0;
        state.values.take(Role::momentary, {});
        return state;
    }

    [[nodiscard]] bool is_recorded(const State& state) const {
        return !states_.empty() && states_[at_] == state;
    }

    [[nodiscard]] bool is_ahead(const State& now) const {
        return is_edited_ && !is_recorded(undoable(now));
    }

    const State& go_to(std::size_t step) {
        is_edited_ = false;
        last_load_.reset();
        return states_[at_ = step];
    }

    std::deque<State> states_;
    std::size_t at_ = 0;
    bool is_edited_ = false;  // since the last undo or redo
    std::optional<Slot> last_load_;
};

}  // namespace sincline::plugin
