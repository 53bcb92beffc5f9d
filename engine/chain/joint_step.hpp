// Queues one step of many streams, so that they share each stage's launches.
#pragma once

#include <algorithm>
#include <span>

#include "engine/chain/pipeline.hpp"

namespace sincline::detail {

/// [worker] Each has been advanced to the end of its step.
inline void enqueue_together(std::span<Pipeline* const> pipelines, Queue& queue) {
    for (std::size_t stage = 0, stages = 1; stage < stages; ++stage) {
        if (stage > 0) queue.barrier();
        for (std::size_t i = 0; i < pipelines.size(); ++i) {
            if (i + 8 < pipelines.size()) pipelines[i + 8]->prefetch_stage(stage);
            if (i + 4 < pipelines.size()) pipelines[i + 4]->prefetch_state(stage);
            pipelines[i]->enqueue(stage, queue);
            stages = std::max(stages, pipelines[i]->stages());
        }
    }
}

}  // namespace sincline::detail
