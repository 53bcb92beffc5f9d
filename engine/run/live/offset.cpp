#include "engine/run/live/offset.hpp"

#include <algorithm>

#include "engine/core/copy_samples.hpp"
#include "engine/core/samples.hpp"

namespace sincline::detail {

std::optional<ChannelOffsets> steady_offsets(const Chain& chain, const Swaps& swaps,
                                             Frames position) noexcept {
    if (!chain.offset_stage()) return ChannelOffsets{};
    if (swaps.last_fade().end > position) return std::nullopt;
    return ChannelOffsets{swaps.in_use().offset, swaps.idle_after().gains};
}

void add_offset(const Chain& chain, const Swaps& swaps, Frames position, Frames silent,
                AudioView out) noexcept {
    const std::vector<float>& before = swaps.idle_before().gains;
    const std::vector<float>& after = swaps.idle_after().gains;
    const Frames frames = chain.offset_stage() ? out.frames() : silent;
    if (frames == 0 || after.empty()) return;
    const double offset = swaps.in_use().offset;
    // A convolver's crossfade changes its gain for the offset too.
    const FrameRange fade = swaps.last_fade();
    const Frames fading = std::clamp<Frames>(fade.end - position, 0, frames);
    with_type(out.type(), [&]<class T>(T) {
        for (int c = 0; c < out.channels(); ++c) {
            T* samples = out.channel<T>(c);
            const double from = offset * before[c], to = offset * after[c];
            for (Frames f = 0; f < fading; ++f) {
                const double t =
                    Ratio{std::max<Frames>(position + f - fade.begin, 0), fade.size()}.to_double();
                samples[f * out.frame_stride()] +=
                    static_cast<T>(from + (to - from) * smoothstep(t));
            }
            for (Frames f = fading; f < frames; ++f)
                samples[f * out.frame_stride()] += static_cast<T>(to);
        }
    });
}

}  // namespace sincline::detail
