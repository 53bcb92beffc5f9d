// A gain as a plan, and as a stage of clips.
#include <sincline/processor.hpp>

#include <cmath>
#include <limits>

#include "engine/chain/effect_fields.hpp"
#include "engine/chain/plan.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/samples.hpp"
#include "engine/processors/gain/kernels.hpp"

namespace sincline::detail {
namespace {

float factor_of(float db) noexcept {
    return static_cast<float>(std::pow(10.0, db / 20.0));
}

struct GainStage final : ClipStage {
    explicit GainStage(float db) : ClipStage{{.kind = &gain_kind}}, factor{factor_of(db)} {}

    float factor;
};

class GainPlan final : public Plan {
public:
    GainPlan(std::int64_t rate, float db)
        : timing_{.in_rate = rate, .out_rate = rate, .ratio = {}},
          db_{"db", db, -std::numeric_limits<float>::infinity(), max_gain_db},
          clip_stage_{db} {}

    [[nodiscard]] const Kind& kind() const noexcept override { return gain_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    [[nodiscard]] std::span<const Parameter> parameters() const noexcept override {
        return {&db_, 1};
    }
    [[nodiscard]] float kernel_value(int, float db) const noexcept override {
        return factor_of(db);
    }

    [[nodiscard]] int outputs(int inputs) const override {
        require_range("a gain's channels", inputs, 1, max_amp_channels);
        return inputs;
    }

    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override {
        for (float& sample : frame) sample = sanitized(sample * clip_stage_.factor);
        return frame;
    }

    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override {
        gain_on_cpu(GainJob::live(io, state));
    }

private:
    Timing timing_;
    Parameter db_;
    GainStage clip_stage_;
};

}  // namespace

GainJob gain_job(const StageJob& job) noexcept {
    return {.in = Rows::of(job.in),
            .out = Rows::of(job.out),
            .frames = job.out.frames,
            .rows = job.instances,
            .factor = static_cast<const GainStage&>(*job.stage).factor};
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::gain(std::int64_t rate, float db) {
    using namespace detail;
    const FloatScope float_scope;
    require_range("the rate in Hz", rate, 1, max_rate);
    if (!(db <= max_gain_db)) throw ConfigError{"the gain must be a number of at most 120 dB"};
    return Processor{std::make_shared<const GainPlan>(rate, db)};
}
