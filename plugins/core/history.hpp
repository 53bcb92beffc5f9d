// Undo and redo. All of it is [control].
#pragma once

#include "plugins/core/state.hpp"

#include <deque>

namespace sincline::plugin {

/// Each call takes the state as it is now, so changes that nobody announced are steps too.
class History {
public:
    /// Before a change.
    void record(State now) {
        now = undoable(std::move(now));
        if (is_recorded(now)) return;
        if (!states_.empty()) states_.resize(at_ + 1);
        if (states_.size() > most_steps) states_.pop_front();
        states_.push_back(std::move(now));
        at_ = states_.size() - 1;
    }

    [[nodiscard]] bool can_undo(const State& now) const {
        return at_ > 0 || (!states_.empty() && !is_recorded(undoable(now)));
    }
    [[nodiscard]] bool can_redo(const State& now) const {
        return at_ + 1 < states_.size() && is_recorded(undoable(now));
    }

    /// These return the state to go to, if there is one.
    [[nodiscard]] std::optional<State> undo(const State& now) {
        if (!can_undo(now)) return {};
        record(now);
        return states_[--at_];
    }
    [[nodiscard]] std::optional<State> redo(const State& now) {
        if (!can_redo(now)) return {};
        return states_[++at_];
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

    std::deque<State> states_;
    std::size_t at_ = 0;
};

}  // namespace sincline::plugin
