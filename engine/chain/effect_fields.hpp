// The names and ranges of the effects' settings, for their processors and for a chain's steps.
#pragma once

#include <sincline/effect_specs.hpp>
#include <sincline/parameter.hpp>
#include <sincline/resample_spec.hpp>

#include <cstddef>
#include <vector>

namespace sincline::detail {

inline constexpr float max_gain_db = 120;

template <class Spec>
struct EffectField {
    const char* name;
    const char* unit;
    float Spec::* member;
    float least, most;
};

/// Where it stands, `hz` must lie below half the rate.
inline constexpr EffectField<FilterSpec> filter_fields[] = {
    {"hz", "Hz", &FilterSpec::hz, 1, max_rate / 2.0F},
    {"q", "", &FilterSpec::q, 0.025F, 100},
    {"db", "dB", &FilterSpec::db, -60, 60}};

/// So many of the first fields have an effect.
[[nodiscard]] constexpr int fields_used_by(FilterKind kind) noexcept {
    return kind >= FilterKind::lowpass1 ? 1 : kind >= FilterKind::peak ? 3 : 2;
}

inline constexpr EffectField<GateSpec> gate_fields[] = {
    {"threshold_db", "dB", &GateSpec::threshold_db, -120, 0},
    {"hysteresis_db", "dB", &GateSpec::hysteresis_db, 0, 40},
    {"attack_ms", "ms", &GateSpec::attack_ms, 0, 1'000},
    {"hold_ms", "ms", &GateSpec::hold_ms, 0, 5'000},
    {"release_ms", "ms", &GateSpec::release_ms, 0, 5'000}};

inline constexpr EffectField<CompressorSpec> compressor_fields[] = {
    {"threshold_db", "dB", &CompressorSpec::threshold_db, -120, 24},
    {"ratio", "", &CompressorSpec::ratio, 1, 1'000},
    {"knee_db", "dB", &CompressorSpec::knee_db, 0, 48},
    {"attack_ms", "ms", &CompressorSpec::attack_ms, 0, 1'000},
    {"release_ms", "ms", &CompressorSpec::release_ms, 0, 5'000}};

inline constexpr EffectField<LimiterSpec> limiter_fields[] = {
    {"ceiling_db", "dB", &LimiterSpec::ceiling_db, -60, 24},
    {"release_ms", "ms", &LimiterSpec::release_ms, 1, 5'000}};

template <class Spec, std::size_t Count>
[[nodiscard]] std::vector<Parameter> parameters_of(const Spec& spec,
                                                   const EffectField<Spec> (&fields)[Count]) {
    std::vector<Parameter> parameters;
    parameters.reserve(Count);
    for (const EffectField<Spec>& field : fields)
        parameters.push_back({field.name, spec.*field.member, field.least, field.most});
    return parameters;
}

}  // namespace sincline::detail
