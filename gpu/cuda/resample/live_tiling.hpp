// How a streaming resample job is cut into tiles, one for each thread block.
#pragma once

#include <cstdint>

#include "engine/processors/resample/job.hpp"

namespace sincline::detail::cuda {

struct ResampleTiling {
    static constexpr std::uint32_t channels = 4;
    static constexpr std::uint32_t most_outputs = 256;

    /// Shared memory for a channel holds two of these: one run of taps, and the input that lies
    /// between the tile's first output and its last.
    static constexpr std::uint32_t segment_bytes = 4096;

    std::uint32_t outputs;       ///< In each tile.
    std::uint32_t output_tiles;  ///< For each group of channels.
    std::uint32_t tiles;

    constexpr explicit ResampleTiling(const ResampleJob& job, std::uint32_t most = most_outputs)
        : outputs{outputs_for(job, most)},
          output_tiles{parts(static_cast<std::uint32_t>(job.io.output_range.size()), outputs)},
          tiles{output_tiles * parts(job.io.history.channels, channels)} {}

private:
    /// At least one, as a job without output may still bring input.
    static constexpr std::uint32_t parts(std::uint32_t whole, std::uint32_t part) {
        return whole == 0 ? 1 : (whole + part - 1) / part;
    }

    static constexpr std::uint32_t outputs_for(const ResampleJob& job, std::uint32_t most) {
        const auto segment =
            static_cast<std::uint32_t>(segment_bytes / sample_bytes(job.io.history.type));
        const std::uint32_t stride = parts(job.filter.down, job.filter.up);
        const std::uint32_t fit = parts(segment, stride);
        return fit < most ? fit : most;
    }
};

}  // namespace sincline::detail::cuda
