#include "engine/chain/ratio_ramp.hpp"

#include <algorithm>
#include <cmath>

namespace sincline::detail {
namespace {

constexpr Wide one = Wide{1} << 64;

/// Up, so that a time that should be a whole frame never falls just short of it.
Wide wide_divide_up(Wide value, Wide by) noexcept {
    return (value + by - 1) / by;
}

Tick tick_at(Wide time, float scale) noexcept {
    return {Fixed{time}.whole(), static_cast<std::uint32_t>(Fixed{time}.part() >> 32U), scale};
}

/// A double's 53 bits fit below the point and above it.
Wide step_of(double ratio) noexcept {
    const double step = 1 / ratio, whole = std::floor(step);
    return Wide{static_cast<Frames>(whole)} * one +
           Wide{static_cast<std::uint64_t>((step - whole) * 0x1p64)};
}

float scale_of(Wide step) noexcept {
    return step <= one ? 1 : static_cast<float>(1 / Fixed{step}.to_double());
}

}  // namespace

RatioRamp::RatioRamp(Ratio nominal, RatioRange range, TickRing ticks) noexcept
    : nominal_{nominal}, range_{range}, ticks_{ticks} {
    restart(0);
}

Wide RatioRamp::nominal_step() const noexcept {
    return wide_divide_up(nominal_.down * one, nominal_.up);
}

void RatioRamp::restart(Frames output) noexcept {
    const Division time = nominal_.inverse().scale(output);
    first_ = next_ = output;
    time_ = time.quotient * one + wide_divide_up(time.remainder * one, nominal_.up);
    step_ = target_ = nominal_step();
    ramp_left_ = 0;
    commit(output);
}

bool RatioRamp::steer(double ratio, Frames ramp_frames) noexcept {
    if (!(ratio >= range_.least && ratio <= range_.most)) return false;
    if (ramp_frames < 0 || ramp_frames > longest_ramp) return false;
    target_ = ratio == nominal_.to_double() ? nominal_step() : step_of(ratio);
    ramp_left_ = ramp_frames;
    if (ramp_frames == 0) step_ = target_;
    slope_ = (target_ - step_) / std::max<Frames>(ramp_frames, 1);
    return true;
}

void RatioRamp::commit(Frames end) noexcept {
    float scale = scale_of(step_);
    for (; ramp_left_ > 0 && next_ < end; ++next_) {
        ticks_[next_] = tick_at(time_, scale);
        time_ += step_;
        step_ = --ramp_left_ == 0 ? target_ : step_ + slope_;
        scale = scale_of(step_);
    }
    // Copies, which the compiler need not reload after each store.
    const TickRing ticks = ticks_;
    const Wide step = step_;
    Wide time = time_;
    for (Frames output = next_; output < end; ++output, time += step)
        ticks[output] = tick_at(time, scale);
    time_ = time;
    next_ = std::max(next_, end);
    ticks[next_] = tick_at(time, scale);
}

double RatioRamp::ratio() const noexcept {
    if (step_ == nominal_step()) return nominal_.to_double();
    return std::clamp(1 / Fixed{step_}.to_double(), range_.least, range_.most);
}

Wide RatioRamp::time_after(Frames outputs) const noexcept {
    const Frames ramp = std::min(outputs, ramp_left_);
    return time_ + step_ * ramp + slope_ * (ramp * (ramp - 1) / 2) + target_ * (outputs - ramp);
}

Frames RatioRamp::frame_of(Frames output) const noexcept {
    if (output < first_) return nominal_.inverse().floor(output);
    return output < next_ ? ticks_[output].frame : Fixed{time_after(output - next_)}.whole();
}

Frames RatioRamp::output_from(Frames frame) const noexcept {
    if (const Wide beyond = frame * one - time_after(ramp_left_); beyond > 0) {
        return next_ + ramp_left_ + static_cast<Frames>(wide_divide_up(beyond, target_));
    }
    if (frame <= nominal_.inverse().floor(first_)) return nominal_.ceil(frame);
    Frames low = std::max(first_, next_ + 1 - ticks_.capacity()), high = next_ + ramp_left_;
    while (low < high) {
        const Frames middle = low + (high - low) / 2;
        frame_of(middle) < frame ? low = middle + 1 : high = middle;
    }
    return low;
}

}  // namespace sincline::detail
