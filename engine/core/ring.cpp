#include "engine/core/ring.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "engine/core/checks.hpp"
#include "engine/core/compiler.hpp"
#include "engine/core/copy_samples.hpp"

namespace sincline::detail {
namespace {

/// Calls visit(view, offset) for the one or two runs of memory that hold `range`.
template <class Visit>
void for_each_run(const Ring& ring, FrameRange range, Visit visit) noexcept {
    const AudioView whole =
        ring.type == SampleType::float32
            ? AudioView::strided(ring.channel<float>(0), ring.channels, 0, ring.stride, 1)
            : AudioView::strided(ring.channel<double>(0), ring.channels, 0, ring.stride, 1);
    for (Frames at = range.begin; at < range.end;) {
        const Frames count = std::min(range.end - at, ring.capacity() - ring.slot(at));
        visit(whole.slice(ring.slot(at), count), at - range.begin);
        at += count;
    }
}

}  // namespace

Ring ring_shape(int channels, Frames frames, SampleType type) {
    require_range("the frames buffered for each channel", frames, 1, Frames{1} << 30);
    const auto capacity =
        std::bit_ceil(static_cast<std::uint32_t>(std::max<Frames>(frames, max_lanes)));
    // The gap lets a load run past the end, and keeps channels out of each other's cache sets.
    return {nullptr, capacity + max_lanes, capacity - 1, channels, type};
}

std::int64_t write(const Ring& ring, Frames position, ConstAudioView from) noexcept {
    std::int64_t bad = 0;
    for_each_run(ring, {position, position + from.frames()}, [&](AudioView run, Frames offset) {
        bad += copy_checked(from.slice(offset, run.frames()), run, max_sample);
    });
    return bad;
}

void read(const Ring& ring, Frames position, AudioView to) noexcept {
    for_each_run(ring, {position, position + to.frames()}, [&](AudioView run, Frames offset) {
        copy_samples(run, to.slice(offset, run.frames()));
    });
}

void copy(const Ring& from, const Ring& to, FrameRange range) noexcept {
    for_each_run(to, range,
                 [&](AudioView run, Frames offset) { read(from, range.begin + offset, run); });
}

void silence(const Ring& ring, FrameRange range) noexcept {
    for_each_run(ring, range, [](AudioView run, Frames) { fill_silence(run); });
}

void fill(const Ring& ring, int channel, FrameRange range, double value) noexcept {
    with_type(ring.type, [&]<class T>(T) {
        for_each_run(ring, range, [&](AudioView run, Frames) {
            std::fill_n(run.channel<T>(channel), run.frames(), static_cast<T>(value));
        });
    });
}

void hold_before(const Ring& ring, FrameRange range) noexcept {
    with_type(ring.type, [&]<class T>(T) {
        for (int c = 0; c < ring.channels; ++c)
            fill(ring, c, range, ring.channel<T>(c)[ring.slot(range.end)]);
    });
}

void prefetch(const Ring& ring, FrameRange range) noexcept {
    const auto size = static_cast<Frames>(sample_bytes(ring.type));
    if (range.size() * ring.channels * size > 2048) return;
    for (int c = 0; c < ring.channels; ++c) {
        const auto* first =
            static_cast<const std::byte*>(ring.data) + Frames{c} * ring.stride * size;
        for (Frames at = range.begin; at < range.end; at += 64 / size) {
            prefetch(first + ring.slot(at) * size);
        }
    }
}

std::int64_t pass_through(ConstAudioView from, AudioView to) noexcept {
    const bool wide = from.type() == SampleType::float64 && to.type() == SampleType::float64;
    return copy_checked(
        from, to, wide ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max());
}

}  // namespace sincline::detail
