// Keeps the filters' curves and the tables of the ratios in use on the device, since making a table
// takes longer than a short clip does.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "engine/device/runtime.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/resample/clips/tasks.hpp"

namespace sincline::detail::cuda {

/// Nothing leaves it, since any stream may still be reading. All [control], from any thread, with
/// the context current.
class TableCache {
public:
    TableCache(Runtime& runtime, Context& context) : runtime_{runtime}, context_{context} {}

    /// Its points lie on the device.
    [[nodiscard]] Curve curve(const Prototype& prototype);

    /// Ready for what is queued next on the stream. Null if the cache is full, has not
    /// finished making it, or would have to make it on a captured stream.
    [[nodiscard]] const void* table(const Tiling& tiling, ClipFilter filter, Arithmetic arithmetic,
                                    cudaStream_t stream);

private:
    struct Table {
        DeviceMemory memory;
        FencePointer made;  // null once it is known to have passed
    };

    Runtime& runtime_;
    Context& context_;
    std::recursive_mutex mutex_;
    std::map<const Prototype*, DeviceMemory> points_;
    std::map<std::tuple<const Prototype*, int, int>, Table> tables_;
    std::size_t bytes_left_ = std::size_t{16} << 20U;
};

}  // namespace sincline::detail::cuda
