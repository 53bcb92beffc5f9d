// Carries audio between two clocks. <sincline/sincline.h> gives the conventions.
#ifndef SINCLINE_C_BRIDGE_H
#define SINCLINE_C_BRIDGE_H

#include <sincline/c/engine.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One thread pushes while another pulls. It trims the ratio so that the latency holds still.
typedef struct sincline_bridge sincline_bridge;

typedef struct sincline_bridge_config {
    size_t size;
    int32_t channels;        ///< Required.
    int32_t constant_block;  ///< A promise that every pull has exactly out_block_frames.
    /// Each side's largest usual block. By default 256.
    sincline_frames in_block_frames;
    sincline_frames out_block_frames;
    /// Latency that covers how unevenly the calls come: by default 0.002, or SINCLINE_NONE.
    double margin_seconds;
    int32_t raise_margin;  ///< Raises it when calls turn out to be less even than it allows.
    sincline_backend backend;
    int32_t device;
    int32_t resident_kernel;
} sincline_bridge_config;

typedef struct sincline_bridge_stats {
    size_t size;
    int32_t playing;   ///< Both sides run, and audio is getting through.
    int32_t locked;    ///< The latency has settled.
    double drift_ppm;  ///< How much faster the input's clock runs than the output's.
    double latency_seconds;
    double target_seconds;  ///< What the latency is being held to.
    int64_t underruns;      ///< Times that the input ran dry.
    int64_t overruns;       ///< Times that input was dropped, as the output had stalled.
} sincline_bridge_stats;

/// [control] `spec` has the nominal rates and no range. `count` processors, or none, follow it.
sincline_status sincline_bridge_create(const sincline_spec* spec, sincline_processor* const* then,
                                       size_t count, const sincline_bridge_config* config,
                                       sincline_bridge** bridge);

/// [control] Stop both threads' calls first.
void sincline_bridge_destroy(sincline_bridge* bridge);

/// [audio] Takes all of `in`.
sincline_status sincline_bridge_push(sincline_bridge* bridge, const sincline_input* in);

/// [audio] Fills `out`, with silence until both sides run. It can return SINCLINE_LOST.
sincline_status sincline_bridge_pull(sincline_bridge* bridge, const sincline_output* out);

/// [audio] The same, with the time of the call on a clock of yours, which both sides share.
sincline_status sincline_bridge_push_at(sincline_bridge* bridge, const sincline_input* in,
                                        double seconds);
sincline_status sincline_bridge_pull_at(sincline_bridge* bridge, const sincline_output* out,
                                        double seconds);

/// [any] Set `stats->size` first.
sincline_status sincline_bridge_get_stats(const sincline_bridge* bridge,
                                          sincline_bridge_stats* stats);
sincline_status sincline_bridge_get_engine_stats(const sincline_bridge* bridge,
                                                 sincline_engine_stats* stats);

/// [any] As for an engine.
int32_t sincline_bridge_output_channels(const sincline_bridge* bridge);
sincline_backend sincline_bridge_backend(const sincline_bridge* bridge);
sincline_guarantee sincline_bridge_guarantee(const sincline_bridge* bridge);

/// [any] As sincline_engine_set_parameter(), for a processor that follows the resampler.
sincline_status sincline_bridge_set_parameter(sincline_bridge* bridge, int32_t processor,
                                              int32_t parameter, float value, sincline_frames frame,
                                              sincline_frames glide_frames);

#ifdef __cplusplus
}
#endif

#endif
