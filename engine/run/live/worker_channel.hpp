// All that one engine's audio thread and a worker share: the rings, the checkpoints and two queues.
#pragma once

#include <readerwriterqueue/readerwriterqueue.h>

#include <cstdint>
#include <memory>
#include <utility>

#include "engine/chain/pipeline.hpp"
#include "engine/run/live/swaps.hpp"

namespace sincline::detail {

/// Audio thread to worker: the input ring now holds what this output needs.
struct Chunk {
    FrameRange output;
    bool restart = false;  ///< It does not follow the chunk before, and its history comes too.
    StreamStart start{0, 0};
    PlanSetInUse plan_set{};  ///< The worker releases it.
};

/// Worker to audio thread: one or more chunks are in the output ring.
struct Completion {
    Frames output_end = 0;
    int chunks = 0;
    std::int64_t round_trip_ns = 0;
    std::int64_t contended_ns = 0;  ///< Of that, the wait on a device that other work held.
    const char* failure = nullptr;  ///< If set, the output is not to be used.
};

/// The queues order all access to the rings. Each side holds a reference, so a worker that wakes
/// from a long stall still finds its memory.
struct WorkerChannel {
    static constexpr int most_in_flight = 63;

    WorkerChannel(const Chain& chain, std::shared_ptr<Device> device, int channels, Frames span,
                  std::shared_ptr<const Swaps> owner)
        : swaps{std::move(owner)},
          rings{chain, channels, span},
          pipeline{chain, std::move(device), rings, Pipeline::Feed::staged} {}

    std::shared_ptr<const Swaps> swaps;
    HostRings rings;
    moodycamel::ReaderWriterQueue<Chunk> chunks{most_in_flight};
    moodycamel::ReaderWriterQueue<Completion> completions{most_in_flight};

    // The worker's own, but for the pipeline's checkpoints.
    Pipeline pipeline;
    int chunks_in_step = 0;
    PlanSetInUse plan_set;
};

}  // namespace sincline::detail
