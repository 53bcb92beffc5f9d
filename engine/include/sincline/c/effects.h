// Mixes, filters, dynamics, and processors that hold others. <sincline/sincline.h> gives the
// conventions, and <sincline/effect_specs.hpp> the ranges and usual values. All is [control].
//
// Where a call takes `channels`, each so many go through an instance of their own, and are linked.
// A new processor keeps what it needs of those that it is given, so they may then be destroyed.
#ifndef SINCLINE_C_EFFECTS_H
#define SINCLINE_C_EFFECTS_H

#include <sincline/c/amp.h>
#include <sincline/c/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The gain from input i to output o is `matrix[o * inputs + i]`.
sincline_status sincline_processor_create_mix(int64_t rate, const float* matrix, int32_t inputs,
                                              int32_t outputs, sincline_processor** processor);

typedef int32_t sincline_filter_kind;
enum {
    SINCLINE_FILTER_LOWPASS = 0,
    SINCLINE_FILTER_HIGHPASS = 1,
    SINCLINE_FILTER_BANDPASS = 2,
    SINCLINE_FILTER_NOTCH = 3,
    SINCLINE_FILTER_PEAK = 4,
    SINCLINE_FILTER_LOWSHELF = 5,
    SINCLINE_FILTER_HIGHSHELF = 6,
    SINCLINE_FILTER_LOWPASS1 = 7,
    SINCLINE_FILTER_HIGHPASS1 = 8
};

sincline_status sincline_processor_create_filter(int64_t rate, sincline_filter_kind kind, float hz,
                                                 float q, float db, sincline_processor** processor);

/// It listens before the chain `around`, which may be empty, and acts after it.
sincline_status sincline_processor_create_gate(int64_t rate, int32_t channels, float threshold_db,
                                               float hysteresis_db, float attack_ms, float hold_ms,
                                               float release_ms, sincline_processor* const* around,
                                               size_t count, sincline_processor** processor);

sincline_status sincline_processor_create_compressor(int64_t rate, int32_t channels,
                                                     float threshold_db, float ratio, float knee_db,
                                                     float attack_ms, float release_ms,
                                                     sincline_processor** processor);

sincline_status sincline_processor_create_limiter(int64_t rate, int32_t channels, float ceiling_db,
                                                  float release_ms, sincline_processor** processor);

sincline_status sincline_processor_create_series(sincline_processor* const* chain, size_t count,
                                                 sincline_processor** processor);

/// Each branch is one processor, such as a series, or NULL for the dry sound.
sincline_status sincline_processor_create_parallel(int64_t rate, int32_t channels,
                                                   sincline_processor* const* branches,
                                                   size_t count, sincline_processor** processor);

/// Takes and gives `rate`, around a chain that runs at 2 to 16 times that.
sincline_status sincline_processor_create_oversampled(int64_t rate,
                                                      sincline_processor* const* chain,
                                                      size_t count, sincline_quality quality,
                                                      sincline_phase phase,
                                                      sincline_processor** processor);

/// Runs at `factor` times the model's rate, with the same tone and less aliasing.
sincline_status sincline_processor_create_oversampled_amp(const sincline_amp_model* model,
                                                          int32_t factor,
                                                          const sincline_amp_room* room,
                                                          sincline_processor** processor);

#ifdef __cplusplus
}
#endif

#endif
