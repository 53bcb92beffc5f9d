#include "engine/core/copy_samples.hpp"

#include <cmath>
#include <cstring>
#include <type_traits>

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/core/copy_samples.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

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
bool is_interleaved(ConstAudioView view) {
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
    for (Frames f = 0; f < frames; f += line) __builtin_prefetch(run + f, 0, 2);
    __builtin_prefetch(run + frames - 1, 0, 2);
}

#if HWY_TARGET != HWY_SCALAR
/// Reads four runs of four floats and writes them as columns.
HWY_INLINE void transpose(const float* const (&from)[4], float* const (&to)[4]) {
    const hn::FixedTag<float, 4> d;
    const auto a = hn::LoadU(d, from[0]), b = hn::LoadU(d, from[1]);
    const auto c = hn::LoadU(d, from[2]), e = hn::LoadU(d, from[3]);
    const auto ac0 = hn::InterleaveLower(d, a, c), ac1 = hn::InterleaveUpper(d, a, c);
    const auto be0 = hn::InterleaveLower(d, b, e), be1 = hn::InterleaveUpper(d, b, e);
    hn::StoreU(hn::InterleaveLower(d, ac0, be0), d, to[0]);
    hn::StoreU(hn::InterleaveUpper(d, ac0, be0), d, to[1]);
    hn::StoreU(hn::InterleaveLower(d, ac1, be1), d, to[2]);
    hn::StoreU(hn::InterleaveUpper(d, ac1, be1), d, to[3]);
}

/// Splits or joins stereo. The last vector overlaps the one before.
bool shuffle_pair(ConstAudioView from, AudioView to, bool split) {
    const hn::CappedTag<float, 8> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    if (from.frames() < lanes) return false;
    const float* in[2] = {from.channel<float>(0), from.channel<float>(1)};
    float* out[2] = {to.channel<float>(0), to.channel<float>(1)};
    for (Frames next = 0; next < from.frames(); next += lanes) {
        const Frames f = HWY_MIN(next, from.frames() - lanes);
        if (split) {
            hn::Vec<decltype(d)> left, right;
            hn::LoadInterleaved2(d, in[0] + 2 * f, left, right);
            hn::StoreU(left, d, out[0] + f);
            hn::StoreU(right, d, out[1] + f);
        } else {
            hn::StoreInterleaved2(hn::LoadU(d, in[0] + f), hn::LoadU(d, in[1] + f), d,
                                  out[0] + 2 * f);
        }
    }
    return true;
}

/// Moves stereo, or whole groups of four channels between planar and interleaved floats, and says
/// how many channels that was. The last tile overlaps the one before, so no frame is left over.
int transpose_channels(ConstAudioView from, AudioView to) {
    const Frames frames = from.frames();
    if (from.channels() < 2 || frames < 4) return 0;
    const bool split = to.frame_stride() == 1 && is_interleaved<float>(from);
    const bool join = from.frame_stride() == 1 && is_interleaved<float>(to);
    if (!split && !join) return 0;
    if (from.channels() == 2) return shuffle_pair(from, to, split) ? 2 : 0;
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

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(copy_views);

void copy_samples(ConstAudioView from, AudioView to) noexcept {
    HWY_DYNAMIC_DISPATCH(copy_views)(from, to, 0);
}

std::int64_t copy_checked(ConstAudioView from, AudioView to, double limit) noexcept {
    return HWY_DYNAMIC_DISPATCH(copy_views)(from, to, limit);
}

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
