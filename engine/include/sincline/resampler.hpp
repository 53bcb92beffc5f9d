// Converts a stream's sample rate on the caller's thread.
//
//     Resampler resampler{{.in_rate = 44'100, .out_rate = 48'000}, {.channels = 2}};
//     const Progress step = resampler.push(in, out);  // for each block
//     const Progress tail = resampler.flush(out);     // at the end, until it produces nothing
//
// n frames in give ceil(n * out_rate / in_rate) frames out, and output k lies at input time
// k * in_rate / out_rate: there is no leading silence to trim.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/backend.hpp>
#include <sincline/resample_spec.hpp>

#include <memory>
#include <optional>

namespace sincline {

namespace detail {
struct Access;
}  // namespace detail

struct ResamplerConfig {
    int channels = 1;
    /// On a GPU each call waits for the device, so the [audio] tags hold on the CPU alone.
    /// Engine is the way to use a GPU from an audio thread.
    Backend backend = Backend::cpu;
    int device = 0;  ///< Which GPU.
    /// For Backend::automatic: about how much input will come in all. A GPU takes a second or so
    /// to start, so it is tried only if the CPU would need longer.
    Frames expected_frames = 0;
    /// The most delay in seconds, the filter's included. The CPU spends it on quicker methods,
    /// which may work in bursts. Less than the filter's own, such as 0, gives the least. By default
    /// it is up to 1.2 ms more than the least, and the work is spread evenly.
    std::optional<double> max_delay{};
    /// The output begins with latency_frames() of silence, and in return none is held back that is
    /// due: ceil(n * out_rate / in_rate) frames have come out after any n. The ratio must be fixed.
    bool steady = false;
};

class Resampler {
public:
    /// [control] Reserves all memory. Throws ConfigError or BackendError.
    explicit Resampler(const ResampleSpec& spec, const ResamplerConfig& config = {});
    ~Resampler();
    Resampler(Resampler&&) noexcept;
    Resampler& operator=(Resampler&&) noexcept;

    /// [audio] Takes all of `in` if `out` has room for output_frames_for(in.frames()).
    /// Otherwise it fills `out`, and takes only the input needed for that.
    [[nodiscard]] Progress push(const ConstAudioView& in, const AudioView& out) noexcept;

    /// [audio] Fills `out`, taking exactly input_frames_for(out.frames()) from `in`.
    /// If `in` is shorter, it takes all of it and produces what it can.
    [[nodiscard]] Progress pull(const ConstAudioView& in, const AudioView& out) noexcept;

    /// [audio] Ends the input, and writes as many of the held_frames() as fit.
    [[nodiscard]] Progress flush(AudioView out) noexcept;

    /// [audio] Forgets all input and starts a new stream.
    void reset() noexcept;

    /// [audio] Starts anew at an input position, as if silence had come before it.
    /// The next output is number ceil(position * out_rate / in_rate).
    [[nodiscard]] Status seek(Frames position) noexcept;

    /// [audio] Moves out / in to a value in ResampleSpec::variable, from the next output on. Over
    /// `ramp_frames` of output, up to 2^30, the speed (in / out) changes in a straight line.
    /// It replaces a ramp in progress. reset() and seek() go back to the ratio of the rates.
    [[nodiscard]] Status set_ratio(double ratio, Frames ramp_frames = 0) noexcept;

    /// [audio] out / in, at the next output.
    [[nodiscard]] double ratio() const noexcept;

    /// [audio] Exactly how much output pushing this much input would give now.
    [[nodiscard]] Frames output_frames_for(Frames input_frames) const noexcept;

    /// [audio] Exactly how much input pulling this much output would take now.
    [[nodiscard]] Frames input_frames_for(Frames output_frames) const noexcept;

    /// [any] The most that output_frames_for() can ever be. Size buffers with it.
    [[nodiscard]] Frames max_output_frames(Frames input_frames) const noexcept;

    /// [any] The most that input_frames_for() can ever be.
    [[nodiscard]] Frames max_input_frames(Frames output_frames) const noexcept;

    /// [audio] Output owed for the input so far: what flushing would give.
    [[nodiscard]] Frames held_frames() const noexcept;

    /// [any] The delay in output frames: the most that is held after a full push.
    /// With a variable ratio the delay is fixed in input frames, and this is for the rates' ratio.
    [[nodiscard]] Frames latency_frames() const noexcept;

    /// [audio] Samples taken as zero because they were NaN, infinite or larger than 1e30.
    [[nodiscard]] std::int64_t bad_samples() const noexcept;

    /// [audio] Where it runs now: never `automatic`, and `cpu` once a GPU has failed.
    [[nodiscard]] Backend backend() const noexcept;

private:
    friend struct detail::Access;
    struct Impl;
    explicit Resampler(std::unique_ptr<Impl> impl) noexcept;

    std::unique_ptr<Impl> impl_;
};

}  // namespace sincline
