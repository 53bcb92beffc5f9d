// One description of a job of several steps, for an engine and for clips.
// <sincline/sincline.h> gives the conventions. All is [control].
#ifndef SINCLINE_C_CHAIN_H
#define SINCLINE_C_CHAIN_H

#include <sincline/c/amp.h>
#include <sincline/c/batch_chain.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SINCLINE_MAX_CHAIN_STEPS = 64 };

/// A ChainSpec. It never changes, so any number of threads can share it.
typedef struct sincline_chain sincline_chain;

/// A response or a model in memory, which a chain may name as a file. These calls open no files.
/// Set `size` in each of an array.
typedef struct sincline_chain_file {
    size_t size;
    const char* name;                 ///< Required.
    const sincline_input* taps;       ///< They are copied.
    int64_t rate;                     ///< Of the taps, in Hz.
    const sincline_amp_model* model;  ///< In place of those two.
} sincline_chain_file;

/// From words such as "highpass=80", "compress=-20,ratio=3" or "amp=plexi".
sincline_status sincline_chain_create_from_words(const char* const* words, size_t count,
                                                 const sincline_chain_file* files,
                                                 size_t file_count, sincline_chain** chain);

/// From the stored form.
sincline_status sincline_chain_create_from_text(const char* text, size_t bytes,
                                                const sincline_chain_file* files, size_t file_count,
                                                sincline_chain** chain);

/// The steps of each in turn. It shares their responses and models, and the work done on them.
sincline_status sincline_chain_create_series(sincline_chain* const* parts, size_t count,
                                             sincline_chain** chain);

/// One step, which sums these branches. An empty one, or NULL, is the dry sound.
sincline_status sincline_chain_create_parallel(sincline_chain* const* branches, size_t count,
                                               sincline_chain** chain);

/// Whatever was made from it is not affected.
void sincline_chain_destroy(sincline_chain* chain);

/// Writes the stored form and then a zero, and sets `*bytes` to its size without that. With a null
/// `text` it does only the latter, as it does when it returns SINCLINE_OUTPUT_TOO_SMALL.
sincline_status sincline_chain_save(const sincline_chain* chain, char* text, size_t capacity,
                                    size_t* bytes);

/// The same for a text for people to read.
sincline_status sincline_chain_describe(const sincline_chain* chain, char* text, size_t capacity,
                                        size_t* bytes);

typedef struct sincline_built_chain {
    size_t size;
    size_t count;  ///< Of processors: one for each step, or one that does nothing.
    int64_t out_rate;
    int32_t outputs;
    int32_t reserved;
} sincline_built_chain;

/// Makes processors for an engine, which the caller then destroys. SINCLINE_MAX_CHAIN_STEPS is
/// always enough `capacity`. Set `built->size` first. If it fails, it has made none.
sincline_status sincline_chain_build(const sincline_chain* chain, int64_t rate, int32_t channels,
                                     sincline_processor** processors, size_t capacity,
                                     sincline_built_chain* built);

/// Set `size` in every clip of an array.
typedef struct sincline_chain_job_clip {
    size_t size;
    sincline_array_view input;    ///< A row for each channel.
    int64_t rate;                 ///< Of the input, in Hz. Required.
    const sincline_chain* chain;  ///< Required.
    int32_t channels;  ///< Each so many rows are a recording of their own. By default, all are one.
    int32_t tail;      ///< Without it, a result is as long as its input, at the output's rate.
} sincline_chain_job_clip;

typedef struct sincline_chain_job_shape {
    size_t size;
    int64_t rows;
    sincline_frames frames;
    int64_t rate;
    int64_t bands;  ///< If the chain ends with features, each frame of a row is so many values.
} sincline_chain_job_shape;

/// As sincline_batch_chain_run(), and it measures for loudness steps too.
sincline_status sincline_chain_job_run(const sincline_batch_chain* batch,
                                       const sincline_chain_job_clip* clips, size_t count,
                                       const sincline_batch_options* options,
                                       sincline_array** results);

/// Set `shape->size` first.
sincline_status sincline_chain_job_output_shape(const sincline_chain_job_clip* clip,
                                                sincline_chain_job_shape* shape);

/// The size of buffer that a run needs.
sincline_status sincline_chain_job_output_bytes(const sincline_chain_job_clip* clips, size_t count,
                                                const sincline_batch_options* options,
                                                size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
