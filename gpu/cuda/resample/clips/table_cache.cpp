#include "gpu/cuda/resample/clips/table_cache.hpp"

namespace sincline::detail::cuda {

Curve TableCache::curve(const Prototype& prototype) {
    const std::scoped_lock lock{mutex_};
    DeviceMemory& points = points_[&prototype];
    if (!points) points = context_.allocate(prototype.points().size(), prototype.points().data());
    return {static_cast<const double*>(points.get()), prototype.lead(), prototype.trail()};
}

const void* TableCache::table(const Tiling& tiling, ClipFilter filter, Arithmetic arithmetic,
                              cudaStream_t stream) {
    const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
    const std::tuple key{&prototype, tiling.up, tiling.down};
    const std::scoped_lock lock{mutex_};
    if (const auto found = tables_.find(key); found != tables_.end()) {
        auto& [memory, made] = found->second;
        if (made && made->passed()) made = nullptr;
        // The stream that makes it may be far behind, and this one must not wait for that.
        return made ? nullptr : memory.get();
    }
    const std::size_t bytes = tiling.table_taps() * sample_bytes(working_type(filter.quality));
    // A graph may never run, and other calls would then find the table empty.
    if (bytes > bytes_left_ || runtime_.is_captured(stream)) return nullptr;
    const DeviceMemory memory = context_.allocate(bytes);
    const auto tiles = static_cast<std::uint32_t>(tiling.groups * tiling.chunks);
    launch({{nullptr, 1, tiles}, {0, tiling, memory.get()}}, arithmetic, curve(prototype), stream);
    check(cudaGetLastError(), "making a table");
    tables_[key] = {memory, runtime_.fence(stream)};
    bytes_left_ -= bytes;
    return memory.get();
}

}  // namespace sincline::detail::cuda
