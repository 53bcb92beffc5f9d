#include "gpu/cuda/resample/clips/method.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail::cuda {
namespace {

Method choose(const Fraction& ratio, ClipFilter filter, const Card& card) {
    Method method;
    if (ratio == Fraction{}) return method;
    const Arithmetic arithmetic = card.arithmetic(filter.quality);
    if (const auto direct = find_tiling(ratio, filter, arithmetic, card.shared_bytes)) {
        method.kind = Method::Kind::periodic;
        method.tiling = *direct;
        return method;
    }
    const bool down = ratio.down > ratio.up;
    const Fraction outer = down ? Fraction{1, 2} : Fraction{2, 1};
    if (ratio == outer) throw BackendError{"this GPU has too little shared memory"};
    const Fixed step = ratio.step();
    const double stretch = down ? step.to_double() : 2;
    method.kind = down ? Method::Kind::bridge_then_halve : Method::Kind::double_then_bridge;
    method.tiling = Method::of(outer, filter, card).tiling;
    method.step = {down ? step.value / 2 : step.value * 2};
    method.scale = 1 / stretch;
    method.reach = static_cast<int>(std::ceil(Prototype::bridge(filter.quality).lead() * stretch));
    // Where outputs lie far apart, a warp's loads stay together only if its lanes share them.
    method.lanes = std::bit_floor(std::clamp(static_cast<unsigned>(stretch / 2), 1U, 32U));
    return method;
}

}  // namespace

Method Method::of(const Fraction& ratio, ClipFilter filter, const Card& card) {
    // Choosing takes longer than the GPU takes over a short clip.
    struct Recent {
        Fraction ratio;
        ClipFilter filter;
        Card card;
        Method method;
    };
    thread_local std::array<Recent, 17> recent;
    Recent& entry = recent[static_cast<std::size_t>(ratio.up * 3 + ratio.down) % recent.size()];
    if (entry.ratio != ratio || entry.filter.quality != filter.quality ||
        entry.filter.phase != filter.phase || entry.card != card) {
        entry = {ratio, filter, card, choose(ratio, filter, card)};
    }
    return entry.method;
}

FrameRange Method::bridge_input(FrameRange output) const noexcept {
    return {step.times(output.begin).whole() + 1 - reach,
            step.times(output.end - 1).whole() + 1 + reach};
}

FrameRange Method::input_needed(FrameRange output) const noexcept {
    if (kind == Kind::convert) return output;
    if (kind == Kind::periodic) return tiling.input_needed(output);
    return kind == Kind::bridge_then_halve ? bridge_input(tiling.input_needed(output))
                                           : tiling.input_needed(bridge_input(output));
}

FrameRange Method::middle(const ClipJob& job) const noexcept {
    if (kind == Kind::double_then_bridge) return bridge_input(job.out.frames);
    if (kind != Kind::bridge_then_halve) return {};
    const auto at = [&](Frames input) {
        return static_cast<Frames>(static_cast<double>(input) / step.to_double());
    };
    return overlap_of({at(job.in.frames.begin - reach) - 2, at(job.in.frames.end + reach) + 2},
                      tiling.input_needed(job.out.frames));
}

}  // namespace sincline::detail::cuda
