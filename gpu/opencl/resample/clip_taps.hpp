// How a batch's ratio is filtered, and the table for that. It depends on the ratio and the filter
// alone, and so do the bits.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "engine/processors/resample/prototype.hpp"
#include "engine/run/clips/clip_job.hpp"
#include "gpu/opencl/driver/context.hpp"

namespace sincline::detail::opencl {

struct ClipMethod {
    /// [control] For a ratio other than 1.
    ClipMethod(const Fraction& ratio, ClipFilter of);

    [[nodiscard]] FrameRange input_needed(FrameRange output) const noexcept;

    /// One plain sum of more floats would miss `high`.
    [[nodiscard]] bool in_runs() const noexcept {
        return type == SampleType::float32 && window > 608;
    }

    /// The filter's cubics, for each frame of the lower rate and in all.
    [[nodiscard]] int density() const noexcept { return type == SampleType::float64 ? 256 : 32; }
    [[nodiscard]] i64 cubics() const noexcept;

    ClipFilter filter;
    const Prototype& prototype;
    SampleType type;
    Fixed step;
    double scale;      ///< Frames of the lower rate for each of the input.
    i64 behind, taps;  ///< An output in frame f reads from f + 1 - behind on.
    // As in ProductTask, if the taps repeat soon enough for a table. Otherwise 0.
    i64 period = 0, period_inputs = 0, octets = 0, window = 0;
};

/// [control] From any thread.
class ClipTables {
public:
    [[nodiscard]] std::shared_ptr<DeviceBuffer> find(Context& context, const ClipMethod& method);

private:
    std::mutex mutex_;
    std::map<std::tuple<i64, i64, Quality, Phase>, std::shared_ptr<DeviceBuffer>> tables_;
    std::size_t bytes_ = 0;
};

}  // namespace sincline::detail::opencl
