// How rows that are much shorter than a tile share a thread block.
//
// Each row's slots are staged with silence between them, and a column of the product is one period
// of one row: first a period of every row, and then the next. Steps that meet only silence are left
// out. Each row keeps its own scale and order of sums, so it gets the bits that its tile would.
#pragma once

#include <optional>

#include "gpu/cuda/resample/clips/tiling.hpp"

namespace sincline::detail::cuda {

struct RowPacking {
    static constexpr int most_rows = 128;

    int rows = 1;  ///< In a thread block.
    int depth = 0;
    int first_period = 0, periods = 0;  ///< Those of the tile that hold wanted output.
    int begin = 0, end = 0;             ///< The tile's slots that hold input. Multiples of 4.
    int gap = 0;                        ///< The silent slots before each row, and after the last.
    int pitch = 0;

    [[nodiscard]] constexpr int slots() const { return gap + rows * pitch; }
};

/// [control] For the tensor cores' floats. None if the job is too long. It aims at no fewer than
/// `blocks` thread blocks.
[[nodiscard]] std::optional<RowPacking> pack_rows(const ClipSpan& in, const ClipSpan& out,
                                                  std::int64_t rows, const Tiling& tiling,
                                                  int blocks, int shared_bytes);

}  // namespace sincline::detail::cuda
