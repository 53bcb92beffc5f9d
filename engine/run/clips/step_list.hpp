// Jobs that depend on each other in sequences. Those of one kind, from all sequences, run together.
#pragma once

#include <vector>

#include "engine/run/clips/call.hpp"

namespace sincline::detail {

struct ClipStep {
    StageJob job;
    bool on_gpu = false;
    bool from_host = false, to_host = false;  ///< Of a step on the GPU.
    const std::byte* state_from = nullptr;    ///< To be copied to the job's state first.
};

/// All [control].
class StepList {
public:
    void reserve(std::size_t steps) {
        steps_.reserve(steps);
        sequences_.reserve(steps);
    }

    void begin_sequence() { sequences_.push_back({steps_.size(), steps_.size()}); }

    /// It runs after the steps that were added since begin_sequence().
    void add(const ClipStep& step) {
        steps_.push_back(step);
        ++sequences_.back().end;
    }

    /// Runs or queues them all, and is empty again. On return, the host's side is done with.
    void run(const BatchCall& call);

private:
    struct Sequence {
        std::size_t next = 0, end = 0;

        [[nodiscard]] std::size_t left() const noexcept { return end - next; }
    };

    std::vector<ClipStep> steps_;
    std::vector<Sequence> sequences_;
};

}  // namespace sincline::detail
