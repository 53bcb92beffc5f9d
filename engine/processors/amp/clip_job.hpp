// Whole clips through amps, and how they are cut up to keep a device busy.
#pragma once

#include <span>
#include <vector>

#include "engine/processors/amp/job.hpp"
#include "engine/processors/amp/network.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail::amp {

/// At the model's rate. Unless it is recurrent, an output's bits depend only on its window.
struct ClipJob {
    Amp amp;
    ClipSpan in;   ///< Only read. It is silent outside its frames. A bad sample gives NaN.
    ClipSpan out;  ///< All of its frames are written. There is at least one.
    std::int64_t instances = 1;
};

/// [control] With no segments, and no `tiles` yet.
[[nodiscard]] Job job_for(const ClipJob& clip);

/// [control] A job for each clip, in segments that give each of `workers` about the same to do.
/// The longest come first. No network may be recurrent.
[[nodiscard]] std::vector<Job> segmented(std::span<const ClipJob> clips, std::int64_t workers);

/// What one launch does: the same frames, as in Job::slice(), of an item for each worker.
struct Pass {
    std::int64_t first_item = 0, items = 0;
    FrameRange frames{};
    bool is_last = false;  ///< Of these items.
};

/// [control] In the order in which they must run. In each, a worker does about `most_work`
/// multiply-adds at most. It keeps its item's state from one to the next.
[[nodiscard]] std::vector<Pass> passes_of(std::span<const Job> jobs, std::int64_t workers,
                                          std::int64_t most_work);

}  // namespace sincline::detail::amp
