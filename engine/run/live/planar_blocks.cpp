#include "engine/run/live/planar_blocks.hpp"

#include <cmath>

#include "engine/core/compiler.hpp"
#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/run/live/planar_blocks.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

/// A ring's lines begin at positions that are multiples of max_lanes, and so never wrap.
template <bool PastCache>
std::int64_t write_lines(const Ring first, const Ring second, Frames position,
                         const ConstAudioView from) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<float, max_lanes> d;
    constexpr float limit = max_sample;
    constexpr int ahead = 8;  // in channels: each run is too short for the hardware to foresee
    const Frames frames = from.frames(), head = HWY_MIN(-position & (max_lanes - 1), frames);
    const Frames body = head + ((frames - head) & -Frames{max_lanes});
    std::int64_t bad = 0;
    for (int c = 0; c < first.channels; ++c) {
        const float* const in = from.channel<float>(c);
        const int later = HWY_MIN(c + ahead, first.channels - 1);
        const float* const later_in = from.channel<float>(later);
        auto* const to_first = first.channel<float>(c);
        auto* const to_second = second.channel<float>(c);
        const auto write_each = [&](Frames begin, Frames end) {
            for (Frames f = begin; f < end; ++f) {
                const bool good = std::abs(in[f]) <= limit;
                to_first[first.slot(position + f)] = good ? in[f] : 0;
                to_second[second.slot(position + f)] = good ? in[f] : 0;
                bad += good ? 0 : 1;
            }
        };
        write_each(0, head);
        for (Frames f = head; f < body; f += max_lanes) {
            const std::uint32_t a = first.slot(position + f), b = second.slot(position + f);
            prefetch(later_in + f);
            if constexpr (!PastCache) {
                prefetch<Prefetch::write>(first.channel<float>(later) + a);
                prefetch<Prefetch::write>(second.channel<float>(later) + b);
            }
            for (std::size_t i = 0; i < max_lanes; i += hn::Lanes(d)) {
                const auto given = hn::LoadU(d, in + f + i);
                const auto good = hn::Le(hn::Abs(given), hn::Set(d, limit));
                const auto samples = hn::IfThenElseZero(good, given);
                bad += static_cast<std::int64_t>(hn::Lanes(d) - hn::CountTrue(d, good));
                for (float* const to : {to_first + a + i, to_second + b + i})
                    PastCache ? hn::Stream(samples, d, to) : hn::Store(samples, d, to);
            }
        }
        write_each(body, frames);
    }
    if constexpr (PastCache) hwy::FlushStream();
    return bad;
}

std::int64_t write_planar(const Ring& first, const Ring& second, Frames position,
                          const ConstAudioView& from, bool past_cache) {
    return past_cache ? write_lines<true>(first, second, position, from)
                      : write_lines<false>(first, second, position, from);
}

void read_planar(const Ring& given, Frames position, const AudioView& view,
                 const ChannelOffsets& offsets, std::span<double> last) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::CappedTag<float, max_lanes> d;
    const auto lanes = static_cast<Frames>(hn::Lanes(d));
    constexpr int ahead = 16;
    const Ring ring = given;
    const AudioView to = view;
    const Frames frames = to.frames(), fetched = HWY_MIN(frames, 8 * max_lanes);
    const Frames unwrapped = HWY_MIN(frames, ring.capacity() - ring.slot(position));
    for (int c = 0; c < ring.channels; ++c) {
        const int later = HWY_MIN(c + ahead, ring.channels - 1);
        for (Frames at = 0; at < fetched + max_lanes - 1; at += max_lanes) {
            const Frames f = HWY_MIN(at, fetched - 1);
            prefetch<Prefetch::read_later>(ring.channel<float>(later) + ring.slot(position + f));
            prefetch<Prefetch::read_later>(to.channel<float>(later) + f);
        }
        // Adding -0 changes no bit.
        const float offset =
            offsets.gains.empty() ? -0.0F : static_cast<float>(offsets.level * offsets.gains[c]);
        const auto copy = [&](const float* in, float* out, Frames count) HWY_ATTR {
            for (Frames f = 0; count < lanes && f < count; ++f) out[f] = in[f] + offset;
            for (Frames at = 0; count >= lanes && at < count; at += lanes) {
                const Frames f = HWY_MIN(at, count - lanes);
                hn::StoreU(hn::Add(hn::LoadU(d, in + f), hn::Set(d, offset)), d, out + f);
            }
        };
        const float* const in = ring.channel<float>(c);
        copy(in + ring.slot(position), to.channel<float>(c), unwrapped);
        copy(in, to.channel<float>(c) + unwrapped, frames - unwrapped);
        if (!last.empty()) last[c] = in[ring.slot(position + frames - 1)];
    }
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(write_planar);
HWY_EXPORT(read_planar);

namespace {

bool are_planar_floats(const Ring& ring, const ConstAudioView& view) noexcept {
    return view.frames() >= 2 * Frames{max_lanes} && view.frame_stride() == 1 &&
           view.type() == SampleType::float32 && ring.type == view.type();
}

}  // namespace

bool read_with_offsets(const Ring& ring, Frames position, const AudioView& to,
                       const ChannelOffsets& offsets, std::span<double> last) noexcept {
    if (!are_planar_floats(ring, to)) return false;
    HWY_DYNAMIC_DISPATCH(read_planar)(ring, position, to, offsets, last);
    return true;
}

std::optional<std::int64_t> write_both(const Ring& first, const Ring& second, Frames position,
                                       const ConstAudioView& from, bool past_cache) noexcept {
    if (!are_planar_floats(first, from)) return std::nullopt;
    return HWY_DYNAMIC_DISPATCH(write_planar)(first, second, position, from, past_cache);
}

}  // namespace sincline::detail
#endif
