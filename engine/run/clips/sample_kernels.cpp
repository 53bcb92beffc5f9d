#include "engine/run/clips/sample_kernels.hpp"

#include <type_traits>

#include "engine/core/codec.hpp"
#include "engine/core/prefetch.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/run/clips/sample_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/core/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace samples {
namespace hn = hwy::HWY_NAMESPACE;

/// With the stride known, the compiler turns these loops into vectors.
template <class Codec, class T>
bool decode_as(const void* from, std::ptrdiff_t stride, T* HWY_RESTRICT out, Frames count) {
    const auto* in = static_cast<const Codec::Stored*>(from);
    if (stride == 1) {
        for (Frames i = 0; i < count; ++i) out[i] = Codec::template decode<T>(in[i]);
    } else if (stride == 2) {
        for (Frames i = 0; i < count; ++i) out[i] = Codec::template decode<T>(in[2 * i]);
    }
    return stride == 1 || stride == 2;
}

template <class T>
bool decode(const void* in, SampleType type, std::ptrdiff_t stride, T* out, Frames count) {
    using enum SampleType;
    if (type == float32) return decode_as<FloatCodec<float>>(in, stride, out, count);
    if (type == float64) return decode_as<FloatCodec<double>>(in, stride, out, count);
    return type == int16 && decode_as<IntegerCodec<std::int16_t>>(in, stride, out, count);
}

void encode_int16(const float* in, std::int16_t* out, std::ptrdiff_t stride, Frames count) {
    const hn::CappedTag<float, 16> d;
    const hn::Rebind<std::int16_t, decltype(d)> narrow;
    constexpr auto width = static_cast<Frames>(hn::MaxLanes(d));
    Frames i = 0;
    for (; width > 1 && i + width <= count; i += width) {
        const auto scaled = hn::Mul(hn::LoadU(d, in + i), hn::Set(d, 32768.0F));
        const auto number = hn::IfThenElseZero(hn::Eq(scaled, scaled), scaled);
        const auto samples = hn::DemoteTo(narrow, hn::NearestInt(number));
        if (stride == 1) {
            hn::StoreU(samples, narrow, out + i);
        } else {
            std::int16_t together[width];
            hn::StoreU(samples, narrow, together);
            for (Frames j = 0; j < width; ++j) out[(i + j) * stride] = together[j];
        }
    }
    for (; i < count; ++i) out[i * stride] = IntegerCodec<std::int16_t>::encode(in[i]);
}

template <class Stored, class T>
void encode_floats(const T* HWY_RESTRICT in, Stored* out, Frames count) {
    for (Frames i = 0; i < count; ++i) out[i] = static_cast<Stored>(in[i]);
}

template <class T>
bool encode(const T* in, void* out, SampleType type, std::ptrdiff_t stride, Frames count) {
    if (type == SampleType::float32 && stride == 1) {
        encode_floats(in, static_cast<float*>(out), count);
        return true;
    }
    if (type == SampleType::float64 && stride == 1) {
        encode_floats(in, static_cast<double*>(out), count);
        return true;
    }
    if constexpr (std::is_same_v<T, float>) {
        if (type == SampleType::int16) {
            encode_int16(in, static_cast<std::int16_t*>(out), stride, count);
            return true;
        }
    }
    return false;
}

template <class T>
constexpr SampleKernels<T> kernels{decode<T>, encode<T>};

#if HWY_TARGET != HWY_SCALAR
/// Wider vectors would gain nothing, as memory is slower than this.
template <class Bits>
HWY_INLINE void move_square(const Bits* in, std::ptrdiff_t in_stride, Bits* out,
                            std::ptrdiff_t out_stride) {
    const hn::Full128<Bits> d;
    const hn::Full128<std::uint8_t> bytes;  // The samples may be of any type.
    constexpr int side = 16 / sizeof(Bits);
    hn::Vec<decltype(d)> rows[side];
    HWY_UNROLL(16)
    for (int i = 0; i < side; ++i) {
        const auto* const row = reinterpret_cast<const std::uint8_t*>(in + i * in_stride);
        rows[i] = hn::BitCast(d, hn::LoadU(bytes, row));
    }
    transpose_square(d, rows);
    HWY_UNROLL(16)
    for (int i = 0; i < side; ++i) {
        hn::StoreU(hn::BitCast(bytes, rows[i]), bytes,
                   reinterpret_cast<std::uint8_t*>(out + i * out_stride));
    }
}

/// The last squares in each direction overlap those before them.
template <class Bits, bool Interleaves>
void transpose_as(Bits* planar, std::ptrdiff_t row_stride, Bits* interleaved,
                  std::ptrdiff_t frame_stride, std::int64_t rows, Frames frames) {
    constexpr int side = 16 / sizeof(Bits);
    constexpr Frames ahead = 96;  // The hardware does not foresee a few bytes of each frame.
    for (Frames at = 0; at < frames; at += side) {
        const Frames frame = HWY_MIN(at, frames - side);
        for (int i = 0; frame + ahead + side <= frames && i < side; ++i) {
            const Bits* const later = interleaved + (frame + ahead + i) * frame_stride;
            prefetch_ahead(later, 0);
            prefetch_ahead(later, (rows - 1) * sizeof(Bits));
        }
        for (std::int64_t first = 0; first < rows; first += side) {
            const std::int64_t row = HWY_MIN(first, rows - side);
            Bits* const along = planar + row * row_stride + frame;
            Bits* const across = interleaved + frame * frame_stride + row;
            Interleaves ? move_square(along, row_stride, across, frame_stride)
                        : move_square(across, frame_stride, along, row_stride);
        }
    }
}

template <class Bits>
bool transpose(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) {
    const Frames frames = from.frames.size();
    if (HWY_MIN(rows, frames) < static_cast<std::int64_t>(16 / sizeof(Bits))) return false;
    auto *const in = static_cast<Bits*>(from.data), *const out = static_cast<Bits*>(to.data);
    if (from.frame_stride == 1 && to.row_stride == 1) {
        transpose_as<Bits, true>(in, from.row_stride, out, to.frame_stride, rows, frames);
    } else if (from.row_stride == 1 && to.frame_stride == 1) {
        transpose_as<Bits, false>(out, to.row_stride, in, from.frame_stride, rows, frames);
    } else {
        return false;
    }
    return true;
}
#else
template <class Bits>
bool transpose(const ClipSpan&, const ClipSpan&, std::int64_t) {
    return false;
}
#endif

}  // namespace samples

bool transpose_any(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) {
    const std::size_t bytes = sample_bytes(from.type);
    if (bytes == 1) return samples::transpose<std::uint8_t>(from, to, rows);
    if (bytes == 2) return samples::transpose<std::uint16_t>(from, to, rows);
    return bytes == 4 ? samples::transpose<std::uint32_t>(from, to, rows)
                      : samples::transpose<std::uint64_t>(from, to, rows);
}

const SampleKernels<float>* float_sample_kernels() {
    return &samples::kernels<float>;
}

const SampleKernels<double>* double_sample_kernels() {
    return &samples::kernels<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(float_sample_kernels);
HWY_EXPORT(double_sample_kernels);
HWY_EXPORT(transpose_any);

bool transpose_rows(const ClipSpan& from, const ClipSpan& to, std::int64_t rows) noexcept {
    return HWY_DYNAMIC_DISPATCH(transpose_any)(from, to, rows);
}

template <>
const SampleKernels<float>& sample_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(float_sample_kernels)();
}

template <>
const SampleKernels<double>& sample_kernels() noexcept {
    return *HWY_DYNAMIC_DISPATCH(double_sample_kernels)();
}

}  // namespace sincline::detail
#endif
