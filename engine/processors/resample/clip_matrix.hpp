// Resamples a clip that is hardly longer than the filter, as a product with a banded matrix. There
// a transform would be mostly silence.
#pragma once

#include <array>
#include <memory>

#include "engine/processors/resample/clip_kernels.hpp"

namespace sincline::detail {

/// [any] The products that a row takes, or infinity if it cannot go this way. The ratio's terms are
/// at most 1,024.
[[nodiscard]] double matrix_products(const Fraction& ratio, ClipFilter filter, Frames clip_frames);

/// Gathers rows, from any clips, so that they share each load of weights. Each thread has one.
template <class T>
class MatrixRunner {
public:
    /// [control] The job has its whole input. Its output is written by finish(), or before. Returns
    /// false and does nothing if a sample is not finite, since the zero weights would spread it.
    [[nodiscard]] bool add(const ClipJob& job, std::int64_t row, ClipFilter filter);

    void finish();

private:
    using View = MatrixView<T>;
    struct Matrix;

    std::shared_ptr<const Matrix> matrix_;
    const ClipKernels<T>& kernels_ = clip_kernels<T>();
    Aligned<T> input_, output_;
    int rows_ = 0;
    std::array<int, View::most_rows> lengths_{};
    std::array<ClipSpan, View::most_rows> results_;
};

}  // namespace sincline::detail
