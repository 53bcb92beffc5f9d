// As much of a batch of convolutions as fits the scratch memory, ready for any back end.
//
// Audio is cut into blocks of B frames from the clip's start, and taps into partitions of B. Input
// spectrum b is that of z[n] = (x[(b - 1) B + n] + i x[b B + n]) exp(i pi n / 2B), for n below B,
// and a partition's is the same with its taps as the real part. The twist makes their product a
// convolution modulo z^B - i, whose imaginary part is output block b with nothing wrapped round.
// So real audio needs no untangling, and the bins may lie in any order.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// Products are summed in float until there are this many, and those sums in double.
inline constexpr int float_sum_terms = 64;

/// A run of blocks of one row. Each is a tile, and a list's tiles are numbered one after another.
struct RowTask {
    std::uint32_t first_tile = 0;
    int block_frames = 0;
    FrameRange blocks;
    ClipSpan row;
};

/// A spectrum is 2B values, laid out as its back end likes. Offsets count values of scratch.
struct SpectraTask : RowTask {
    std::int64_t offset = 0;
    bool is_taps = false;
};

/// One path's share of an output. Its input is silent outside `blocks`.
struct Term {
    std::int64_t input_offset = 0;
    std::int64_t taps_offset = 0;
    FrameRange blocks;
    int partitions = 0;
};

/// Output block b is the sum, over terms and then partitions p, of input b - p times partition p.
struct SumTask : RowTask {
    std::uint32_t first_term = 0;
    std::uint32_t terms = 0;
};

template <class Task>
[[nodiscard]] std::uint32_t tiles_in(const std::vector<Task>& tasks) noexcept {
    if (tasks.empty()) return 0;
    return tasks.back().first_tile + static_cast<std::uint32_t>(tasks.back().blocks.size());
}

struct ConvolveWave {
    std::vector<SpectraTask> spectra;
    std::vector<Term> terms;
    std::vector<SumTask> sums;  ///< There is at least one.
    std::int64_t scratch_values = 0;
    SampleType type = SampleType::float32;  ///< Of those values. Only the CPU is given doubles.

    [[nodiscard]] std::int64_t scratch_bytes() const noexcept {
        return scratch_values * static_cast<std::int64_t>(sample_bytes(type));
    }
};

}  // namespace sincline::detail
