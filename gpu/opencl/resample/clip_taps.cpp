#include "gpu/opencl/resample/clip_taps.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/copy_samples.hpp"
#include "engine/processors/resample/fit.hpp"

namespace sincline::detail::opencl {
namespace {

/// For each tap of an octet's rotation, the first four outputs of every octet and then the rest.
std::vector<double> rotated_taps(const ClipMethod& method) {
    const i64 window = method.window, octets = method.octets;
    const Ratio step{method.period_inputs, method.period};
    std::vector<double> table(8 * window * octets);
    for (i64 output = 0; output < method.period; ++output) {
        const i64 octet = output / 8;
        const Division time = step.scale(output);
        const double phase =
            static_cast<double>(time.remainder) / static_cast<double>(method.period);
        for (i64 tap = 0; tap < method.taps; ++tap) {
            const i64 turn = (time.quotient + tap) % window;
            table[4 * ((2 * turn + output / 4 % 2) * octets + octet) + output % 4] =
                method.prototype((phase + static_cast<double>(method.behind - 1 - tap)) *
                                 method.scale) *
                method.scale;
        }
    }
    return table;
}

/// From the filter's oldest end on, each about its own middle. A zero follows.
std::vector<double> cubics(const ClipMethod& method) {
    std::vector<double> table(4 * (method.cubics() + 1));
    const Prototype& filter = method.prototype;
    for (i64 i = 0; i < method.cubics(); ++i) {
        const auto terms = fit<4>([&](double t) {
            return filter(filter.trail() - (static_cast<double>(i) + 0.5 + t) / method.density());
        });
        std::ranges::copy(terms, &table[4 * i]);
    }
    return table;
}

}  // namespace

ClipMethod::ClipMethod(const Fraction& ratio, ClipFilter of)
    : filter{of},
      prototype{Prototype::of(of.quality, of.phase)},
      type{working_type(of.quality)},
      step{ratio.step()},
      scale{1 / std::max(step.to_double(), 1.0)},
      behind{static_cast<i64>(std::ceil(prototype.trail() / scale))},
      taps{behind + static_cast<i64>(std::ceil(prototype.lead() / scale))} {
    if (ratio.up > 1024 || taps > 4096) return;
    // A period is repeated until it gives neighbouring items the same input to read.
    const auto up = static_cast<i64>(ratio.up), repeats = divide_up(128, up);
    period = repeats * up;
    period_inputs = repeats * static_cast<i64>(ratio.down);
    octets = divide_up(period, 8);
    window = round_up(taps + divide_up(7 * period_inputs, period), 2);
}

FrameRange ClipMethod::input_needed(FrameRange output) const noexcept {
    // A step that is rounded down can fall a frame short of an exact one.
    const i64 margin = period != 0 ? window - taps + 1 : 0;
    return {step.times(output.begin).whole() + 1 - behind - margin,
            step.times(output.end - 1).whole() + 1 - behind + taps + margin};
}

i64 ClipMethod::cubics() const noexcept {
    return static_cast<i64>(std::ceil((prototype.lead() + prototype.trail()) * density()));
}

std::shared_ptr<DeviceBuffer> ClipTables::find(Context& context, const ClipMethod& method) {
    const std::tuple key{method.period, method.period_inputs, method.filter.quality,
                         method.filter.phase};
    const std::scoped_lock lock{mutex_};
    if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
    if (bytes_ > std::size_t{32} << 20U) {
        tables_.clear();
        bytes_ = 0;
    }
    const std::vector<double> values = method.period != 0 ? rotated_taps(method) : cubics(method);
    const std::shared_ptr<DeviceBuffer> table = with_type(method.type, [&]<class T>(T) {
        const std::vector<T> stored(values.begin(), values.end());
        return context.pool().make(stored.size() * sizeof(T),
                                   sizeof(T) == sizeof(float) ? Texels::floats : Texels::none,
                                   stored.data());
    });
    bytes_ += table->size;
    return tables_[key] = table;
}

}  // namespace sincline::detail::opencl
