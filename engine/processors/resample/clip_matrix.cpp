#include "engine/processors/resample/clip_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/core/ratio.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/processors/resample/prototype.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {

double matrix_products(const Fraction& ratio, ClipFilter filter, Frames clip_frames) {
    using View = MatrixView<float>;
    if (clip_frames > View::most_frames) return std::numeric_limits<double>::infinity();
    const Ratio terms{static_cast<int>(ratio.up), static_cast<int>(ratio.down)};
    const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
    const double step = terms.inverse().to_double(), stretch = std::max(step, 1.0);
    const auto frames = static_cast<double>(clip_frames);
    // The band of a square, less its two corners.
    const auto side = [&](double reach) {
        const double width = std::min(reach * stretch + View::tile * step / 2, frames);
        return width - width * width / (2 * frames);
    };
    return static_cast<double>(round_up(terms.ceil(clip_frames), View::tile)) *
           (side(prototype.lead()) + side(prototype.trail()));
}

/// A frame's weights are those of the frame a period before it, so one period's are stored.
template <class T>
struct MatrixRunner<T>::Matrix {
    Matrix(int up, int down, ClipFilter of) : filter{of}, columns(View::most_frames) {
        const Prototype& prototype = Prototype::of(filter.quality, filter.phase);
        const double longer = std::max(up, down), gain = up / longer;
        const auto lead = static_cast<int>(std::ceil(prototype.lead() * longer));
        const auto trail = static_cast<int>(std::ceil(prototype.trail() * longer));
        const int before = lead / down + 1 + View::tile;
        const int height = before + (trail + up) / down + 2 + View::tile;
        weights.resize(std::min(down, View::most_frames) * height);
        for (int frame = 0; frame < View::most_frames; ++frame) {
            const int first = frame * up / down - before;
            columns[frame] = frame % down * height - first;
            for (int k = first; frame < down && k < first + height; ++k) {
                weights[columns[frame] + k] =
                    static_cast<T>(gain * prototype((k * down - frame * up) / longer));
            }
        }
        view = {weights.data(), columns.data(), up, down, lead, trail};
    }

    ClipFilter filter;
    std::vector<int> columns;
    std::vector<T> weights;
    View view;
};

template <class T>
bool MatrixRunner<T>::add(const ClipJob& job, std::int64_t row, ClipFilter filter) {
    const auto up = static_cast<int>(job.ratio.up), down = static_cast<int>(job.ratio.down);
    if (!matrix_ || matrix_->view.up != up || matrix_->view.down != down ||
        matrix_->filter != filter) {
        finish();
        static constinit RecentCache<std::tuple<int, int, ClipFilter>, Matrix, 32> cache;
        matrix_ = cache.get({up, down, filter}, [&] { return Matrix{up, down, filter}; });
        if (input_.size() == 0) input_ = Aligned<T>(View::most_rows * View::row_stride);
    }
    const auto frames = static_cast<int>(job.in.frames.end);
    T* const samples = input_.data() + rows_ * View::row_stride;
    read_row(job, row, {0, frames}, samples);
    if (!kernels_.all_finite(samples, frames)) return false;
    lengths_[rows_] = frames;
    results_[rows_] = job.out.part(row, job.out.frames);
    if (++rows_ == View::most_rows) finish();
    return true;
}

template <class T>
void MatrixRunner<T>::finish() {
    const int rows = std::exchange(rows_, 0);
    if (rows == 0) return;
    const int frames = std::ranges::max(std::span{lengths_}.first(rows));
    FrameRange outputs;
    for (int row = 0; row < rows; ++row) {
        outputs = hull(outputs, results_[row].frames);
        std::fill_n(input_.data() + row * View::row_stride + lengths_[row], frames - lengths_[row],
                    T{0});
    }
    outputs.begin -= outputs.begin % View::tile;
    const Frames stride = round_up(outputs.size(), View::tile);
    if (std::cmp_less(output_.size(), rows * stride)) output_ = Aligned<T>(rows * stride);
    kernels_.multiply(matrix_->view, input_.data(), rows, frames, outputs, output_.data(), stride);
    for (int row = 0; row < rows; ++row) {
        const ClipSpan& result = results_[row];
        write_row(output_.data() + row * stride + (result.frames.begin - outputs.begin), result, 0,
                  result.frames);
    }
}

template class MatrixRunner<float>;
template class MatrixRunner<double>;

}  // namespace sincline::detail
