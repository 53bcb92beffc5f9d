#include "engine/resample/resample_plan.hpp"

#include <sincline/processor.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <tuple>

#include "engine/core/checks.hpp"
#include "engine/core/copy_samples.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/shared_cache.hpp"
#include "engine/resample/prototype.hpp"

namespace sincline::detail {
namespace {

// Past 2 MB of floats, streaming an exact table through the cache costs more than blending.
constexpr std::int64_t most_exact_taps = std::int64_t{1} << 19;

/// For each frame of the lower rate. A spline that blends n rows leaves images at
/// (f / knots)^n: -138 dB in float and -217 dB in double, at the passband's edge.
double knot_density(Quality quality) {
    return quality == Quality::best ? 256 : 1280;
}

void validate(const ResampleSpec& spec) {
    require_range("the input rate in Hz", spec.in_rate, 1, max_rate);
    require_range("the output rate in Hz", spec.out_rate, 1, max_rate);
    require_filter(spec.quality, spec.phase);
    const auto [lower, higher] = std::minmax(spec.in_rate, spec.out_rate);
    if (higher > lower * max_ratio) {
        throw ConfigError{"the ratio of " + std::to_string(spec.in_rate) + " Hz to " +
                          std::to_string(spec.out_rate) + " Hz is too large; it may be at most " +
                          std::to_string(max_ratio) + " either way"};
    }
}

}  // namespace

std::shared_ptr<const ResamplePlan> ResamplePlan::of(const ResampleSpec& spec) {
    static SharedCache<std::tuple<std::int64_t, std::int64_t, Quality, Phase>, const ResamplePlan>
        plans;
    return plans.get({spec.in_rate, spec.out_rate, spec.quality, spec.phase},
                     [&] { return std::make_shared<const ResamplePlan>(spec); });
}

ResamplePlan::ResamplePlan(const ResampleSpec& spec)
    : type_{spec.quality == Quality::best ? SampleType::float64 : SampleType::float32} {
    validate(spec);
    const FloatScope float_scope;
    const Ratio ratio = Ratio::of_rates(spec.in_rate, spec.out_rate);
    timing_ = {.in_rate = spec.in_rate, .out_rate = spec.out_rate, .ratio = ratio};
    if (is_identity()) return;

    const Prototype& prototype = Prototype::of(spec.quality, spec.phase);
    const auto up = static_cast<double>(ratio.up), down = static_cast<double>(ratio.down);
    const double stretch = std::max(1.0, down / up);  // input frames for each lower-rate frame
    const auto behind = static_cast<Frames>(std::ceil(prototype.trail() * stretch));
    timing_.lookahead = static_cast<Frames>(std::ceil(prototype.lead() * stretch));
    timing_.window = behind + timing_.lookahead;

    const auto knots = static_cast<Frames>(std::ceil(knot_density(spec.quality) / stretch));
    // A short period is repeated until it fills its groups.
    constexpr Frames group = FilterTable::group;
    const Frames period = ratio.up < 32 ? std::lcm(ratio.up, group) : ratio.up;
    const Frames blended_rows =
        knots + with_type(type_, []<class T>(T) { return Blend<T>::rows; }) - 1;
    const bool exact = period * timing_.window <= most_exact_taps || period <= blended_rows;
    const Frames rows = exact ? period : blended_rows;
    const Frames most_shift = exact ? ratio.inverse().ceil(group - 1) : 0;
    const Frames stride = round_up(timing_.window + most_shift, max_lanes);
    filter_ = {.row_stride = static_cast<std::uint32_t>(stride),
               .taps = static_cast<std::uint32_t>(timing_.window),
               .knots = static_cast<std::uint32_t>(exact ? 0 : knots),
               .up = static_cast<std::uint32_t>(ratio.up),
               .down = static_cast<std::uint32_t>(ratio.down),
               .period = static_cast<std::uint32_t>(period)};
    table_ = HostMemory{(exact ? round_up(rows, group) : rows) * stride * sample_bytes(type_)};

    const auto response = [&](double time) { return prototype(time / stretch) / stretch; };
    const double spacing = 1.0 / static_cast<double>(knots);
    with_type(type_, [&]<class T>(T) {
        // A B-spline smooths its coefficients. This undoes that, to second order.
        constexpr double sharpen = Blend<T>::rows / 24.0;
        const auto coefficient = [&](double time) {
            return (1 + 2 * sharpen) * response(time) -
                   sharpen * (response(time - spacing) + response(time + spacing));
        };
        for (std::uint32_t row = 0; row < rows; ++row) {
            const auto step = static_cast<std::uint32_t>(ratio.inverse().scale(row).remainder);
            const double phase =
                exact ? step / up : row * spacing - Blend<T>::row_of_phase_zero * spacing;
            T* taps = table_.as<T>() + row * stride + (exact ? filter_.shift(row, step) : 0);
            for (Frames tap = 0; tap < timing_.window; ++tap) {
                const double time = phase + static_cast<double>(behind - 1 - tap);
                taps[tap] = static_cast<T>(exact ? response(time) : coefficient(time));
            }
        }
    });
}

void ResamplePlan::enqueue(Queue& queue, const StageIo& io, const void* constants) const {
    const Frames first = io.output_range.begin;
    const Division time = timing_.ratio.inverse().scale(first);
    ResampleJob job{.io = io,
                    .filter = filter_,
                    .window_begin = time.quotient + timing_.lookahead + 1 - timing_.window,
                    .phase = static_cast<std::uint32_t>(time.remainder),
                    .row = static_cast<std::uint32_t>(divide(first, filter_.period).remainder)};
    job.filter.rows = constants;
    queue.add(job);
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::resampler(const ResampleSpec& spec) {
    return Processor{detail::ResamplePlan::of(spec)};
}
