// Converts a stream whose blocks lie on a GPU, with no copy to the host and no wait.
//
//     DeviceResampler resampler{{.in_rate = 24'000, .out_rate = 16'000}, 1, {Backend::cuda}};
//     const Array ready = resampler.push(block, {.stream = my_stream});  // for each block
//     const Array rest = resampler.flush({.stream = my_stream});
//
// Time and bad samples are as in Resampler, and the bits do not depend on the blocks.
#pragma once

#include <sincline/batch.hpp>

#include <memory>
#include <optional>

namespace sincline {

/// All calls are [control], one at a time. Each may name another stream.
class DeviceResampler {
public:
    /// With `steady_latency` the output is as with ResamplerConfig::steady. It begins with so many
    /// frames of silence, or with the filter's delay if that is more.
    /// Throws ConfigError, or BackendError if that GPU is absent or is not CUDA's.
    DeviceResampler(const ResampleSpec& spec, int channels, Location gpu,
                    std::optional<Frames> steady_latency = {});
    /// Waits for the work that it has queued.
    ~DeviceResampler();
    DeviceResampler(DeviceResampler&&) noexcept;
    DeviceResampler& operator=(DeviceResampler&&) noexcept;

    /// The block has a row for each channel, or with `mono` any number. The result lies on the same
    /// GPU, and by default has the block's type. A call that throws ConfigError changes nothing.
    [[nodiscard]] Array push(const ArrayView& block, const BatchOptions& options = {});

    /// Ends the input, and gives the held_frames(), by default as float32.
    [[nodiscard]] Array flush(const BatchOptions& options = {});

    /// Forgets all input and starts a new stream.
    void reset() noexcept;

    /// Exactly how much output pushing this much input would give now.
    [[nodiscard]] Frames output_frames_for(Frames input_frames) const noexcept;

    /// Output owed for the input so far.
    [[nodiscard]] Frames held_frames() const noexcept;

    /// The delay in output frames: the most that is held after a push.
    [[nodiscard]] Frames latency_frames() const noexcept;

    /// Samples taken as zero. It waits for the work that it has queued.
    [[nodiscard]] std::int64_t bad_samples() const;

private:
    struct Impl;
    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
