// Many whole clips in one call, each through its own chain of processors.
// <sincline/sincline.h> gives the conventions. All is [control].
#ifndef SINCLINE_C_BATCH_CHAIN_H
#define SINCLINE_C_BATCH_CHAIN_H

#include <sincline/c/batch.h>
#include <sincline/c/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/// As sincline_batch, for chains.
typedef struct sincline_batch_chain sincline_batch_chain;

/// What a chain that remembers for ever has heard of one clip so far.
typedef struct sincline_chain_state sincline_chain_state;

/// Set `size` in every clip of an array.
typedef struct sincline_chain_clip {
    size_t size;
    sincline_array_view input;         ///< A row for each channel.
    sincline_processor* const* chain;  ///< As for an engine, but no ratio may be variable.
    size_t chain_count;
    const sincline_range* range;      ///< Just this part of the output.
    const sincline_excerpt* excerpt;  ///< The input must cover sincline_batch_chain_input_needed().
    /// The range must then begin at its position or later, and a run that succeeds moves it on.
    sincline_chain_state* state;
    // As in sincline_clip, these resample the input first. They may all be 0.
    double in_rate;
    double out_rate;
    double scale;
    sincline_frames length;
} sincline_chain_clip;

typedef struct sincline_chain_shape {
    size_t size;
    int64_t rows;
    sincline_frames frames;       ///< With the tail.
    sincline_frames tail_frames;  ///< Of convolvers and the like.
    int32_t has_state;            ///< Its ranges are best run in order, with a state.
    int32_t reserved;
} sincline_chain_shape;

/// It is at the clip's start.
sincline_status sincline_chain_state_create(sincline_chain_state** state);
void sincline_chain_state_destroy(sincline_chain_state* state);

/// The end of the last range that it was given with.
sincline_frames sincline_chain_state_position(const sincline_chain_state* state);

sincline_status sincline_batch_chain_create(const sincline_batch_config* config,
                                            sincline_batch_chain** batch);

/// Results outlive it.
void sincline_batch_chain_destroy(sincline_batch_chain* batch);

/// As sincline_batch_run(). By default a result is float64 if the input is, and otherwise float32.
sincline_status sincline_batch_chain_run(const sincline_batch_chain* batch,
                                         const sincline_chain_clip* clips, size_t count,
                                         const sincline_batch_options* options,
                                         sincline_array** results);

/// The frames of the whole clip that its range needs. Only sizes are looked at, not data.
sincline_status sincline_batch_chain_input_needed(const sincline_batch_chain* batch,
                                                  const sincline_chain_clip* clip,
                                                  const sincline_batch_options* options,
                                                  sincline_range* needed);

/// Of a clip's whole output, whatever its range.
sincline_status sincline_batch_chain_output_shape(const sincline_chain_clip* clip,
                                                  const sincline_batch_options* options,
                                                  sincline_chain_shape* shape);

/// The size of buffer that a run needs.
sincline_status sincline_batch_chain_output_bytes(const sincline_chain_clip* clips, size_t count,
                                                  const sincline_batch_options* options,
                                                  size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
