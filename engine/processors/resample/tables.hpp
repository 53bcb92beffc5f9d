// Lays a prototype out as the tables that job.hpp describes.
#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/job.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {

struct Table {
    FilterTable filter;  ///< Its `rows` are null: each device has its own copy of `memory`.
    HostMemory memory;
    Frames lookahead = 0;
};

// All [control]. `type` is float32 or float64.

/// Exact where that is small enough, and otherwise blended.
[[nodiscard]] Table fixed_table(const Prototype& prototype, SampleType type, Ratio ratio);

/// For ticks with any ratio in `range`: blended if one width of filter will do, and else pieces.
[[nodiscard]] Table variable_table(const Prototype& prototype, SampleType type, RatioRange range);

}  // namespace sincline::detail
