#include "engine/c_api/convert.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

sincline_status sincline_engine_create(sincline_processor* const* chain, size_t count,
                                       const sincline_engine_config* config,
                                       sincline_engine** engine) {
    return create(engine, [&] {
        const sincline_engine_config given = read_struct(config, "config");
        detail::require_range("pace", given.pace, 0, SINCLINE_PACE_OUTPUT);
        EngineConfig wanted{.channels = given.channels,
                            .constant_block = given.constant_block != 0,
                            .backend = to_backend(given.backend),
                            .device = given.device,
                            .resident_kernel = given.resident_kernel != 0,
                            .pace = given.pace == SINCLINE_PACE_OUTPUT ? Pace::output : Pace::input,
                            .direct_on_cpu = given.direct_on_cpu != 0};
        set_if_given(wanted.block_frames, given.block_frames);
        set_if_given_or_none(wanted.rescue_budget, given.rescue_budget);
        return Engine{to_chain(chain, count), wanted};
    });
}

void sincline_engine_destroy(sincline_engine* engine) {
    delete engine;
}

sincline_status sincline_engine_process(sincline_engine* engine, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress) {
    return advance(engine, progress,
                   [&](Engine& self) { return self.process(to_view(in), to_view(out)); });
}

sincline_status sincline_engine_process_deferred(sincline_engine* engine, const sincline_input* in,
                                                 const sincline_output* out,
                                                 sincline_progress* progress) {
    return advance(engine, progress, [&](Engine& self) {
        return self.process(to_view(in), to_view(out), Submit::later);
    });
}

sincline_status sincline_engine_flush(sincline_engine* engine, const sincline_output* out,
                                      sincline_progress* progress) {
    return advance(engine, progress, [&](Engine& self) { return self.flush(to_view(out)); });
}

sincline_status sincline_engine_submit(sincline_engine* engine) {
    if (engine) engine->self.submit();
    return engine ? SINCLINE_OK : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_engine_set_offline(sincline_engine* engine, int32_t offline) {
    if (engine) engine->self.set_offline(offline != 0);
    return engine ? SINCLINE_OK : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_engine_reset(sincline_engine* engine) {
    if (engine) engine->self.reset();
    return engine ? SINCLINE_OK : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_engine_seek(sincline_engine* engine, sincline_frames position) {
    return engine ? to_c(engine->self.seek(position)) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_engine_set_ratio(sincline_engine* engine, double ratio,
                                          sincline_frames ramp_frames) {
    return engine ? to_c(engine->self.set_ratio(ratio, ramp_frames)) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_engine_set_parameter(sincline_engine* engine, int32_t processor,
                                              int32_t parameter, float value, sincline_frames frame,
                                              sincline_frames glide_frames) {
    return set_parameter(engine, processor, parameter, value, frame, glide_frames);
}

double sincline_engine_ratio(const sincline_engine* engine) {
    return engine ? engine->self.ratio() : 0;
}

sincline_frames sincline_engine_output_frames_for(const sincline_engine* engine,
                                                  sincline_frames input_frames) {
    return engine ? engine->self.output_frames_for(input_frames) : 0;
}

sincline_frames sincline_engine_input_frames_for(const sincline_engine* engine,
                                                 sincline_frames output_frames) {
    return engine ? engine->self.input_frames_for(output_frames) : 0;
}

sincline_frames sincline_engine_max_output_frames(const sincline_engine* engine,
                                                  sincline_frames input_frames) {
    return engine ? engine->self.max_output_frames(input_frames) : 0;
}

sincline_frames sincline_engine_max_input_frames(const sincline_engine* engine,
                                                 sincline_frames output_frames) {
    return engine ? engine->self.max_input_frames(output_frames) : 0;
}

sincline_frames sincline_engine_latency_frames(const sincline_engine* engine) {
    return engine ? engine->self.latency_frames() : 0;
}

sincline_frames sincline_engine_tail_frames(const sincline_engine* engine) {
    return engine ? engine->self.tail_frames() : 0;
}

int32_t sincline_engine_output_channels(const sincline_engine* engine) {
    return engine ? engine->self.output_channels() : 0;
}

sincline_backend sincline_engine_backend(const sincline_engine* engine) {
    return engine ? to_c(engine->self.backend()) : 0;
}

sincline_frames sincline_engine_input_position(const sincline_engine* engine) {
    return engine ? engine->self.input_position() : 0;
}

sincline_guarantee sincline_engine_guarantee(const sincline_engine* engine) {
    return engine ? to_c(engine->self.guarantee()) : 0;
}

sincline_status sincline_engine_get_stats(const sincline_engine* engine,
                                          sincline_engine_stats* stats) {
    return engine ? write_struct(to_c(engine->self.stats()), stats) : SINCLINE_INVALID_ARGUMENT;
}
