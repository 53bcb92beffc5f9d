#include "engine/processors/resample/resample_plan.hpp"

#include <sincline/processor.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <tuple>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/made_once.hpp"
#include "engine/core/shared_cache.hpp"
#include "engine/processors/resample/cpu_kernel.hpp"

namespace sincline::detail {
namespace {

void validate(RatioRange range, double ratio) {
    const std::string which = "the variable ratio's range, " + std::to_string(range.least) +
                              " to " + std::to_string(range.most);
    if (!(range.least >= 1.0 / max_ratio && range.most <= max_ratio)) {
        throw ConfigError{which + ", may reach at most " + std::to_string(max_ratio) +
                          " either way"};
    }
    if (ratio < range.least || ratio > range.most) {
        throw ConfigError{which + ", must hold out_rate / in_rate, which is " +
                          std::to_string(ratio)};
    }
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
    if (spec.variable) validate(*spec.variable, Ratio{spec.out_rate, spec.in_rate}.to_double());
}

}  // namespace

std::shared_ptr<const ResamplePlan> ResamplePlan::of(const ResampleSpec& spec) {
    using Key = std::tuple<std::int64_t, std::int64_t, Quality, Phase, double, double>;
    static SharedCache<Key, const ResamplePlan> plans;
    const FloatScope float_scope;
    validate(spec);
    const RatioRange range = spec.variable.value_or(RatioRange{});
    return plans.get(
        {spec.in_rate, spec.out_rate, spec.quality, spec.phase, range.least, range.most},
        [&] { return std::make_shared<const ResamplePlan>(spec); });
}

ResamplePlan::ResamplePlan(const ResampleSpec& spec)
    : timing_{.in_rate = spec.in_rate,
              .out_rate = spec.out_rate,
              .ratio = Ratio::of_rates(spec.in_rate, spec.out_rate),
              .variable = spec.variable},
      type_{working_type(spec.quality)},
      prototype_{Prototype::of(spec.quality, spec.phase)},
      clip_stage_{timing_.ratio, {spec.quality, spec.phase}} {
    if (is_identity()) return;
    const FloatScope float_scope;
    if (spec.variable) {
        constexpr std::int64_t down = 1 << 20;
        timing_.least = {static_cast<std::int64_t>(spec.variable->least * down) - 1, down};
        timing_.most = {static_cast<std::int64_t>(spec.variable->most * down) + 2, down};
        shape_ = table();
    } else {
        shape_ = fixed_shape(prototype_, type_, timing_.ratio);
    }
    timing_.window = shape_.filter.taps;
    timing_.lookahead = shape_.lookahead;
    clip_stage_ = {timing_.ratio, {spec.quality, spec.phase}, timing_.lookahead};
}

const Table& ResamplePlan::table() const {
    return made_once(table_, [&] {
        const FloatScope float_scope;
        return timing_.variable ? variable_table(prototype_, type_, *timing_.variable)
                                : fixed_table(prototype_, type_, timing_.ratio);
    });
}

const HostMemory& ResamplePlan::constants() const {
    return is_identity() ? Plan::constants() : table().memory;
}

int ResamplePlan::outputs(int inputs) const {
    require_range("channels", inputs, 1, max_channels);
    return inputs;
}

ResampleJob ResamplePlan::job(const StageIo& io, const StageState& state) noexcept {
    const auto& plan = static_cast<const ResamplePlan&>(*state.now.plan);
    const Timing& timing = plan.timing_;
    ResampleJob job{
        .io = io, .filter = plan.filter(), .window_begin = timing.lookahead + 1 - timing.window};
    job.filter.rows = state.now.constants;
    if (!timing.variable) {
        const Frames first = io.output_range.begin;
        const Division time = timing.ratio.inverse().scale(first);
        job.window_begin += time.quotient;
        job.phase = static_cast<std::uint32_t>(time.remainder);
        job.row = static_cast<std::uint32_t>(divide(first, job.filter.period).remainder);
    }
    return job;
}

void ResamplePlan::run_on_cpu(const StageIo& io, const StageState& state) const noexcept {
    resample_on_cpu(job(io, state));
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::resampler(const ResampleSpec& spec) {
    return Processor{detail::ResamplePlan::of(spec)};
}
