// A filter of first or second order on each channel.
#pragma once

#include "engine/processors/filter/cpu_kernel.hpp"
#include "engine/processors/filter/scan.hpp"
#include "engine/processors/stateful/stateful_plan.hpp"

namespace sincline::detail {

inline constexpr Kind filter_kind{"a filter"};

class FilterPlan final : public StatefulPlan {
public:
    /// [control] The spec has been checked.
    FilterPlan(std::int64_t rate, const FilterSpec& spec);

    [[nodiscard]] const filter::Design& design() const noexcept { return design_; }
    [[nodiscard]] filter::Values initial_values() const noexcept { return matrix_.values; }
    /// With those.
    [[nodiscard]] const filter::ScanFilter& scan() const noexcept { return scan_; }

    [[nodiscard]] float kernel_value(int parameter, float value) const noexcept override;

    void compute(const StatefulJob& job) const noexcept override {
        filter::run_on_cpu(job, design_, matrix_);
    }

private:
    filter::Design design_;
    filter::TileMatrix matrix_;
    filter::ScanFilter scan_;
};

}  // namespace sincline::detail
