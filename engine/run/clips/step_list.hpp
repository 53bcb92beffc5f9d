// Jobs that depend on each other in sequences. Those of one kind, from all sequences, run together.
#pragma once

#include <array>
#include <memory_resource>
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

    // A call with one short clip would notice three allocations.
    std::array<std::byte, 512> first_bytes_;
    std::pmr::monotonic_buffer_resource memory_{first_bytes_.data(), first_bytes_.size(),
                                                std::pmr::new_delete_resource()};
    std::pmr::vector<ClipStep> steps_{&memory_};
    std::pmr::vector<Sequence> sequences_{&memory_};
    std::pmr::vector<StageJob> jobs_{&memory_};  // of one launch
};

}  // namespace sincline::detail
