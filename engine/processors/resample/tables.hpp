// Lays a prototype out as the tables that job.hpp describes.
#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/ratio.hpp"
#include "engine/processors/resample/job.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {

/// All of a table but its taps, which take milliseconds and megabytes.
struct TableShape {
    FilterTable filter;  ///< Its `rows` are null: each device has its own copy of the taps.
    Frames rows = 0;
    Frames lookahead = 0;
};

struct Table : TableShape {
    HostMemory memory;
};

// All [control]. `type` is float32 or float64.

/// Exact where that is small enough, and otherwise blended.
[[nodiscard]] TableShape fixed_shape(const Prototype& prototype, SampleType type, Ratio ratio);
[[nodiscard]] Table fixed_table(const Prototype& prototype, SampleType type, Ratio ratio);

/// For ticks with any ratio in `range`: blended if one width of filter will do, and else pieces.
[[nodiscard]] Table variable_table(const Prototype& prototype, SampleType type, RatioRange range);

}  // namespace sincline::detail
