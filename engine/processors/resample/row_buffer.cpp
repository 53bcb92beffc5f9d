#include "engine/processors/resample/row_buffer.hpp"

#include <cstdlib>

#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

constexpr std::ptrdiff_t least_frame_bytes = 16;
/// Longer runs come only from large ratios, and would not stay in the cache.
constexpr Frames most_frames = 1 << 15;

/// `span` itself if it is not worth moving.
ClipSpan planar(const ClipSpan& span, std::int64_t rows, Aligned<std::byte>& memory) {
    const auto bytes = static_cast<std::ptrdiff_t>(sample_bytes(span.type));
    const Frames frames = span.frames.size();
    const bool wide = std::abs(span.frame_stride) * bytes >= least_frame_bytes;
    if (!wide || rows < 4 || frames == 0 || frames > most_frames) return span;
    // An odd number of lines, so that the rows fall in different cache sets.
    const std::ptrdiff_t row_bytes = ((frames * bytes / 64 + 1) | 1) * 64;
    const auto total = static_cast<std::size_t>(rows * row_bytes);
    if (memory.size() < total) memory = Aligned<std::byte>(total);
    return {memory.data(), span.frames, row_bytes / bytes, 1, span.type};
}

}  // namespace

ClipJob RowBuffer::gather(const ClipJob& job) {
    ClipJob staged = job;
    staged.in = planar(job.in, job.rows, input_);
    staged.out = planar(job.out, job.rows, output_);
    if (staged.in.data != job.in.data) copy_rows(job.in, staged.in, job.rows);
    return staged;
}

void RowBuffer::scatter(const ClipJob& staged, const ClipJob& job) noexcept {
    if (staged.out.data != job.out.data) copy_rows(staged.out, job.out, job.rows);
}

}  // namespace sincline::detail
