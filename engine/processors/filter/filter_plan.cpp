#include "engine/processors/filter/filter_plan.hpp"

#include <sincline/processor.hpp>

#include <complex>

#include "engine/chain/effect_fields.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"

namespace sincline::detail {
namespace {

constexpr double ring_out_db = 120, longest_tail_seconds = 10;

/// Those of every kind.
std::vector<Parameter> all_parameters(std::int64_t rate, const FilterSpec& spec) {
    std::vector<Parameter> parameters = parameters_of(spec, filter_fields);
    parameters.front().most = std::nextafter(static_cast<float>(rate) / 2, 0.0F);
    return parameters;
}

filter::Design design_of(std::int64_t rate, const FilterSpec& spec) {
    const int parameters = fields_used_by(spec.kind);
    return {double{spec.hz} / static_cast<double>(rate), static_cast<int>(spec.kind), parameters};
}

filter::Values values_of(const filter::Design& design, const FilterSpec& spec) {
    return {0, design.parameters > 1 ? spec.q : 0, design.parameters > 2 ? spec.db : 0};
}

/// The frames in which its slower pole dies away.
Frames ring_out(std::int64_t rate, const FilterSpec& spec) {
    const filter::Design design = design_of(rate, spec);
    const filter::Section s = design.section(values_of(design, spec));
    double radius = std::abs(1 - s.low_input);
    if (design.parameters > 1) {
        const double mean = 1 + (s.band_band - s.low_input) / 2;
        const double half = (s.band_band + s.low_input) / 2;
        const auto root = std::sqrt(std::complex{half * half - s.band_input * s.low_band});
        radius = std::max(std::abs(mean + root), std::abs(mean - root));
    }
    const double db_a_frame = std::max(-20 * std::log10(radius), 1e-12);
    // Its zeros take two frames more.
    return static_cast<Frames>(std::min(std::ceil(ring_out_db / db_a_frame) + 2,
                                        longest_tail_seconds * static_cast<double>(rate)));
}

std::vector<Parameter> used_parameters(std::int64_t rate, const FilterSpec& spec) {
    std::vector<Parameter> parameters = all_parameters(rate, spec);
    parameters.resize(design_of(rate, spec).parameters);
    return parameters;
}

}  // namespace

FilterPlan::FilterPlan(std::int64_t rate, const FilterSpec& spec)
    : StatefulPlan{{.kind = &filter_kind,
                    .rate = rate,
                    .history = filter::tile_frames,
                    .tail = ring_out(rate, spec),
                    .state_bytes = sizeof(filter::FilterState),
                    .clip_bytes = sizeof(filter::ScanLevels)},
                   used_parameters(rate, spec)},
      design_{design_of(rate, spec)},
      matrix_{design_, values_of(design_, spec)},
      scan_{filter::scan_filter_of(matrix_.section)} {}

float FilterPlan::kernel_value(int parameter, float value) const noexcept {
    if (parameter != 0) return value;
    return static_cast<float>(std::log2(double{value} / parameters().front().initial));
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::filter(std::int64_t rate, const FilterSpec& spec) {
    using namespace detail;
    const FloatScope float_scope;
    require_range("a filter's rate in Hz", rate, 3, max_rate);
    require_range("a filter's kind", static_cast<int>(spec.kind), 0,
                  static_cast<int>(FilterKind::highpass1));
    const double half = static_cast<double>(rate) / 2;
    if (spec.hz >= half) {
        throw ConfigError{"hz must be from 1 to below " + std::to_string(rate / 2) +
                          (rate % 2 != 0 ? ".5" : "") + ", which is half the rate"};
    }
    for (const Parameter& each : all_parameters(rate, spec))
        require_within(each.name, each.initial, each.least, each.most);
    return Processor{std::make_shared<const FilterPlan>(rate, spec)};
}
