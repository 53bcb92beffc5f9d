// Amp models, for an engine and for batches. <sincline/sincline.h> gives the conventions.
#ifndef SINCLINE_C_AMP_H
#define SINCLINE_C_AMP_H

#include <sincline/c/batch.h>
#include <sincline/c/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/// From a Neural Amp Modeler file. It never changes, so any number of threads can share it.
typedef struct sincline_amp_model sincline_amp_model;

/// [control] At full size, with no gain. SINCLINE_FORMAT_ERROR means a bad model, and
/// SINCLINE_CONFIG_ERROR a file that cannot be read.
sincline_status sincline_amp_model_create_from_file(const char* path, sincline_amp_model** model);
sincline_status sincline_amp_model_create_from_text(const char* text, size_t bytes,
                                                    sincline_amp_model** model);

/// [control] With the size control at a value from 0 to 1. This and the next three keep what they
/// do not set.
sincline_status sincline_amp_model_create_at_size(const sincline_amp_model* source, double size,
                                                  sincline_amp_model** model);

/// [control] With these gains before and after the network, each within 120 dB.
sincline_status sincline_amp_model_create_with_gains(const sincline_amp_model* source,
                                                     double input_db, double output_db,
                                                     sincline_amp_model** model);

/// [control] With the output gain that brings its loudness to -18 dB: the one that the file gives,
/// or else the measured one.
sincline_status sincline_amp_model_create_normalized(const sincline_amp_model* source,
                                                     sincline_amp_model** model);

/// [control] Likewise, but it is measured whatever the file gives.
sincline_status sincline_amp_model_create_measured(const sincline_amp_model* source,
                                                   sincline_amp_model** model);

/// [control] With the real gear's levels, for an interface that reaches full scale at this level.
/// 12 is usual.
sincline_status sincline_amp_model_create_calibrated(const sincline_amp_model* source,
                                                     double interface_dbu,
                                                     sincline_amp_model** model);

/// [control] Whatever uses it is not affected.
void sincline_amp_model_destroy(sincline_amp_model* model);

/// Its pointers last as long as the model.
typedef struct sincline_amp_info {
    size_t size;
    const char* architecture;
    int64_t rate;  ///< To the nearest Hz.
    int32_t inputs;
    int32_t outputs;
    sincline_frames receptive_frames;  ///< 0 for a recurrent model, which has no bound.
    double size_control;
    double input_gain_db;
    double output_gain_db;
    /// These four are NaN unless the file gives them.
    double loudness_db;
    double input_level_dbu;
    double output_level_dbu;
    double compression;
    /// The rising values of the size control at which a larger network takes over.
    const double* size_steps;
    size_t size_step_count;
    /// The file's contents, for storing. No zero need follow them.
    const char* text;
    size_t text_bytes;
} sincline_amp_info;

/// [any] Set `info->size` first.
sincline_status sincline_amp_model_get_info(const sincline_amp_model* model,
                                            sincline_amp_info* info);

/// [any] UTF-8 that lasts as long as the model, or NULL if the file has none. The keys are name,
/// modeled_by, gear_make, gear_model, gear_type, tone_type and date.
const char* sincline_amp_model_metadata(const sincline_amp_model* model, const char* key);

/// [any] What loading found odd, counting from 0, and NULL after the last.
const char* sincline_amp_model_warning(const sincline_amp_model* model, size_t index);

/// [any] Why that back end cannot run it, in static storage, or NULL if it can.
const char* sincline_amp_model_unsupported_on(const sincline_amp_model* model,
                                              sincline_backend backend);

/// What an amp keeps room for, so that other models can be swapped in.
typedef struct sincline_amp_room {
    size_t size;
    /// Never less than its first model needs. By default, enough for every stock shape.
    sincline_frames receptive_frames;
} sincline_amp_room;

/// [control] It runs at the model's rate, so for another, put a resampler on each side. Each
/// channel, or each `inputs` of them, plays through an instance of its own.
sincline_status sincline_processor_create_amp(const sincline_amp_model* model,
                                              const sincline_amp_room* room,
                                              sincline_processor** processor);

/// [control] Warms up another model, and crossfades amp number `processor` to it, while audio runs
/// or not. If it fails, nothing has changed.
sincline_status sincline_engine_swap_amp(sincline_engine* engine, int32_t processor,
                                         const sincline_amp_model* model);

/// As sincline_batch, for amps. All its calls are [control].
typedef struct sincline_batch_amp sincline_batch_amp;

/// Set `size` in every clip of an array.
typedef struct sincline_amp_clip {
    size_t size;
    sincline_array_view input;        ///< A row for each channel.
    const sincline_amp_model* model;  ///< Required.
    int64_t rate;                     ///< Of the input, in Hz. Required.
    const sincline_range* range;      ///< Just this part of the output.
} sincline_amp_clip;

/// The quality and phase are those of the resampling to a model's rate and back.
sincline_status sincline_batch_amp_create(const sincline_batch_config* config,
                                          sincline_batch_amp** amps);

/// Results outlive it.
void sincline_batch_amp_destroy(sincline_batch_amp* amps);

/// As sincline_batch_run(). A result has its input's rate and length. By default it is float64 if
/// the input is, and otherwise float32.
sincline_status sincline_batch_amp_run(const sincline_batch_amp* amps,
                                       const sincline_amp_clip* clips, size_t count,
                                       const sincline_batch_options* options,
                                       sincline_array** results);

/// The size of buffer that a run needs.
sincline_status sincline_batch_amp_output_bytes(const sincline_amp_clip* clips, size_t count,
                                                const sincline_batch_options* options,
                                                size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
