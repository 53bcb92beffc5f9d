#include <sincline/batch_amp.hpp>

#include <limits>

#include "engine/c_api/clips.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_batch_amp {
    BatchAmp self;
};

namespace {

AmpClip to_amp_clip(const sincline_amp_clip* clip) {
    const sincline_amp_clip given = read_struct(clip, "clip");
    if (given.model == nullptr) throw ConfigError{"it has no model"};
    AmpClip result{to_view(given.input), given.model->self, given.rate};
    if (given.range) result.range = Range{given.range->first, given.range->frames};
    return result;
}

AmpRoom to_amp_room(const sincline_amp_room* room) {
    AmpRoom wanted;
    set_if_given(wanted.receptive_frames, read_struct(room, "room").receptive_frames);
    return wanted;
}

}  // namespace

sincline_status sincline_amp_model_create_from_file(const char* path, sincline_amp_model** model) {
    return create(model, [&] { return AmpModel::load(&required(path, "path")); });
}

sincline_status sincline_amp_model_create_from_text(const char* text, size_t bytes,
                                                    sincline_amp_model** model) {
    return create(model, [&] {
        require_pointer(text, "text", bytes);
        return AmpModel::parse({text, bytes});
    });
}

sincline_status sincline_amp_model_create_at_size(const sincline_amp_model* source, double size,
                                                  sincline_amp_model** model) {
    return create(model, [&] { return required(source, "source").self.at_size(size); });
}

sincline_status sincline_amp_model_create_with_gains(const sincline_amp_model* source,
                                                     double input_db, double output_db,
                                                     sincline_amp_model** model) {
    return create(model,
                  [&] { return required(source, "source").self.with_gains(input_db, output_db); });
}

sincline_status sincline_amp_model_create_normalized(const sincline_amp_model* source,
                                                     sincline_amp_model** model) {
    return create(model, [&] { return required(source, "source").self.normalized(); });
}

sincline_status sincline_amp_model_create_measured(const sincline_amp_model* source,
                                                   sincline_amp_model** model) {
    return create(
        model, [&] { return required(source, "source").self.normalized(AmpLoudness::measured); });
}

sincline_status sincline_amp_model_create_calibrated(const sincline_amp_model* source,
                                                     double interface_dbu,
                                                     sincline_amp_model** model) {
    return create(model, [&] { return required(source, "source").self.calibrated(interface_dbu); });
}

void sincline_amp_model_destroy(sincline_amp_model* model) {
    delete model;
}

sincline_status sincline_amp_model_get_info(const sincline_amp_model* model,
                                            sincline_amp_info* info) {
    if (model == nullptr) return SINCLINE_INVALID_ARGUMENT;
    constexpr double absent = std::numeric_limits<double>::quiet_NaN();
    const AmpModel& self = model->self;
    const AmpInfo& known = self.info();
    return write_struct({.size = 0,
                         .architecture = known.architecture.c_str(),
                         .rate = self.rate(),
                         .inputs = self.inputs(),
                         .outputs = self.outputs(),
                         .receptive_frames = self.receptive_frames(),
                         .size_control = self.size(),
                         .input_gain_db = self.input_gain_db(),
                         .output_gain_db = self.output_gain_db(),
                         .loudness_db = known.loudness_db.value_or(absent),
                         .input_level_dbu = known.input_level_dbu.value_or(absent),
                         .output_level_dbu = known.output_level_dbu.value_or(absent),
                         .compression = known.compression.value_or(absent),
                         .size_steps = known.size_steps.data(),
                         .size_step_count = known.size_steps.size(),
                         .text = self.text().data(),
                         .text_bytes = self.text().size()},
                        info);
}

const char* sincline_amp_model_metadata(const sincline_amp_model* model, const char* key) {
    if (model == nullptr || key == nullptr) return nullptr;
    // find() would allocate a string.
    for (const auto& [name, value] : model->self.info().text) {
        if (name == key) return value.c_str();
    }
    return nullptr;
}

const char* sincline_amp_model_warning(const sincline_amp_model* model, size_t index) {
    if (model == nullptr || index >= model->self.info().warnings.size()) return nullptr;
    return model->self.info().warnings[index].c_str();
}

const char* sincline_amp_model_unsupported_on(const sincline_amp_model* model,
                                              sincline_backend backend) {
    if (model == nullptr) return nullptr;
    if (backend < 0 || backend > SINCLINE_BACKEND_OPENCL) return "there is no such back end";
    return model->self.unsupported_on(static_cast<Backend>(backend));
}

sincline_status sincline_processor_create_amp(const sincline_amp_model* model,
                                              const sincline_amp_room* room,
                                              sincline_processor** processor) {
    return create(processor,
                  [&] { return Processor::amp(required(model, "model").self, to_amp_room(room)); });
}

sincline_status sincline_processor_create_oversampled_amp(const sincline_amp_model* model,
                                                          int32_t factor,
                                                          const sincline_amp_room* room,
                                                          sincline_processor** processor) {
    return create(processor, [&] {
        return Processor::oversampled_amp(required(model, "model").self, factor, to_amp_room(room));
    });
}

sincline_status sincline_engine_swap_amp(sincline_engine* engine, int32_t processor,
                                         const sincline_amp_model* model) {
    return guarded(
        [&] { required(engine, "engine").self.swap(processor, required(model, "model").self); });
}

sincline_status sincline_batch_amp_create(const sincline_batch_config* config,
                                          sincline_batch_amp** amps) {
    return create(amps, [&] { return BatchAmp{to_config(config)}; });
}

void sincline_batch_amp_destroy(sincline_batch_amp* amps) {
    delete amps;
}

sincline_status sincline_batch_amp_run(const sincline_batch_amp* amps,
                                       const sincline_amp_clip* clips, size_t count,
                                       const sincline_batch_options* options,
                                       sincline_array** results) {
    return hand_over(results, count, [&] {
        const BatchAmp& self = required(amps, "amps").self;
        return self.run(to_clips(clips, count, to_amp_clip), to_options(options));
    });
}

sincline_status sincline_batch_amp_output_bytes(const sincline_amp_clip* clips, size_t count,
                                                const sincline_batch_options* options,
                                                size_t* bytes) {
    return guarded([&] {
        required(bytes, "bytes") =
            BatchAmp::output_bytes(to_clips(clips, count, to_amp_clip), to_options(options));
    });
}
