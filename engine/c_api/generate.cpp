#include <sincline/generator_source.hpp>

#include "engine/c_api/convert.hpp"
#include "engine/c_api/mel.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_generator_model {
    explicit sincline_generator_model(GeneratorModel model) noexcept
        : self{std::move(model)}, mel{to_c(self.info().mel.value_or(MelRecipe{}))} {}

    GeneratorModel self;
    sincline_mel_recipe mel;
};

struct sincline_generator {
    Generator self;
};

struct sincline_generated {
    explicit sincline_generated(const Generated& made) noexcept
        : audio{made.audio},
          codes{made.codes},
          logits{made.logits},
          activations{made.activations} {}

    sincline_array audio, codes, logits, activations;
};

struct sincline_source {
    GeneratorSource self;
};

namespace {

Precision to_precision(sincline_precision precision) {
    detail::require_range("the precision", precision, 0, SINCLINE_PRECISION_FP16);
    return static_cast<Precision>(precision);
}

ArrayView view_or_none(const sincline_array_view* view) {
    return view != nullptr ? to_view(*view) : ArrayView{};
}

}  // namespace

sincline_status sincline_generator_model_load(const char* path, sincline_generator_model** model) {
    return create(model, [&] {
        return path != nullptr ? GeneratorModel::load(path) : GeneratorModel::shipped();
    });
}

sincline_status sincline_generator_model_parse(const void* file, size_t bytes,
                                               sincline_generator_model** model) {
    return create(model, [&] {
        require_pointer(file, "file", bytes);
        return GeneratorModel::parse({static_cast<const std::byte*>(file), bytes});
    });
}

void sincline_generator_model_destroy(sincline_generator_model* model) {
    delete model;
}

sincline_status sincline_generator_model_get_info(const sincline_generator_model* model,
                                                  sincline_generator_info* info) {
    return guarded([&] {
        const GeneratorInfo& self = required(model, "model").self.info();
        write_struct({.size = 0,
                      .sample_rate = self.sample_rate,
                      .layers = self.layers,
                      .residual_channels = self.residual_channels,
                      .skip_channels = self.skip_channels,
                      .classes = self.classes,
                      .max_dilation = self.max_dilation,
                      .reserved = 0,
                      .mel = self.mel ? &model->mel : nullptr,
                      .credit = self.credit.c_str()},
                     info, "info");
    });
}

sincline_status sincline_generator_create(const sincline_generator_model* model,
                                          const sincline_generator_config* config,
                                          sincline_generator** generator) {
    return create(generator, [&] {
        const sincline_generator_config given = read_struct(config, "config");
        return Generator{required(model, "model").self,
                         {.precision = to_precision(given.precision),
                          .seed = given.seed,
                          .location = to_location(given.location).value_or(Location{}),
                          .backend = to_backend(given.backend),
                          .device = given.device,
                          .threads = given.threads}};
    });
}

void sincline_generator_destroy(sincline_generator* generator) {
    delete generator;
}

sincline_status sincline_generator_add(sincline_generator* generator, const uint64_t* key,
                                       sincline_stream_id* id) {
    return guarded([&] {
        required(id, "id") = 0;
        Generator& self = required(generator, "generator").self;
        *id = key != nullptr ? self.add(*key) : self.add();
    });
}

sincline_status sincline_generator_remove(sincline_generator* generator, sincline_stream_id id) {
    return guarded([&] { required(generator, "generator").self.remove(id); });
}

sincline_status sincline_generator_run(sincline_generator* generator, const sincline_stream_id* ids,
                                       size_t count, const sincline_generator_chunk* chunk,
                                       sincline_generated** generated) {
    return create(generated, [&] {
        const sincline_generator_chunk given = read_struct(chunk, "chunk");
        require_pointer(ids, "ids", count);
        return required(generator, "generator")
            .self.run({ids, count}, {.mel = view_or_none(given.mel),
                                     .conditioning = view_or_none(given.conditioning),
                                     .selectors = view_or_none(given.selectors),
                                     .forced_codes = view_or_none(given.forced_codes),
                                     .logits = given.logits != 0,
                                     .activations = given.activations != 0,
                                     .stream = given.stream,
                                     .buffer = to_buffer(given.buffer, given.buffer_bytes)});
    });
}

sincline_backend sincline_generator_backend(const sincline_generator* generator) {
    return generator ? to_c(generator->self.backend()) : 0;
}

sincline_status sincline_generated_get_info(const sincline_generated* generated,
                                            sincline_generated_info* info) {
    return guarded([&] {
        const sincline_generated& made = required(generated, "generated");
        write_struct({0, &made.audio, &made.codes, &made.logits, &made.activations}, info, "info");
    });
}

void sincline_generated_destroy(sincline_generated* generated) {
    delete generated;
}

sincline_status sincline_source_create(const sincline_generator_model* model,
                                       const sincline_source_config* config,
                                       sincline_source** source) {
    return create(source, [&] {
        const sincline_source_config given = read_struct(config, "config");
        SourceConfig wanted{.out_rate = given.out_rate,
                            .precision = to_precision(given.precision),
                            .seed = given.seed,
                            .backend = to_backend(given.backend),
                            .device = given.device};
        set_if_given(wanted.ahead_seconds, given.ahead_seconds);
        return GeneratorSource{required(model, "model").self, wanted};
    });
}

void sincline_source_destroy(sincline_source* source) {
    delete source;
}

sincline_status sincline_source_push(sincline_source* source, const float* values, size_t count) {
    return guarded([&] {
        require_pointer(values, "values", count);
        required(source, "source").self.push({values, count});
    });
}

sincline_status sincline_source_finish(sincline_source* source) {
    return guarded([&] { required(source, "source").self.finish(); });
}

sincline_status sincline_source_wait_until_ready(sincline_source* source) {
    return guarded([&] { required(source, "source").self.wait_until_ready(); });
}

sincline_status sincline_source_pull(sincline_source* source, const sincline_output* out,
                                     sincline_progress* progress) {
    return advance(source, progress,
                   [&](GeneratorSource& self) { return self.pull(to_view(out)); });
}

sincline_status sincline_source_get_stats(const sincline_source* source,
                                          sincline_source_stats* stats) {
    if (source == nullptr) return SINCLINE_INVALID_ARGUMENT;
    const SourceStats now = source->self.stats();
    return write_struct({0, now.ready_frames, now.starved_frames, now.waiting_values, now.ended, 0},
                        stats);
}
