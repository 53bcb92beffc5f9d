// Gives a few rows of widely interleaved audio memory of their own. Taken row by row where they
// lie, each sample would cost a whole cache line.
#pragma once

#include "engine/fft/aligned.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

class RowBuffer {
public:
    /// [control] The same job, with its input or output here if that is quicker. It is valid until
    /// the next call.
    [[nodiscard]] ClipJob gather(const ClipJob& job);

    /// Moves the output of what gather() gave to where `job` wants it.
    static void scatter(const ClipJob& staged, const ClipJob& job) noexcept;

private:
    Aligned<std::byte> input_, output_;
};

}  // namespace sincline::detail
