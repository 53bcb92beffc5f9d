#include "gpu/opencl/driver/tasks.hpp"

#include <algorithm>

namespace sincline::detail::opencl {

Located locate(const Ring& ring) {
    const Place place = find(ring.data);
    if (place.buffer == nullptr) return {};
    const bool packed = place.buffer->host == nullptr;
    const i64 lanes = packed ? 4 : 1;
    return {{.base = place.offset / static_cast<i64>(sample_bytes(ring.type)),
             .row_stride = lanes * ring.stride,
             .frame_stride = lanes,
             .mask = ring.mask,
             .type = static_cast<i32>(ring.type),
             .packed = packed},
            place.buffer};
}

Located locate(const ClipSpan& span, std::int64_t rows) {
    if (span.frames.size() <= 0) return {};
    const Place place = find(span.data);
    const auto size = static_cast<i64>(sample_bytes(span.type));
    const i64 base = place.offset / size;
    const i64 down = (rows - 1) * span.row_stride,
              along = (span.frames.size() - 1) * span.frame_stride;
    if (place.buffer == nullptr || base + std::min<i64>(down, 0) + std::min<i64>(along, 0) < 0 ||
        base + std::max<i64>(down, 0) + std::max<i64>(along, 0) >=
            static_cast<i64>(place.buffer->size) / size) {
        throw ConfigError{"the audio does not lie within one OpenCL buffer"};
    }
    return {{base, span.row_stride, span.frame_stride, span.frames.begin, -1,
             static_cast<i32>(span.type)},
            place.buffer};
}

}  // namespace sincline::detail::opencl
