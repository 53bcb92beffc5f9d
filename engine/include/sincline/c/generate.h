// Audio from an autoregressive WaveNet. <sincline/sincline.h> gives the conventions. All is
// [control] unless it says otherwise.
#ifndef SINCLINE_C_GENERATE_H
#define SINCLINE_C_GENERATE_H

#include <sincline/c/array.h>
#include <sincline/c/bank.h>
#include <sincline/c/mel.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Immutable. It may be destroyed while generators and sources that were made from it go on.
typedef struct sincline_generator_model sincline_generator_model;

/// The pointers last as long as the model.
typedef struct sincline_generator_info {
    size_t size;
    int64_t sample_rate;
    int32_t layers;
    int32_t residual_channels;
    int32_t skip_channels;
    int32_t classes;
    int32_t max_dilation;
    int32_t reserved;
    const sincline_mel_recipe* mel;  ///< NULL if it takes only conditioning in full.
    const char* credit;
} sincline_generator_info;

/// From a safetensors file, or with a null path, the vocoder that is built into the library.
sincline_status sincline_generator_model_load(const char* path, sincline_generator_model** model);
sincline_status sincline_generator_model_parse(const void* file, size_t bytes,
                                               sincline_generator_model** model);
void sincline_generator_model_destroy(sincline_generator_model* model);

/// Set `info->size` first.
sincline_status sincline_generator_model_get_info(const sincline_generator_model* model,
                                                  sincline_generator_info* info);

typedef int32_t sincline_precision;
enum { SINCLINE_PRECISION_FP32 = 0, SINCLINE_PRECISION_FP16 = 1 };

/// For one thread at a time. After a back end's error in a run it is of no more use.
typedef struct sincline_generator sincline_generator;

typedef struct sincline_generator_config {
    size_t size;
    uint64_t seed;
    sincline_location location;  ///< Of the results.
    sincline_precision precision;
    sincline_backend backend;  ///< By default, whichever is to hold the results.
    int32_t device;            ///< Which GPU, when the results lie on the host.
    int32_t threads;           ///< By default, one for each core that it may use.
} sincline_generator_config;

/// Each view has a row for each stream, with a `frame_stride` of 1, or is NULL.
typedef struct sincline_generator_chunk {
    size_t size;
    const sincline_array_view* mel;           ///< Frames × bands. Each frame makes a hop of steps.
    const sincline_array_view* conditioning;  ///< Or else steps × L × 2R.
    const sincline_array_view* selectors;     ///< One for each step, in place of the seed's.
    const sincline_array_view* forced_codes;  ///< One for each step, as int32.
    int32_t logits;
    int32_t activations;
    void* stream;  ///< A cudaStream_t for the GPU's work. It must outlive the results.
    void* buffer;  ///< Memory of yours for the results, in their order, at 4 bytes a value.
    size_t buffer_bytes;
} sincline_generator_chunk;

/// What one run gave. It stays valid until it is destroyed, whatever the generator does meanwhile.
typedef struct sincline_generated sincline_generated;

/// Each has a row for each stream. The pointers last as long as what they came from.
typedef struct sincline_generated_info {
    size_t size;
    const sincline_array* audio;
    const sincline_array* codes;
    const sincline_array* logits;       ///< Steps × A, or no rows.
    const sincline_array* activations;  ///< Steps × L × R, or no rows.
} sincline_generated_info;

sincline_status sincline_generator_create(const sincline_generator_model* model,
                                          const sincline_generator_config* config,
                                          sincline_generator** generator);
void sincline_generator_destroy(sincline_generator* generator);

/// Random numbers follow from the seed, the key and the position. A null key stands for the id.
sincline_status sincline_generator_add(sincline_generator* generator, const uint64_t* key,
                                       sincline_stream_id* id);
sincline_status sincline_generator_remove(sincline_generator* generator, sincline_stream_id id);

/// Advances these streams by the same number of steps. If the results lie on a GPU, it does not
/// wait.
sincline_status sincline_generator_run(sincline_generator* generator, const sincline_stream_id* ids,
                                       size_t count, const sincline_generator_chunk* chunk,
                                       sincline_generated** generated);
sincline_backend sincline_generator_backend(const sincline_generator* generator);

/// Set `info->size` first.
sincline_status sincline_generated_get_info(const sincline_generated* generated,
                                            sincline_generated_info* info);
void sincline_generated_destroy(sincline_generated* generated);

/// One stream that renders ahead on a thread of its own.
typedef struct sincline_source sincline_source;

typedef struct sincline_source_config {
    size_t size;
    int64_t out_rate;      ///< Hz. By default the model's.
    double ahead_seconds;  ///< By default 0.2.
    uint64_t seed;
    sincline_precision precision;
    sincline_backend backend;
    int32_t device;
    int32_t reserved;
} sincline_source_config;

typedef struct sincline_source_stats {
    size_t size;
    sincline_frames ready_frames;
    sincline_frames starved_frames;
    int64_t waiting_values;
    int32_t ended;
    int32_t reserved;
} sincline_source_stats;

sincline_status sincline_source_create(const sincline_generator_model* model,
                                       const sincline_source_config* config,
                                       sincline_source** source);
void sincline_source_destroy(sincline_source* source);

/// Whole mel frames, or for a model with no upsampler, whole steps of conditioning.
sincline_status sincline_source_push(sincline_source* source, const float* values, size_t count);
sincline_status sincline_source_finish(sincline_source* source);
sincline_status sincline_source_wait_until_ready(sincline_source* source);

/// [audio] Fills every channel: `produced` frames of the voice, and then silence.
sincline_status sincline_source_pull(sincline_source* source, const sincline_output* out,
                                     sincline_progress* progress);

/// [any] Set `stats->size` first.
sincline_status sincline_source_get_stats(const sincline_source* source,
                                          sincline_source_stats* stats);

#ifdef __cplusplus
}
#endif

#endif
