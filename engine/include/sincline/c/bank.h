// Thousands of live streams. <sincline/sincline.h> gives the conventions. All is [control].
#ifndef SINCLINE_C_BANK_H
#define SINCLINE_C_BANK_H

#include <sincline/c/array.h>
#include <sincline/c/chain.h>

#ifdef __cplusplus
extern "C" {
#endif

/// For one thread at a time. A call that fails has changed nothing, but after a back end's error in
/// a step the bank is of no more use. An unknown id is a SINCLINE_CONFIG_ERROR.
typedef struct sincline_bank sincline_bank;

/// Positive, and never used twice by one bank.
typedef int64_t sincline_stream_id;

typedef struct sincline_bank_config {
    size_t size;
    int64_t out_rate;  ///< Hz. Required.
    sincline_quality quality;
    sincline_phase phase;
    sincline_location location;  ///< Of the results.
    sincline_type type;          ///< Of the results.
    sincline_backend backend;    ///< By default, whichever is to hold the results.
    int32_t device;              ///< Which GPU, when the results lie on the host.
    int32_t threads;             ///< By default, one for each core that it may use.
    double step_seconds;  ///< The most that a step takes from one stream. By default it keeps up.
    /// Runs on each stream: gains, filters, gates and compressors, and at the end mel features.
    const sincline_chain* chain;
    /// Turns the bank outward: a step gives each stream one packet, at its own rate and type.
    double packet_seconds;
    int32_t steady;  ///< As in BankConfig.
    int32_t reserved;
} sincline_bank_config;

typedef struct sincline_bank_stream {
    size_t size;
    int64_t in_rate;     ///< Hz. Required.
    sincline_type type;  ///< Of its packets: int16 (the default), mulaw, alaw or float32.
    int32_t reserved;
    int32_t channels;        ///< They come interleaved, and are averaged. By default 1.
    sincline_type out_type;  ///< Outward, this and `out_rate` take the place of the bank's.
    int64_t out_rate;
    double gain_db;
} sincline_bank_stream;

typedef struct sincline_step_options {
    size_t size;
    void* stream;  ///< A cudaStream_t or cl_command_queue. It must outlive the results.
    void* buffer;  ///< Memory of yours for the results.
    size_t buffer_bytes;
} sincline_step_options;

/// What one step gave. It stays valid until it is destroyed, whatever the bank does meanwhile.
typedef struct sincline_step sincline_step;

/// The pointers last as long as the step.
typedef struct sincline_step_info {
    size_t size;
    const sincline_array* audio;  ///< A row for each stream, padded with silence.
    int64_t rows;
    const sincline_stream_id* ids;    ///< One for each row.
    const int32_t* lengths;           ///< One for each row, in frames, or outward in bytes.
    int64_t streams_behind;           ///< Streams that have more to give with no more input.
    const sincline_stream_id* ended;  ///< Those whose row ends an utterance.
    int64_t ended_count;
} sincline_step_info;

sincline_status sincline_bank_create(const sincline_bank_config* config, sincline_bank** bank);
void sincline_bank_destroy(sincline_bank* bank);

sincline_status sincline_bank_add(sincline_bank* bank, const sincline_bank_stream* stream,
                                  sincline_stream_id* id);

/// Drops a stream at once, with whatever it holds.
sincline_status sincline_bank_remove(sincline_bank* bank, sincline_stream_id id);

/// Ends a stream's input. The coming steps give the rest of its output, and then it is gone.
sincline_status sincline_bank_finish(sincline_bank* bank, sincline_stream_id id);

/// Ends an utterance. The coming steps give the rest of it, and what is pushed next begins another.
sincline_status sincline_bank_flush(sincline_bank* bank, sincline_stream_id id);

/// Drops all that a stream holds, as when the caller interrupts.
sincline_status sincline_bank_clear(sincline_bank* bank, sincline_stream_id id);

/// Scales its input, before the chain. Within an utterance it glides there over 20 ms.
sincline_status sincline_bank_set_gain(sincline_bank* bank, sincline_stream_id id, float db);

/// Copies a packet. A stream may bring any number of them for a step.
sincline_status sincline_bank_push(sincline_bank* bank, sincline_stream_id id, const void* samples,
                                   sincline_frames frames);

/// A packet for each of `count` streams, or for none if one is refused. A packet may end within a
/// frame, whose rest must then come this way too.
sincline_status sincline_bank_push_bytes(sincline_bank* bank, const sincline_stream_id* ids,
                                         size_t count, const void* const* packets,
                                         const size_t* bytes);

/// The same from a row for each id, which may lie on the bank's GPU. It then waits for `stream` to
/// get to them. `lengths` are in frames, or NULL if the rows are not padded.
sincline_status sincline_bank_push_rows(sincline_bank* bank, const sincline_stream_id* ids,
                                        const sincline_array_view* rows,
                                        const sincline_frames* lengths, void* stream);

/// Saves that copy: gives memory for one packet after another, for `count` streams of one type.
/// Any thread may fill it, until the next step or save.
sincline_status sincline_bank_stage(sincline_bank* bank, const sincline_stream_id* ids,
                                    size_t count, sincline_frames frames, void** packets);

/// A packet that never came. It becomes silence, and keeps its place in time.
sincline_status sincline_bank_mark_lost(sincline_bank* bank, sincline_stream_id id,
                                        sincline_frames frames);

/// Advances every stream by what it has brought. If the results lie on a GPU, it does not wait.
sincline_status sincline_bank_step(sincline_bank* bank, const sincline_step_options* options,
                                   sincline_step** step);

/// The size of buffer that a step would need now.
sincline_status sincline_bank_step_bytes(const sincline_bank* bank, size_t* bytes);

/// Set `info->size` first.
sincline_status sincline_step_get_info(const sincline_step* step, sincline_step_info* info);
void sincline_step_destroy(sincline_step* step);

/// Writes a stream's whole state, and sets `*bytes` to its size. With a null `snapshot` it does
/// only the latter, as it does when it returns SINCLINE_OUTPUT_TOO_SMALL.
sincline_status sincline_bank_save(const sincline_bank* bank, sincline_stream_id id, void* snapshot,
                                   size_t capacity, size_t* bytes);

/// Adds the saved stream. The bank must have the settings that it had.
sincline_status sincline_bank_restore(sincline_bank* bank, const void* snapshot, size_t bytes,
                                      sincline_stream_id* id);

/// The frames of input that no step has taken yet.
sincline_status sincline_bank_waiting_frames(const sincline_bank* bank, sincline_stream_id id,
                                             sincline_frames* frames);

/// The most output that the conversion holds back.
sincline_status sincline_bank_latency_frames(const sincline_bank* bank, sincline_stream_id id,
                                             sincline_frames* frames);

/// How the stream was added, with its last gain. Set `stream->size` first.
sincline_status sincline_bank_get_stream(const sincline_bank* bank, sincline_stream_id id,
                                         sincline_bank_stream* stream);

int32_t sincline_bank_contains(const sincline_bank* bank, sincline_stream_id id);
int64_t sincline_bank_size(const sincline_bank* bank);
sincline_backend sincline_bank_backend(const sincline_bank* bank);

#ifdef __cplusplus
}
#endif

#endif
