// Moves runs of one row between a clip's memory, of any type and stride, and plain float or double.
#pragma once

#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// Fills `out` with these frames of a job's row, mixed if it says so, and silent outside its input.
template <class T>
void read_row(const ClipJob& job, std::int64_t row, FrameRange frames, T* out) noexcept;

/// The same frames where they lie, if they can be used as they are, and else read into `room`.
template <class T>
[[nodiscard]] const T* view_row(const ClipJob& job, std::int64_t row, FrameRange frames,
                                T* room) noexcept;

template <class T>
void write_row(const T* in, const ClipSpan& out, std::int64_t row, FrameRange frames) noexcept;

/// Begins to bring a short planar row into the cache, and does nothing for any other.
void prefetch_row(const ClipSpan& span, std::int64_t row) noexcept;

/// The two have the same type, and the same frames, of which there is at least one.
void copy_rows(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) noexcept;

/// All of a row of a job whose ratio is 1/1.
void convert_row(const ClipJob& job, std::int64_t row) noexcept;

}  // namespace sincline::detail
