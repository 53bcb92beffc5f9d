#include "engine/c_api/convert.hpp"

#include "engine/core/checks.hpp"

namespace sincline::detail::c_api {

// The C values are frozen, and the conversions count on the C++ ones keeping their order.
static_assert(to_c(Status::wrong_channels) == SINCLINE_WRONG_CHANNELS &&
              to_c(Status::invalid_view) == SINCLINE_INVALID_VIEW &&
              to_c(Status::output_too_small) == SINCLINE_OUTPUT_TOO_SMALL &&
              to_c(Status::flushed) == SINCLINE_FLUSHED &&
              to_c(Status::out_of_range) == SINCLINE_OUT_OF_RANGE &&
              to_c(Status::bad_ratio) == SINCLINE_BAD_RATIO &&
              to_c(Status::input_too_small) == SINCLINE_INPUT_TOO_SMALL &&
              to_c(Status::lost) == SINCLINE_LOST &&
              to_c(Status::bad_parameter) == SINCLINE_BAD_PARAMETER &&
              to_c(Status::too_many_changes) == SINCLINE_TOO_MANY_CHANGES);
static_assert(to_c(Backend::cpu) == SINCLINE_BACKEND_CPU &&
              to_c(Backend::cuda) == SINCLINE_BACKEND_CUDA &&
              to_c(Backend::opencl) == SINCLINE_BACKEND_OPENCL);
static_assert(to_c(SampleType::float32) == SINCLINE_TYPE_FLOAT32 &&
              to_c(SampleType::alaw) == SINCLINE_TYPE_ALAW);

namespace {

template <class View, class Sample, class Audio>
View typed_view(const Audio& audio) noexcept {
    if (audio.planes) {
        return View::planar(static_cast<Sample* const*>(audio.planes), audio.channels,
                            audio.frames);
    }
    auto* samples = static_cast<Sample*>(audio.data);
    if (audio.channel_stride == 0 && audio.frame_stride == 0) {
        return View::interleaved(samples, audio.channels, audio.frames);
    }
    return View::strided(samples, audio.channels, audio.frames, audio.channel_stride,
                         audio.frame_stride);
}

template <class View, class Float, class Double, class Audio>
View any_view(const Audio* audio) noexcept {
    if (audio == nullptr) return {};
    const bool is_ambiguous =
        audio->planes && (audio->data || audio->channel_stride != 0 || audio->frame_stride != 0);
    if (is_ambiguous || audio->type < 0 || audio->type > SINCLINE_TYPE_FLOAT64) {
        return View{}.slice(0, -1);
    }
    return audio->type == SINCLINE_TYPE_FLOAT64 ? typed_view<View, Double>(*audio)
                                                : typed_view<View, Float>(*audio);
}

}  // namespace

ConstAudioView to_view(const sincline_input* in) noexcept {
    return any_view<ConstAudioView, const float, const double>(in);
}

AudioView to_view(const sincline_output* out) noexcept {
    return any_view<AudioView, float, double>(out);
}

Backend to_backend(sincline_backend backend) {
    require_range("backend", backend, 0, SINCLINE_BACKEND_OPENCL);
    return static_cast<Backend>(backend);
}

Quality to_quality(sincline_quality quality) {
    require_range("quality", quality, 0, SINCLINE_QUALITY_BEST);
    if (quality == SINCLINE_QUALITY_FAST) return Quality::fast;
    return quality == SINCLINE_QUALITY_BEST ? Quality::best : Quality::high;
}

Phase to_phase(sincline_phase phase) {
    require_range("phase", phase, 0, SINCLINE_PHASE_MINIMUM);
    return phase == SINCLINE_PHASE_MINIMUM ? Phase::minimum : Phase::linear;
}

std::optional<SampleType> to_type(sincline_type type) {
    require_range("type", type, 0, SINCLINE_TYPE_ALAW);
    if (type == SINCLINE_TYPE_DEFAULT) return {};
    return static_cast<SampleType>(type - 1);
}

std::optional<Location> to_location(sincline_location location) {
    if (location.backend != SINCLINE_BACKEND_AUTO) {
        return Location{to_backend(location.backend), location.device};
    }
    if (location.device != 0) throw ConfigError{"location has a device, but no backend"};
    return {};
}

std::optional<Buffer> to_buffer(void* data, std::size_t bytes) noexcept {
    if (data == nullptr && bytes == 0) return {};
    return Buffer{data, bytes};
}

ResampleSpec to_spec(const sincline_spec* spec) {
    const sincline_spec given = read_struct(spec, "spec");
    ResampleSpec result{given.in_rate, given.out_rate, to_quality(given.quality),
                        to_phase(given.phase)};
    if (given.least_ratio != 0 || given.most_ratio != 0) {
        result.variable = RatioRange{given.least_ratio, given.most_ratio};
    }
    return result;
}

ArrayView to_view(const sincline_array_view& view) {
    if (view.reserved != 0) throw ConfigError{"input.reserved must be 0"};
    return {.data = view.data,
            .type = to_type(view.type).value_or(SampleType::float32),
            .rows = view.rows,
            .frames = view.frames,
            .row_stride = view.row_stride,
            .frame_stride = view.frame_stride,
            .location = to_location(view.location).value_or(Location{})};
}

std::vector<Processor> to_chain(sincline_processor* const* chain, std::size_t count) {
    require_pointer(static_cast<const void*>(chain), "the list of processors", count);
    std::vector<Processor> result;
    result.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        result.push_back(required(chain[i], "a processor").self);
    }
    return result;
}

sincline_engine_stats to_c(const EngineStats& stats) noexcept {
    return {.size = 0,
            .on_time_chunks = stats.on_time_chunks,
            .rescued_chunks = stats.rescued_chunks,
            .lost_chunks = stats.lost_chunks,
            .bad_samples = stats.bad_samples,
            .round_trips = stats.round_trips.count,
            .round_trip_median_us = stats.round_trips.median_us,
            .round_trip_p99_us = stats.round_trips.p99_us,
            .round_trip_p999_us = stats.round_trips.p999_us,
            .round_trip_max_us = stats.round_trips.max_us,
            .device_failure = stats.device_failure,
            .cpu_only = stats.cpu_only,
            .contended_chunks = stats.contended_chunks};
}

}  // namespace sincline::detail::c_api
