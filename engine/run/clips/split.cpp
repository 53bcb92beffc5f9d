#include "engine/run/clips/split.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/processors/resample/kernels.hpp"

namespace sincline::detail {

FrameRange within(FrameRange range, FrameRange bounds) noexcept {
    return {std::clamp(range.begin, bounds.begin, bounds.end),
            std::clamp(range.end, bounds.begin, bounds.end)};
}

void split(const ClipJob& job, const Runtime& runtime, ClipFilter filter, std::int64_t budget,
           const std::function<std::int64_t(const ClipJob&)>& cost,
           const std::function<void(const ClipJob&)>& take) {
    const auto part = [&](std::int64_t row, std::int64_t rows, FrameRange output) {
        const FrameRange input =
            runtime.clip_kernel<ResampleClipKernel>().input_needed(job.ratio, output, filter);
        return ClipJob{job.in.part(row, within(input, job.in.frames)), job.out.part(row, output),
                       rows, job.mixed_rows, job.ratio};
    };
    const auto in_two = [&](const ClipJob& first, const ClipJob& second) {
        split(first, runtime, filter, budget, cost, take);
        split(second, runtime, filter, budget, cost, take);
    };
    const FrameRange output = job.out.frames;
    const ClipJob whole = part(0, job.rows, output);
    const std::int64_t whole_cost = cost(whole);
    if (whole_cost <= budget) return take(whole);

    // Cutting across the shorter stride would leave every copy a scattered one.
    const bool interleaved = std::abs(job.in.row_stride) < std::abs(job.in.frame_stride);
    if (output.size() > 1 && (job.rows == 1 || interleaved)) {
        const Frames middle = output.begin + output.size() / 2;
        const ClipJob first = part(0, job.rows, {output.begin, middle});
        const ClipJob second = part(0, job.rows, {middle, output.end});
        if (cost(first) + cost(second) < whole_cost + whole_cost / 2) return in_two(first, second);
    }
    if (job.rows == 1) return take(whole);
    const std::int64_t half = job.rows / 2;
    in_two(part(0, half, output), part(half, job.rows - half, output));
}

}  // namespace sincline::detail
