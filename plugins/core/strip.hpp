// A renderer with the gains and the mix around it.
//
//     in ─┬─ Input Gain ─ renderer ─ Normalize ─┬─ Mix ─ Output Gain ─ out
//         └─ delay ─────────────────────────────┘
//
// A restored state's gains belong to its own files, and could be deafening with those before. So
// a strip follows the parameters only while they are of its renderer's generation.
#pragma once

#include "plugins/core/parameters.hpp"
#include "plugins/core/renderer.hpp"

namespace sincline::plugin {

/// Exact at both ends.
[[nodiscard]] inline float blend(float from, float to, float share) noexcept {
    return from * (1 - share) + to * share;
}

/// Goes to its target in a straight line, and arrives exactly.
class Ramp {
public:
    void aim(float target, Frames frames) noexcept {
        if (target == target_ && frames > 0) return;
        step_ = frames > 0 ? (target - now()) / frames : 0;
        target_ = target;
        left_ = frames;
    }
    [[nodiscard]] float next() noexcept {
        if (left_ > 0) --left_;
        return now();
    }

private:
    [[nodiscard]] float now() const noexcept { return target_ - step_ * left_; }

    float target_ = 0;
    float step_ = 0;
    Frames left_ = 0;
};

/// All [audio].
class Strip {
public:
    /// With the levels that the renderer was made for.
    void take(Renderer* renderer) noexcept;

    void follow(const Parameters& parameters, Frames ramp_frames) noexcept;

    /// Up to a block. It leaves the input after its gain in `driven`.
    void render(const PlanarBuffer& plain, Frames frames, bool offline, PlanarBuffer& driven,
                PlanarBuffer& out) noexcept;

    [[nodiscard]] Renderer* renderer() const noexcept { return renderer_; }

private:
    void aim(const Values& values, Frames ramp_frames) noexcept;

    Renderer* renderer_ = nullptr;
    Ramp input_gain_, output_gain_, mix_, normalize_, normalize_response_;
};

}  // namespace sincline::plugin
