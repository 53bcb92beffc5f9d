// A conversion between two rates, as a plan.
#pragma once

#include <sincline/resample_spec.hpp>

#include <atomic>
#include <memory>

#include "engine/chain/plan.hpp"
#include "engine/processors/resample/clip_stage.hpp"
#include "engine/processors/resample/kernels.hpp"
#include "engine/processors/resample/tables.hpp"

namespace sincline::detail {

class ResamplePlan final : public Plan {
public:
    /// [control] Shared among all who ask for the same. Throws ConfigError.
    [[nodiscard]] static std::shared_ptr<const ResamplePlan> of(const ResampleSpec& spec);

    /// [control] `spec` must be valid.
    explicit ResamplePlan(const ResampleSpec& spec);
    ~ResamplePlan() override { delete table_.load(); }

    [[nodiscard]] const Kind& kind() const noexcept override { return resample_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] SampleType type() const noexcept override { return type_; }
    [[nodiscard]] bool is_identity() const noexcept override {
        return timing_.in_rate == timing_.out_rate && !timing_.variable;
    }
    [[nodiscard]] bool is_linear() const noexcept override { return true; }
    [[nodiscard]] const HostMemory& constants() const override;
    [[nodiscard]] int outputs(int inputs) const override;
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override;

    /// [worker] What every back end's kernel is given.
    [[nodiscard]] static ResampleJob job(const StageIo& io, const StageState& state) noexcept;

    /// Its `rows` are null: each device has its own copy of constants().
    [[nodiscard]] const FilterTable& filter() const noexcept { return shape_.filter; }

private:
    /// [control] Made at first use: clips need none, and each of a batch may have its own rate.
    [[nodiscard]] const Table& table() const;

    Timing timing_;
    SampleType type_;
    const Prototype& prototype_;
    TableShape shape_;
    mutable std::atomic<const Table*> table_{nullptr};
    ResampleStage clip_stage_;
};

}  // namespace sincline::detail
