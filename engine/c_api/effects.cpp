#include "engine/c_api/convert.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

static_assert(static_cast<int>(FilterKind::peak) == SINCLINE_FILTER_PEAK &&
              static_cast<int>(FilterKind::highpass1) == SINCLINE_FILTER_HIGHPASS1);

sincline_status sincline_processor_create_mix(int64_t rate, const float* matrix, int32_t inputs,
                                              int32_t outputs, sincline_processor** processor) {
    return create(processor, [&] {
        require_pointer(matrix, "matrix");
        detail::require_range("inputs", inputs, 1, max_mix_channels);
        detail::require_range("outputs", outputs, 1, max_mix_channels);
        std::vector<std::vector<float>> rows(outputs);
        for (int o = 0; o < outputs; ++o)
            rows[o].assign(matrix + o * inputs, matrix + (o + 1) * inputs);
        return Processor::mix(rate, rows);
    });
}

sincline_status sincline_processor_create_filter(int64_t rate, sincline_filter_kind kind, float hz,
                                                 float q, float db,
                                                 sincline_processor** processor) {
    return create(processor, [&] {
        detail::require_range("kind", kind, 0, SINCLINE_FILTER_HIGHPASS1);
        return Processor::filter(rate, {static_cast<FilterKind>(kind), hz, q, db});
    });
}

sincline_status sincline_processor_create_gate(int64_t rate, int32_t channels, float threshold_db,
                                               float hysteresis_db, float attack_ms, float hold_ms,
                                               float release_ms, sincline_processor* const* around,
                                               size_t count, sincline_processor** processor) {
    const GateSpec spec{threshold_db, hysteresis_db, attack_ms, hold_ms, release_ms};
    return create(processor,
                  [&] { return Processor::gate(rate, channels, spec, to_chain(around, count)); });
}

sincline_status sincline_processor_create_compressor(int64_t rate, int32_t channels,
                                                     float threshold_db, float ratio, float knee_db,
                                                     float attack_ms, float release_ms,
                                                     sincline_processor** processor) {
    const CompressorSpec spec{threshold_db, ratio, knee_db, attack_ms, release_ms};
    return create(processor, [&] { return Processor::compressor(rate, channels, spec); });
}

sincline_status sincline_processor_create_limiter(int64_t rate, int32_t channels, float ceiling_db,
                                                  float release_ms,
                                                  sincline_processor** processor) {
    return create(processor,
                  [&] { return Processor::limiter(rate, channels, {ceiling_db, release_ms}); });
}

sincline_status sincline_processor_create_series(sincline_processor* const* chain, size_t count,
                                                 sincline_processor** processor) {
    return create(processor, [&] { return Processor::series(to_chain(chain, count)); });
}

sincline_status sincline_processor_create_parallel(int64_t rate, int32_t channels,
                                                   sincline_processor* const* branches,
                                                   size_t count, sincline_processor** processor) {
    return create(processor, [&] {
        require_pointer(static_cast<const void*>(branches), "branches", count);
        std::vector<std::vector<Processor>> chains;
        for (sincline_processor* const& branch : std::span{branches, count})
            chains.push_back(to_chain(&branch, branch != nullptr ? 1 : 0));
        return Processor::parallel(rate, channels, chains);
    });
}

sincline_status sincline_processor_create_oversampled(int64_t rate,
                                                      sincline_processor* const* chain,
                                                      size_t count, sincline_quality quality,
                                                      sincline_phase phase,
                                                      sincline_processor** processor) {
    return create(processor, [&] {
        return Processor::oversampled(rate, to_chain(chain, count), to_quality(quality),
                                      to_phase(phase));
    });
}
