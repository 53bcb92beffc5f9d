// Applies an effect to a file as ranges of one clip, holding only the input that each needs.
#pragma once

#include "host/cli/conversion.hpp"

#include <sincline/batch.hpp>

namespace sincline::host {

/// Its output has the input's rate and timing, and any range of it can be computed on its own.
class ClipEffect {
public:
    ClipEffect() = default;
    ClipEffect(const ClipEffect&) = delete;
    ClipEffect& operator=(const ClipEffect&) = delete;
    virtual ~ClipEffect() = default;

    /// How much output is worth a call.
    [[nodiscard]] virtual Frames piece_frames() const = 0;

    /// It may reach outside the clip. It is enough for the CPU, even while a GPU does the work.
    [[nodiscard]] virtual Range input_needed(Range output) const = 0;

    /// Interleaved floats on the host. `held` is the same, and begins at frame `base` of the clip.
    [[nodiscard]] virtual Array run(const ArrayView& held, Frames base, Range output) = 0;

    virtual void leave_gpu() = 0;

    /// Told after each piece how long it took.
    virtual void timed(double /*seconds*/, double /*pieces_left*/) {}
};

/// The output is `tail_frames` longer than the input, unless that is empty. Returns why the GPU
/// was left, if it was.
[[nodiscard]] std::string apply(ClipEffect& effect, AudioReader& reader, AudioWriter& writer,
                                Frames tail_frames, const ProgressCallback& progress);

}  // namespace sincline::host
