#include <sincline/clock_bridge.hpp>

#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_bridge {
    ClockBridge self;
};

sincline_status sincline_bridge_create(const sincline_spec* spec, sincline_processor* const* then,
                                       size_t count, const sincline_bridge_config* config,
                                       sincline_bridge** bridge) {
    return create(bridge, [&] {
        const sincline_bridge_config given = read_struct(config, "config");
        BridgeConfig wanted{.channels = given.channels,
                            .constant_block = given.constant_block != 0,
                            .raise_margin = given.raise_margin != 0,
                            .backend = to_backend(given.backend),
                            .device = given.device,
                            .resident_kernel = given.resident_kernel != 0};
        set_if_given(wanted.in_block_frames, given.in_block_frames);
        set_if_given(wanted.out_block_frames, given.out_block_frames);
        set_if_given_or_none(wanted.margin_seconds, given.margin_seconds);
        return ClockBridge{to_spec(spec), wanted, to_chain(then, count)};
    });
}

void sincline_bridge_destroy(sincline_bridge* bridge) {
    delete bridge;
}

sincline_status sincline_bridge_push(sincline_bridge* bridge, const sincline_input* in) {
    return bridge ? to_c(bridge->self.push(to_view(in))) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_bridge_pull(sincline_bridge* bridge, const sincline_output* out) {
    return bridge ? to_c(bridge->self.pull(to_view(out))) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_bridge_push_at(sincline_bridge* bridge, const sincline_input* in,
                                        double seconds) {
    return bridge ? to_c(bridge->self.push(to_view(in), seconds)) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_bridge_pull_at(sincline_bridge* bridge, const sincline_output* out,
                                        double seconds) {
    return bridge ? to_c(bridge->self.pull(to_view(out), seconds)) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_bridge_get_stats(const sincline_bridge* bridge,
                                          sincline_bridge_stats* stats) {
    if (bridge == nullptr) return SINCLINE_INVALID_ARGUMENT;
    const BridgeStats now = bridge->self.stats();
    return write_struct({.size = 0,
                         .playing = now.playing,
                         .locked = now.locked,
                         .drift_ppm = now.drift_ppm,
                         .latency_seconds = now.latency_seconds,
                         .target_seconds = now.target_seconds,
                         .underruns = now.underruns,
                         .overruns = now.overruns},
                        stats);
}

sincline_status sincline_bridge_get_engine_stats(const sincline_bridge* bridge,
                                                 sincline_engine_stats* stats) {
    if (bridge == nullptr) return SINCLINE_INVALID_ARGUMENT;
    return write_struct(to_c(bridge->self.stats().engine), stats);
}

int32_t sincline_bridge_output_channels(const sincline_bridge* bridge) {
    return bridge ? bridge->self.output_channels() : 0;
}

sincline_backend sincline_bridge_backend(const sincline_bridge* bridge) {
    return bridge ? to_c(bridge->self.backend()) : 0;
}

sincline_guarantee sincline_bridge_guarantee(const sincline_bridge* bridge) {
    return bridge ? to_c(bridge->self.guarantee()) : 0;
}

sincline_status sincline_bridge_set_parameter(sincline_bridge* bridge, int32_t processor,
                                              int32_t parameter, float value, sincline_frames frame,
                                              sincline_frames glide_frames) {
    return set_parameter(bridge, processor, parameter, value, frame, glide_frames);
}
