// What a back end supplies for a DeviceResampler.
#pragma once

#include <cstdint>

#include "engine/device/rows.hpp"
#include "engine/device/runtime.hpp"
#include "engine/processors/resample/job.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

inline constexpr Kind device_stream_kind{"a stream on the device"};

/// Copies a block, with silence for its bad samples and for frames outside it. Plain data.
struct IntakeJob {
    ClipSpan block;
    std::int64_t mixed_rows = 1;
    int channels = 1;
    FrameRange frames;
    Rows to;
    double limit = max_sample;
    std::uint64_t* bad_samples = nullptr;  ///< On the device.
};

/// All [control], as in Runtime. No job is empty.
class DeviceStreamKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = device_stream_kind;

    virtual void take(const IntakeJob& job, StreamHandle stream) = 0;

    /// The history holds all input, and `out` takes the place of the job's ring.
    virtual void resample(const ResampleJob& job, const ClipSpan& out, StreamHandle stream) = 0;
};

}  // namespace sincline::detail
