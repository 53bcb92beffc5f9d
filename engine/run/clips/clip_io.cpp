#include "engine/run/clips/clip_io.hpp"

#include <algorithm>
#include <cstring>

#include "engine/core/codec.hpp"
#include "engine/core/prefetch.hpp"
#include "engine/run/clips/sample_kernels.hpp"

namespace sincline::detail {
namespace {

constexpr Frames chunk = 512;  // of the buffers on the stack

template <class T>
void decode(const ClipSpan& span, std::int64_t row, FrameRange frames, T* out) {
    const void* const data = span.part(row, frames).data;
    const std::ptrdiff_t stride = span.frame_stride;
    const Frames count = frames.size();
    if (sample_kernels<T>().decode(data, span.type, stride, out, count)) return;
    with_codec(span.type, [=]<class Codec>(Codec) {
        const auto* in = static_cast<const Codec::Stored*>(data);
        for (Frames i = 0; i < count; ++i) out[i] = Codec::template decode<T>(in[i * stride]);
    });
}

/// Summed in double, as there may be a thousand rows.
template <class T>
void decode_mean(const ClipSpan& span, std::int64_t rows, FrameRange frames, T* out) {
    const auto divisor = static_cast<double>(rows);
    for (Frames at = frames.begin; at < frames.end; at += chunk, out += chunk) {
        const Frames count = std::min(chunk, frames.end - at);
        if (rows == 2) {
            T other[chunk];
            decode(span, 0, {at, at + count}, out);
            decode(span, 1, {at, at + count}, other);
            for (Frames i = 0; i < count; ++i) out[i] = out[i] / 2 + other[i] / 2;
            continue;
        }
        double sums[chunk], other[chunk];
        decode(span, 0, {at, at + count}, sums);
        for (std::int64_t row = 1; row < rows; ++row) {
            decode(span, row, {at, at + count}, other);
            for (Frames i = 0; i < count; ++i) sums[i] += other[i];
        }
        for (Frames i = 0; i < count; ++i) out[i] = static_cast<T>(sums[i] / divisor);
    }
}

/// As bytes, since even a move may change a signalling NaN.
template <class Bits>
void copy_as(ClipSpan from, ClipSpan to, std::int64_t rows) {
    Frames frame = from.frames.begin;
    if (from.frame_stride == 1 && to.frame_stride == 1) {
        for (std::int64_t row = 0; row < rows; ++row) {
            std::memcpy(to.at<Bits>(row, frame), from.at<Bits>(row, frame),
                        from.frames.size() * sizeof(Bits));
        }
        return;
    }
    const auto copy = [&](Frames count) {
        for (std::int64_t row = 0; row < rows; ++row) {
            const Bits* in = from.at<Bits>(row, frame);
            Bits* out = to.at<Bits>(row, frame);
            for (Frames i = 0; i < count; ++i) {
                std::memcpy(out + i * to.frame_stride, in + i * from.frame_stride, sizeof(Bits));
            }
        }
    };
    // Few enough cache lines to stay put, even if they all fall in one set.
    constexpr Frames tile = 8;
    for (; frame + tile <= from.frames.end; frame += tile) copy(tile);
    if (frame < from.frames.end) copy(from.frames.end - frame);
}

void convert_by_double(const ClipJob& job, std::int64_t row, FrameRange frames) {
    double samples[chunk];
    for (Frames at = frames.begin; at < frames.end; at += chunk) {
        const FrameRange part{at, std::min(at + chunk, frames.end)};
        read_row(job, row, part, samples);
        write_row(samples, job.out, row, part);
    }
}

}  // namespace

template <class T>
void read_row(const ClipJob& job, std::int64_t row, FrameRange frames, T* out) noexcept {
    const FrameRange heard = overlap_of(frames, job.in.frames);
    T* const first = out + (heard.begin - frames.begin);
    std::fill(out, first, T{0});
    std::fill(first + heard.size(), out + frames.size(), T{0});
    if (heard.size() == 0) return;
    job.mixed_rows > 1 ? decode_mean(job.in, job.mixed_rows, heard, first)
                       : decode(job.in, row, heard, first);
}

template <class T>
const T* view_row(const ClipJob& job, std::int64_t row, FrameRange frames, T* room) noexcept {
    constexpr SampleType type = sizeof(T) == 4 ? SampleType::float32 : SampleType::float64;
    if (job.in.type == type && job.in.frame_stride == 1 && job.mixed_rows == 1 &&
        covers(job.in.frames, frames)) {
        return job.in.at<T>(row, frames.begin);
    }
    read_row(job, row, frames, room);
    return room;
}

template <class T>
void write_row(const T* in, const ClipSpan& out, std::int64_t row, FrameRange frames) noexcept {
    void* const data = out.part(row, frames).data;
    const std::ptrdiff_t stride = out.frame_stride;
    const Frames count = frames.size();
    if (sample_kernels<T>().encode(in, data, out.type, stride, count)) return;
    with_codec(out.type, [=]<class Codec>(Codec) {
        auto* to = static_cast<Codec::Stored*>(data);
        for (Frames i = 0; i < count; ++i) to[i * stride] = Codec::encode(in[i]);
    });
}

void prefetch_row(const ClipSpan& span, std::int64_t row) noexcept {
    const auto bytes = span.frames.size() * static_cast<Frames>(sample_bytes(span.type));
    if (span.frame_stride != 1 || bytes > 8192) return;
    const void* const first = span.part(row, span.frames).data;
    for (Frames at = 0; at < bytes; at += 64) prefetch_ahead(first, at);
}

void copy_rows(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) noexcept {
    if (transpose_rows(from, to, rows)) return;
    const std::size_t bytes = sample_bytes(from.type);
    if (bytes == 1) return copy_as<std::uint8_t>(from, to, rows);
    if (bytes == 2) return copy_as<std::uint16_t>(from, to, rows);
    bytes == 4 ? copy_as<std::uint32_t>(from, to, rows) : copy_as<std::uint64_t>(from, to, rows);
}

void convert_row(const ClipJob& job, std::int64_t row) noexcept {
    const FrameRange frames = job.out.frames;
    if (job.in.type != job.out.type || job.mixed_rows > 1) {
        return convert_by_double(job, row, frames);
    }
    const FrameRange heard = overlap_of(frames, job.in.frames);
    convert_by_double(job, row, {frames.begin, heard.begin});
    if (heard.size() > 0) copy_rows(job.in.part(row, heard), job.out.part(row, heard), 1);
    convert_by_double(job, row, {heard.end, frames.end});
}

template void read_row(const ClipJob&, std::int64_t, FrameRange, float*) noexcept;
template void read_row(const ClipJob&, std::int64_t, FrameRange, double*) noexcept;
template const float* view_row(const ClipJob&, std::int64_t, FrameRange, float*) noexcept;
template const double* view_row(const ClipJob&, std::int64_t, FrameRange, double*) noexcept;
template void write_row(const float*, const ClipSpan&, std::int64_t, FrameRange) noexcept;
template void write_row(const double*, const ClipSpan&, std::int64_t, FrameRange) noexcept;

}  // namespace sincline::detail
