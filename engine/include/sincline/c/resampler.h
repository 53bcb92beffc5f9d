// Converts a stream on the caller's thread. <sincline/sincline.h> gives the conventions.
#ifndef SINCLINE_C_RESAMPLER_H
#define SINCLINE_C_RESAMPLER_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/// n frames in give ceil(n * out_rate / in_rate) frames out, with no leading silence to trim.
typedef struct sincline_resampler sincline_resampler;

typedef struct sincline_resampler_config {
    size_t size;
    int32_t channels;  ///< Required.
    /// On a GPU each call waits for the device, so the [audio] tags hold on the CPU alone.
    /// By default it is the CPU, unless `expected_frames` would repay the start of a GPU.
    sincline_backend backend;
    int32_t device;  ///< Which GPU.
    int32_t reserved;
    sincline_frames expected_frames;  ///< About how much input will come in all.
    /// The most delay in seconds, the filter's included. The CPU spends it on quicker methods,
    /// which may work in bursts. Less than the filter's own gives the least. By default it is
    /// up to 1.2 ms more than the least, and the work is spread evenly.
    double max_delay;
    int64_t has_max_delay;  ///< Not 0: a `max_delay` of 0 means the least, and not the default.
    /// Not 0: the output begins with the latency in silence, and in return none is held back that
    /// is due. The ratio must be fixed.
    int64_t steady;
} sincline_resampler_config;

/// [control] Reserves all memory.
sincline_status sincline_resampler_create(const sincline_spec* spec,
                                          const sincline_resampler_config* config,
                                          sincline_resampler** resampler);

/// [control]
void sincline_resampler_destroy(sincline_resampler* resampler);

/// [audio] Takes all of `in` if `out` has room. Otherwise it fills `out`, and takes less.
sincline_status sincline_resampler_push(sincline_resampler* resampler, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress);

/// [audio] Fills `out`, and takes only what that needs. If `in` is short, it produces less.
sincline_status sincline_resampler_pull(sincline_resampler* resampler, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress);

/// [audio] Ends the input, and writes as many of the held frames as fit.
sincline_status sincline_resampler_flush(sincline_resampler* resampler, const sincline_output* out,
                                         sincline_progress* progress);

/// [audio] Forgets all input and starts a new stream.
sincline_status sincline_resampler_reset(sincline_resampler* resampler);

/// [audio] Starts anew at an input position, as if silence had come before it.
sincline_status sincline_resampler_seek(sincline_resampler* resampler, sincline_frames position);

/// [audio] Moves out / in within the spec's range, over `ramp_frames` of output.
sincline_status sincline_resampler_set_ratio(sincline_resampler* resampler, double ratio,
                                             sincline_frames ramp_frames);

/// [audio] out / in, at the next output.
double sincline_resampler_ratio(const sincline_resampler* resampler);

/// [audio] Exactly how much the next push would give, or the next pull would take.
sincline_frames sincline_resampler_output_frames_for(const sincline_resampler* resampler,
                                                     sincline_frames input_frames);
sincline_frames sincline_resampler_input_frames_for(const sincline_resampler* resampler,
                                                    sincline_frames output_frames);

/// [any] The most that those can ever be. Size buffers with them.
sincline_frames sincline_resampler_max_output_frames(const sincline_resampler* resampler,
                                                     sincline_frames input_frames);
sincline_frames sincline_resampler_max_input_frames(const sincline_resampler* resampler,
                                                    sincline_frames output_frames);

/// [audio] What flushing would give now.
sincline_frames sincline_resampler_held_frames(const sincline_resampler* resampler);

/// [any] The delay, in output frames.
sincline_frames sincline_resampler_latency_frames(const sincline_resampler* resampler);

/// [audio] Samples taken as zero because they were NaN, infinite or larger than 1e30.
int64_t sincline_resampler_bad_samples(const sincline_resampler* resampler);

/// [audio] Where it runs now.
sincline_backend sincline_resampler_backend(const sincline_resampler* resampler);

#ifdef __cplusplus
}
#endif

#endif
