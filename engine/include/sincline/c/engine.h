// Runs a chain of processors on a worker. <sincline/sincline.h> gives the conventions.
#ifndef SINCLINE_C_ENGINE_H
#define SINCLINE_C_ENGINE_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One step of a chain. It never changes, so any number of engines and threads can share it.
typedef struct sincline_processor sincline_processor;

/// [control] Only a chain's first may have a variable ratio.
sincline_status sincline_processor_create_resampler(const sincline_spec* spec,
                                                    sincline_processor** processor);

/// [control] Its one parameter is `db`, which is at most 120. Minus infinity mutes.
sincline_status sincline_processor_create_gain(int64_t rate, float db,
                                               sincline_processor** processor);

/// [control] Engines that use it are not affected.
void sincline_processor_destroy(sincline_processor* processor);

/// It returns its chain's output a fixed time later.
typedef struct sincline_engine sincline_engine;

/// Which side of a call the host's clock drives.
typedef int32_t sincline_pace;
enum {
    SINCLINE_PACE_INPUT = 0,  ///< It takes all of `in`, and gives what that yields.
    SINCLINE_PACE_OUTPUT = 1  ///< It fills all of `out`, and takes what that needs.
};

/// What happens to a chunk that the worker does not return in time.
typedef int32_t sincline_guarantee;
enum {
    SINCLINE_GUARANTEE_EXACT = 1,  ///< The caller's thread computes it, and it cannot be heard.
    SINCLINE_GUARANTEE_FADE = 2    ///< The CPU is too slow for that, so the sound fades.
};

typedef struct sincline_engine_config {
    size_t size;
    int32_t channels;  ///< Required.
    /// A promise that every block has exactly block_frames. It saves one block of latency.
    int32_t constant_block;
    /// The largest usual block, on the side that sets the pace. By default 512.
    sincline_frames block_frames;
    sincline_backend backend;
    int32_t device;           ///< Which GPU.
    int32_t resident_kernel;  ///< Keeps a kernel waiting and a core polling, for a quicker trip.
    sincline_pace pace;
    /// The share of a block's time that a late chunk may take: by default 0.5, or SINCLINE_NONE.
    /// Divide it among engines that share an audio thread. Infinity forces the exact guarantee.
    double rescue_budget;
    int32_t direct_on_cpu;  ///< Where the CPU does the work, does it with no worker or buffering.
    int32_t reserved;
} sincline_engine_config;

typedef struct sincline_engine_stats {
    size_t size;
    int64_t on_time_chunks;
    int64_t rescued_chunks;
    int64_t lost_chunks;
    int64_t bad_samples;  ///< Taken as zero: NaN, infinite or larger than 1e30.
    int64_t round_trips;  ///< From the worker's submit to the result.
    double round_trip_median_us;
    double round_trip_p99_us;
    double round_trip_p999_us;
    double round_trip_max_us;
    const char* device_failure;  ///< Why it left its GPU, or NULL. In static storage.
    const char* cpu_only;        ///< Why it cannot use a GPU for its chain, or NULL. Likewise.
    /// Of the rescued and lost chunks, those that were late because other work held a CUDA GPU.
    /// Offline, those that it held up as long. sincline_partition_gpu() is the remedy.
    int64_t contended_chunks;
} sincline_engine_stats;

/// [control] Reserves all memory and warms up the back end.
sincline_status sincline_engine_create(sincline_processor* const* chain, size_t count,
                                       const sincline_engine_config* config,
                                       sincline_engine** engine);

/// [control] Waits for chunks in flight.
void sincline_engine_destroy(sincline_engine* engine);

/// [audio] One block, of any size. With SINCLINE_LOST, `progress` and `out` are written too.
sincline_status sincline_engine_process(sincline_engine* engine, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress);

/// [audio] The same, but the worker is not woken, so that many engines can share one launch.
sincline_status sincline_engine_process_deferred(sincline_engine* engine, const sincline_input* in,
                                                 const sincline_output* out,
                                                 sincline_progress* progress);

/// [audio] Ends the input, and writes as much of the tail as fits. Call it until it produces
/// nothing. Blocks are then refused until a reset or a seek.
sincline_status sincline_engine_flush(sincline_engine* engine, const sincline_output* out,
                                      sincline_progress* progress);

/// [audio] Wakes the worker. Call it on each engine, once all have had their deferred block.
sincline_status sincline_engine_submit(sincline_engine* engine);

/// [audio] Forgets all input and starts a new stream.
sincline_status sincline_engine_reset(sincline_engine* engine);

/// [audio] The same, at a position on the side that sets the pace.
sincline_status sincline_engine_seek(sincline_engine* engine, sincline_frames position);

/// [audio] The input frame that it expects next.
sincline_frames sincline_engine_input_position(const sincline_engine* engine);

/// [audio] Moves the first processor's out / in within its range, over `ramp_frames` of output.
sincline_status sincline_engine_set_ratio(sincline_engine* engine, double ratio,
                                          sincline_frames ramp_frames);

/// [audio]
double sincline_engine_ratio(const sincline_engine* engine);

/// For `frame`: as soon as it can. For `glide_frames`: the parameter's own glide.
enum { SINCLINE_UNTIMED = -1 };

/// [any] Moves a parameter of the chain's processor number `processor` to `value`, in a straight
/// line that begins at `frame`. Frames are counted on the side that sets the pace.
sincline_status sincline_engine_set_parameter(sincline_engine* engine, int32_t processor,
                                              int32_t parameter, float value, sincline_frames frame,
                                              sincline_frames glide_frames);

/// [any] Offline, each block waits for the worker, so no chunk is late.
sincline_status sincline_engine_set_offline(sincline_engine* engine, int32_t offline);

/// [audio] Exactly how much the next block would give, or with SINCLINE_PACE_OUTPUT, take.
sincline_frames sincline_engine_output_frames_for(const sincline_engine* engine,
                                                  sincline_frames input_frames);
sincline_frames sincline_engine_input_frames_for(const sincline_engine* engine,
                                                 sincline_frames output_frames);

/// [any] The most that those can ever be. Size buffers with them.
sincline_frames sincline_engine_max_output_frames(const sincline_engine* engine,
                                                  sincline_frames input_frames);
sincline_frames sincline_engine_max_input_frames(const sincline_engine* engine,
                                                 sincline_frames output_frames);

/// [any] The output frames before the stream's first. Never changes.
sincline_frames sincline_engine_latency_frames(const sincline_engine* engine);

/// [any] What flushing gives in all: the latency, and then the ring of each response and amp.
sincline_frames sincline_engine_tail_frames(const sincline_engine* engine);

/// [any] The channels of `out`. A processor can make them differ from the input's.
int32_t sincline_engine_output_channels(const sincline_engine* engine);

/// [any] Never changes.
sincline_guarantee sincline_engine_guarantee(const sincline_engine* engine);

/// [any] Where chunks run now.
sincline_backend sincline_engine_backend(const sincline_engine* engine);

/// [any] Set `stats->size` first.
sincline_status sincline_engine_get_stats(const sincline_engine* engine,
                                          sincline_engine_stats* stats);

#ifdef __cplusplus
}
#endif

#endif
