// The tables for one shape of block. Immutable, so threads and clips share it.
#pragma once

#include <memory>

#include "engine/fft/fft.hpp"
#include "engine/processors/resample/block_layout.hpp"
#include "engine/processors/resample/clip_kernels.hpp"

namespace sincline::detail {

template <class T>
struct BlockPlan {
    /// [control] The last few dozen are kept.
    [[nodiscard]] static std::shared_ptr<const BlockPlan> of(const BlockShape& shape);

    BlockShape shape;
    std::shared_ptr<const Fft<T>> forward, inverse;

    /// Bins -`bins` up to `bins` are below the lower Nyquist frequency. The `spill` beyond them on
    /// each side alias or image as they do in a stream, so that the two agree.
    int bins = 0;
    int spill = 0;
    /// From bin -(bins + spill) on. Linear phase has no `gains_im`.
    Aligned<T> gains_re, gains_im;

    Aligned<T> decimator;
    std::shared_ptr<const InterpolatorTable<T>> interpolator;
};

}  // namespace sincline::detail
