// Gates, compressors and limiters as plans.
#include <sincline/processor.hpp>

#include <utility>

#include "engine/chain/effect_fields.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/processors/branches/branches.hpp"
#include "engine/processors/dynamics/gate.hpp"
#include "engine/processors/dynamics/kernels.hpp"
#include "engine/processors/dynamics/limiter.hpp"

namespace sincline::detail::dynamics {
namespace {

StatefulShape shape_of(Mode mode, std::int64_t rate, int channels) {
    require_range("the rate in Hz", rate, 1, max_rate);
    require_range("the linked channels", channels, 1, max_channels);
    StatefulShape shape{.kind = &dynamics_kind,
                        .rate = rate,
                        .inputs = channels,
                        .outputs = mode == Mode::key ? 1 : channels,
                        .state_bytes = sizeof(GateState),
                        .sounds_on = mode == Mode::key};
    if (mode == Mode::compressor) {
        shape.history = most_compressor_tile;
        shape.state_bytes = sizeof(CompressorState);
    } else if (mode == Mode::limiter) {
        shape.history = limiter_history(segment_frames(rate));
        shape.lookahead = limiter_lookahead(segment_frames(rate));
        shape.state_bytes = sizeof(LimiterState);
    }
    return shape;
}

class DynamicsPlan final : public StatefulPlan {
public:
    DynamicsPlan(Mode mode, std::int64_t rate, int channels, std::vector<Parameter> parameters)
        : StatefulPlan{shape_of(mode, rate, channels), std::move(parameters)}, mode_{mode} {}

    [[nodiscard]] Job complete(const StatefulJob& job) const noexcept {
        return {job, mode_, shape().inputs, static_cast<std::int32_t>(shape().rate)};
    }

    void compute(const StatefulJob& job) const noexcept override { compute_on_cpu(complete(job)); }

private:
    Mode mode_;
};

std::shared_ptr<const Plan> make_plan(Mode mode, std::int64_t rate, int channels,
                                      std::vector<Parameter> parameters) {
    const FloatScope float_scope;
    return std::make_shared<const DynamicsPlan>(mode, rate, channels, std::move(parameters));
}

}  // namespace

Job live_job(const StageIo& io, const StageState& state) noexcept {
    return static_cast<const DynamicsPlan&>(*state.now.plan).complete(StatefulPlan::job(io, state));
}

Job clip_job(const StageJob& job) noexcept {
    return static_cast<const DynamicsPlan&>(StatefulPlan::of(job)).complete(StatefulPlan::job(job));
}

}  // namespace sincline::detail::dynamics

namespace sincline {

using detail::dynamics::make_plan;
using detail::dynamics::Mode;

Processor Processor::gate(std::int64_t rate, int channels, const GateSpec& spec,
                          std::span<const Processor> around) {
    const auto plan_at = [&](Mode mode, std::int64_t its_rate) {
        return make_plan(mode, its_rate, channels, parameters_of(spec, detail::gate_fields));
    };
    if (around.empty()) return Processor{plan_at(Mode::gate, rate)};
    const detail::Graph& last = detail::Access::graph(around.back());
    const std::int64_t end_rate = last.rate_of(last.last_signal());
    detail::Graph key;
    if (end_rate != rate) key.add({detail::Access::plan(resampler({rate, end_rate}))});
    key.add({plan_at(Mode::key, end_rate), {key.last_signal()}});
    return detail::keyed(rate, channels, key, around);
}

Processor Processor::compressor(std::int64_t rate, int channels, const CompressorSpec& spec) {
    return Processor{make_plan(Mode::compressor, rate, channels,
                               parameters_of(spec, detail::compressor_fields))};
}

Processor Processor::limiter(std::int64_t rate, int channels, const LimiterSpec& spec) {
    return Processor{
        make_plan(Mode::limiter, rate, channels, parameters_of(spec, detail::limiter_fields))};
}

}  // namespace sincline
