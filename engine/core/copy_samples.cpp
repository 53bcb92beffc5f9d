#include "engine/core/copy_samples.hpp"

#include <cmath>
#include <cstring>
#include <type_traits>

#include "engine/core/compiler.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/core/copy_samples.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/core/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
bool all_within(const T* samples, Frames count, T limit) {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    Frames i = 0;
    for (; i + lanes <= count; i += lanes) {
        if (!hn::AllTrue(d, hn::Le(hn::Abs(hn::LoadU(d, samples + i)), hn::Set(d, limit)))) {
            return false;
        }
    }
    for (; i < count; ++i) {
        if (!(std::abs(samples[i]) <= limit)) return false;
    }
    return true;
}

template <class T>
HWY_INLINE bool is_interleaved(const ConstAudioView& view) {
    if (view.frame_stride() != view.channels()) return false;
    for (int c = 1; c < view.channels(); ++c) {
        if (view.channel<T>(c) != view.channel<T>(0) + c) return false;
    }
    return true;
}

/// False also where the layout has no quick check.
template <class T>
bool surely_within(ConstAudioView view, T limit) {
    if (is_interleaved<T>(view)) {
        return all_within(view.channel<T>(0), view.frames() * view.channels(), limit);
    }
    if (view.frame_stride() != 1) return false;
    for (int c = 0; c < view.channels(); ++c) {
        if (!all_within(view.channel<T>(c), view.frames(), limit)) return false;
    }
    return true;
}

/// Among thousands of channels each short run is cold, and too short for the hardware to fetch
/// ahead. So a later channel's is asked for while this one is copied.
template <class T>
HWY_INLINE void fetch_later_channel(ConstAudioView view, int channel) {
    constexpr int ahead = 16, line = 64 / sizeof(T);
    if (channel + ahead >= view.channels() || view.frame_stride() != 1) return;
    const T* run = view.channel<T>(channel + ahead);
    const Frames frames = HWY_MIN(view.frames(), 8 * line);
    for (Frames f = 0; f < frames; f += line) prefetch<Prefetch::read_later>(run + f);
    prefetch<Prefetch::read_later>(run + frames - 1);
}

#if HWY_TARGET != HWY_SCALAR
/// Reads four runs of four floats and writes them as columns.
HWY_INLINE void transpose(const float* const (&from)[4], float* const (&to)[4]) {
    const hn::FixedTag<float, 4> d;
    hn::Vec<decltype(d)> rows[4];
    for (int i = 0; i < 4; ++i) rows[i] = hn::LoadU(d, from[i]);
    transpose_square(d, rows);
    for (int i = 0; i < 4; ++i) hn::StoreU(rows[i], d, to[i]);
}

/// Calls move(d, frame) for each vector of a run. The last overlaps the one before.
template <int Lanes = 16, class Move>
HWY_INLINE void for_each_vector(Frames frames, const Move& move) {
    const hn::CappedTag<float, Lanes> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    if (frames >= lanes) {
        for (Frames f = 0; f + lanes < frames; f += lanes) move(d, f);
        move(d, frames - lanes);
    } else if constexpr (Lanes > 1) {
        for_each_vector<Lanes / 4>(frames, move);
    }
}

/// Whether all are within max_sample. It compares their bits, so a NaN raises no exception.
HWY_INLINE bool all_good(const float* samples, Frames count) {
    bool good = true;
    for_each_vector(count, [&](auto d, Frames f) HWY_ATTR {
        const hn::RebindToSigned<decltype(d)> di;
        const auto size = hn::BitCast(di, hn::Abs(hn::LoadU(d, samples + f)));
        const auto limit = hn::BitCast(di, hn::Set(d, static_cast<float>(max_sample)));
        good &= hn::AllFalse(di, hn::Gt(size, limit));
    });
    return good;
}

HWY_INLINE void split_pair(const float* in, float* left, float* right, Frames frames) {
    for_each_vector(frames, [=](auto d, Frames f) HWY_ATTR {
        hn::Vec<decltype(d)> a, b;
        hn::LoadInterleaved2(d, in + 2 * f, a, b);
        hn::StoreU(a, d, left + f);
        hn::StoreU(b, d, right + f);
    });
}

HWY_INLINE void join_pair(const float* left, const float* right, float* out, Frames frames) {
    for_each_vector(frames, [=](auto d, Frames f) HWY_ATTR {
        hn::StoreInterleaved2(hn::LoadU(d, left + f), hn::LoadU(d, right + f), d, out + 2 * f);
    });
}

HWY_INLINE void copy_run(const float* in, float* out, Frames frames) {
    for_each_vector(
        frames, [=](auto d, Frames f) HWY_ATTR { hn::StoreU(hn::LoadU(d, in + f), d, out + f); });
}

/// Moves stereo, or whole groups of four channels between planar and interleaved floats, and says
/// how many channels that was. The last tile overlaps the one before, so no frame is left over.
int transpose_channels(ConstAudioView from, AudioView to) {
    const Frames frames = from.frames();
    if (from.channels() < 2 || frames < 4) return 0;
    const bool split = to.frame_stride() == 1 && is_interleaved<float>(from);
    const bool join = from.frame_stride() == 1 && is_interleaved<float>(to);
    if (!split && !join) return 0;
    if (from.channels() == 2) {
        const float* in = from.channel<float>(0);
        float* out = to.channel<float>(0);
        split ? split_pair(in, out, to.channel<float>(1), frames)
              : join_pair(in, from.channel<float>(1), out, frames);
        return 2;
    }
    const std::ptrdiff_t in_step = from.frame_stride(), out_step = to.frame_stride();
    int c = 0;
    for (; c + 4 <= from.channels(); c += 4) {
        const float* in[4];
        float* out[4];
        for (int i = 0; i < 4; ++i) {
            fetch_later_channel<float>(split ? to : from, c + i);
            in[i] = split ? from.channel<float>(c) + i * in_step : from.channel<float>(c + i);
            out[i] = split ? to.channel<float>(c + i) : to.channel<float>(c) + i * out_step;
        }
        for (Frames next = 0; next < frames; next += 4) {
            const Frames f = HWY_MIN(next, frames - 4), i = f * in_step, o = f * out_step;
            transpose({in[0] + i, in[1] + i, in[2] + i, in[3] + i},
                      {out[0] + o, out[1] + o, out[2] + o, out[3] + o});
        }
    }
    return c;
}
#endif

template <class From, class To>
void copy_typed(ConstAudioView from, AudioView to) {
    const std::ptrdiff_t in_step = from.frame_stride(), out_step = to.frame_stride();
    const Frames frames = from.frames();
    int c = 0;
#if HWY_TARGET != HWY_SCALAR
    if constexpr (std::is_same_v<From, float> && std::is_same_v<To, float>) {
        c = transpose_channels(from, to);
    }
#endif
    for (; c < from.channels(); ++c) {
        fetch_later_channel<From>(from, c);
        fetch_later_channel<To>(to, c);
        const From* in = from.channel<From>(c);
        To* out = to.channel<To>(c);
        if (in_step != 1 || out_step != 1) {
            for (Frames f = 0; f < frames; ++f) out[f * out_step] = To(in[f * in_step]);
        } else if constexpr (std::is_same_v<From, To>) {
            std::memmove(out, in, static_cast<std::size_t>(frames) * sizeof(To));
        } else {
            for (Frames f = 0; f < frames; ++f) out[f] = To(in[f]);
        }
    }
}

template <class From, class To>
std::int64_t copy_checked_typed(ConstAudioView from, AudioView to, From limit) {
    if (surely_within(from, limit)) {
        copy_typed<From, To>(from, to);
        return 0;
    }
    std::int64_t bad = 0;
    for (int c = 0; c < from.channels(); ++c) {
        const From* in = from.channel<From>(c);
        To* out = to.channel<To>(c);
        for (Frames f = 0; f < from.frames(); ++f) {
            const From sample = in[f * from.frame_stride()];
            const bool good = std::abs(sample) <= limit;
            out[f * to.frame_stride()] = good ? To(sample) : To{0};
            bad += good ? 0 : 1;
        }
    }
    return bad;
}

/// A limit of 0 stands for no check.
template <class From>
std::int64_t copy_from(ConstAudioView from, AudioView to, double limit) {
    const bool narrow = to.type() == SampleType::float32;
    if (limit == 0) {
        narrow ? copy_typed<From, float>(from, to) : copy_typed<From, double>(from, to);
        return 0;
    }
    return narrow ? copy_checked_typed<From, float>(from, to, From(limit))
                  : copy_checked_typed<From, double>(from, to, From(limit));
}

std::int64_t copy_views(const ConstAudioView& from, const AudioView& to, double limit) {
    if (from.frames() == 0) return 0;
    return from.type() == SampleType::float32 ? copy_from<float>(from, to, limit)
                                              : copy_from<double>(from, to, limit);
}

// These two take good floats in mono or stereo, and say whether they did. They do no arithmetic.

bool read_floats([[maybe_unused]] const ConstAudioView& from, [[maybe_unused]] Frames first,
                 [[maybe_unused]] const Planes<float>& to) {
#if HWY_TARGET != HWY_SCALAR
    if (from.type() != SampleType::float32 || to.channels > 2) return false;
    const Frames frames = to.frames;
    if (from.frame_stride() == 1) {
        for (int c = 0; c < to.channels; ++c) {
            const float* in = from.channel<float>(c) + first;
            if (!all_good(in, frames)) return false;
            copy_run(in, to.data + c * to.stride, frames);
        }
        return true;
    }
    const float* in = from.channel<float>(0) + first * from.frame_stride();
    if (is_interleaved<float>(from) && all_good(in, 2 * frames)) {
        split_pair(in, to.data, to.data + to.stride, frames);
        return true;
    }
#endif
    return false;
}

bool write_floats([[maybe_unused]] const Planes<float>& from, [[maybe_unused]] const AudioView& to,
                  [[maybe_unused]] Frames first) {
#if HWY_TARGET != HWY_SCALAR
    if (to.type() != SampleType::float32 || from.channels > 2) return false;
    if (to.frame_stride() == 1) {
        for (int c = 0; c < from.channels; ++c) {
            copy_run(from.data + c * from.stride, to.channel<float>(c) + first, from.frames);
        }
        return true;
    }
    if (is_interleaved<float>(to)) {
        join_pair(from.data, from.data + from.stride, to.channel<float>(0) + 2 * first,
                  from.frames);
        return true;
    }
#endif
    return false;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(copy_views);
HWY_EXPORT(read_floats);
HWY_EXPORT(write_floats);

void copy_samples(ConstAudioView from, AudioView to) noexcept {
    HWY_DYNAMIC_DISPATCH(copy_views)(from, to, 0);
}

std::int64_t copy_checked(ConstAudioView from, AudioView to, double limit) noexcept {
    return HWY_DYNAMIC_DISPATCH(copy_views)(from, to, limit);
}

template <class T>
std::int64_t read_checked(const ConstAudioView& from, Frames first, const Planes<T>& to) noexcept {
    if (to.frames == 0) return 0;
    if constexpr (std::is_same_v<T, float>) {
        if (HWY_DYNAMIC_DISPATCH(read_floats)(from, first, to)) return 0;
    }
    const FloatScope float_scope;
    return copy_checked(from.slice(first, to.frames), to.view(), max_sample);
}

template <class T>
void write_planes(const Planes<T>& from, const AudioView& to, Frames first) noexcept {
    if (from.frames == 0) return;
    if constexpr (std::is_same_v<T, float>) {
        if (HWY_DYNAMIC_DISPATCH(write_floats)(from, to, first)) return;
    }
    const FloatScope float_scope;
    copy_samples(from.view(), to.slice(first, from.frames));
}

template std::int64_t read_checked(const ConstAudioView&, Frames, const Planes<float>&) noexcept;
template std::int64_t read_checked(const ConstAudioView&, Frames, const Planes<double>&) noexcept;
template void write_planes(const Planes<float>&, const AudioView&, Frames) noexcept;
template void write_planes(const Planes<double>&, const AudioView&, Frames) noexcept;

void fill_silence(AudioView to) noexcept {
    with_type(to.type(), [&]<class T>(T zero) {
        for (int c = 0; c < to.channels() && to.frames() > 0; ++c) {
            T* out = to.channel<T>(c);
            for (Frames f = 0; f < to.frames(); ++f) out[f * to.frame_stride()] = zero;
        }
    });
}

}  // namespace sincline::detail
#endif
