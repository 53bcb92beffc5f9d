#include <sincline/resampler.hpp>

#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_resampler {
    Resampler self;
};

sincline_status sincline_resampler_create(const sincline_spec* spec,
                                          const sincline_resampler_config* config,
                                          sincline_resampler** resampler) {
    return create(resampler, [&] {
        const sincline_resampler_config given = read_struct(config, "config");
        const bool has_max_delay = given.has_max_delay != 0 || given.max_delay != 0;
        return Resampler{
            to_spec(spec),
            {.channels = given.channels,
             .backend = to_backend(given.backend),
             .device = given.device,
             .expected_frames = given.expected_frames,
             .max_delay = has_max_delay ? std::optional{given.max_delay} : std::nullopt,
             .steady = given.steady != 0}};
    });
}

void sincline_resampler_destroy(sincline_resampler* resampler) {
    delete resampler;
}

sincline_status sincline_resampler_push(sincline_resampler* resampler, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress) {
    return advance(resampler, progress,
                   [&](Resampler& self) { return self.push(to_view(in), to_view(out)); });
}

sincline_status sincline_resampler_pull(sincline_resampler* resampler, const sincline_input* in,
                                        const sincline_output* out, sincline_progress* progress) {
    return advance(resampler, progress,
                   [&](Resampler& self) { return self.pull(to_view(in), to_view(out)); });
}

sincline_status sincline_resampler_flush(sincline_resampler* resampler, const sincline_output* out,
                                         sincline_progress* progress) {
    return advance(resampler, progress, [&](Resampler& self) { return self.flush(to_view(out)); });
}

sincline_status sincline_resampler_reset(sincline_resampler* resampler) {
    if (resampler) resampler->self.reset();
    return resampler ? SINCLINE_OK : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_resampler_seek(sincline_resampler* resampler, sincline_frames position) {
    return resampler ? to_c(resampler->self.seek(position)) : SINCLINE_INVALID_ARGUMENT;
}

sincline_status sincline_resampler_set_ratio(sincline_resampler* resampler, double ratio,
                                             sincline_frames ramp_frames) {
    return resampler ? to_c(resampler->self.set_ratio(ratio, ramp_frames))
                     : SINCLINE_INVALID_ARGUMENT;
}

double sincline_resampler_ratio(const sincline_resampler* resampler) {
    return resampler ? resampler->self.ratio() : 0;
}

sincline_frames sincline_resampler_output_frames_for(const sincline_resampler* resampler,
                                                     sincline_frames input_frames) {
    return resampler ? resampler->self.output_frames_for(input_frames) : 0;
}

sincline_frames sincline_resampler_input_frames_for(const sincline_resampler* resampler,
                                                    sincline_frames output_frames) {
    return resampler ? resampler->self.input_frames_for(output_frames) : 0;
}

sincline_frames sincline_resampler_max_output_frames(const sincline_resampler* resampler,
                                                     sincline_frames input_frames) {
    return resampler ? resampler->self.max_output_frames(input_frames) : 0;
}

sincline_frames sincline_resampler_max_input_frames(const sincline_resampler* resampler,
                                                    sincline_frames output_frames) {
    return resampler ? resampler->self.max_input_frames(output_frames) : 0;
}

sincline_frames sincline_resampler_latency_frames(const sincline_resampler* resampler) {
    return resampler ? resampler->self.latency_frames() : 0;
}

sincline_backend sincline_resampler_backend(const sincline_resampler* resampler) {
    return resampler ? to_c(resampler->self.backend()) : 0;
}

sincline_frames sincline_resampler_held_frames(const sincline_resampler* resampler) {
    return resampler ? resampler->self.held_frames() : 0;
}

int64_t sincline_resampler_bad_samples(const sincline_resampler* resampler) {
    return resampler ? resampler->self.bad_samples() : 0;
}
