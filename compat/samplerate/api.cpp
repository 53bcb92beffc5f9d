// libsamplerate's functions, but for those that return text.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "compat/samplerate/converter.hpp"
#include "engine/core/float_scope.hpp"

namespace sincline::samplerate {

using detail::FloatScope;

/// SRC_STATE.
struct State {
    /// What a reset forgets.
    struct Stream {
        double ratio = 0;  ///< The last one used or set, or 0 before any.
        int error = error::none;
        float* pending = nullptr;  ///< The rest of what the callback last gave.
        long pending_frames = 0;
    };

    std::unique_ptr<Converter> converter;
    int channels = 0;
    Callback callback = nullptr;
    void* context = nullptr;
    Stream stream{};
};

namespace {

/// NaN is not, and raises no floating-point exception.
bool is_valid(double ratio) noexcept {
    return std::isgreaterequal(ratio, least_ratio) && std::islessequal(ratio, most_ratio);
}

State* refuse(int* report, int why) noexcept {
    if (report) *report = why;
    return nullptr;
}

template <class Make>
State* allocate(int* report, Make make) noexcept {
    try {
        const FloatScope float_scope;
        auto* state = new State{make()};
        if (report) *report = error::none;
        return state;
    } catch (const std::exception&) {
        return refuse(report, error::no_memory);
    }
}

State* create(int kind, int channels, double least, int* report) noexcept {
    if (kind < 0 || kind >= type::count) return refuse(report, error::bad_type);
    if (channels < 1) return refuse(report, error::bad_channels);
    return allocate(report, [&] {
        return State{kind < type::hold ? make_sinc_converter(kind, channels, least)
                                       : make_interpolator(kind, channels),
                     channels};
    });
}

bool overlaps(const Data& data, int channels) noexcept {
    const auto in = reinterpret_cast<std::uintptr_t>(data.in);
    const auto out = reinterpret_cast<std::uintptr_t>(data.out);
    const std::size_t frame_bytes = sizeof(float) * channels;
    // By division, as a count that stands for "plenty" would overflow a product.
    return in < out ? (out - in) / frame_bytes < static_cast<std::size_t>(data.in_frames)
                    : (in - out) / frame_bytes < static_cast<std::size_t>(data.out_frames);
}

int process(State& state, Data* data) noexcept {
    if (!data) return error::null_data;
    if ((!data->in && data->in_frames > 0) || (!data->out && data->out_frames > 0)) {
        return error::null_audio;
    }
    if (!is_valid(data->ratio)) return error::bad_ratio;
    data->in_frames = std::max(data->in_frames, 0L);
    data->out_frames = std::max(data->out_frames, 0L);
    if (data->in_frames > 0 && overlaps(*data, state.channels)) return error::overlap;
    data->used = data->made = 0;

    const FloatScope float_scope;
    // A ramp only ever nears its end, so the last sliver is taken in a step.
    double& ratio = state.stream.ratio;
    if (ratio == 0 || std::abs(ratio - data->ratio) <= 1e-10) ratio = data->ratio;
    ratio = std::clamp(state.converter->process(*data, {ratio, *data}), least_ratio, most_ratio);
    return error::none;
}

/// Not noexcept: a callback may throw, or its thread be cancelled.
long read(State& state, double ratio, long frames, float* out) {
    State::Stream& stream = state.stream;
    const auto fail = [&](int why) {
        stream.error = why;
        return 0L;
    };
    if (!state.callback) return fail(error::wrong_mode);
    if (!is_valid(ratio)) return fail(error::bad_ratio);
    if (!out) return fail(error::null_audio);

    long made = 0;
    while (made < frames) {
        if (stream.pending_frames == 0) {
            stream.pending = nullptr;
            stream.pending_frames = std::max(state.callback(state.context, &stream.pending), 0L);
        }
        Data data{.in = stream.pending,
                  .out = out + made * state.channels,
                  .in_frames = stream.pending_frames,
                  .out_frames = frames - made,
                  .end_of_input = stream.pending_frames == 0 ? 1 : 0,
                  .ratio = ratio};
        if (const int why = process(state, &data)) return fail(why);
        stream.pending += data.used * state.channels;
        stream.pending_frames -= data.used;
        made += data.made;
        if (data.used > 0 || data.made > 0) continue;
        if (data.end_of_input != 0) break;
        // The stream has ended and drained, and yet there is more: a source that had run dry.
        state.converter->reset();
    }
    return made;
}

template <class Integer>
void to_float(const Integer* in, float* out, int count) noexcept {
    constexpr float unit = -1 / static_cast<float>(std::numeric_limits<Integer>::min());
    for (int i = 0; i < count; ++i) out[i] = static_cast<float>(in[i]) * unit;
}

template <class Integer>
void from_float(const float* in, Integer* out, int count) noexcept {
    constexpr double least = std::numeric_limits<Integer>::min();
    constexpr double most = std::numeric_limits<Integer>::max();
    // A sum this large keeps no fraction, so it rounds without a call.
    constexpr double rounder = 0x1.8p52;
    const FloatScope float_scope;
    for (int i = 0; i < count; ++i) {
        const double scaled = std::isnan(in[i]) ? 0 : std::clamp(in[i] * -least, least, most);
        out[i] = static_cast<Integer>(scaled + rounder - rounder);
    }
}

}  // namespace

extern "C" {

State* src_new(int kind, int channels, int* report) {
    return create(kind, channels, least_ratio, report);
}

State* src_callback_new(Callback callback, int kind, int channels, int* report, void* context) {
    if (!callback) return refuse(report, error::null_callback);
    State* state = create(kind, channels, least_ratio, report);
    if (state) {
        state->callback = callback;
        state->context = context;
    }
    return state;
}

State* src_clone(State* state, int* report) {
    if (!state) return refuse(report, error::null_state);
    return allocate(report, [&] {
        return State{state->converter->clone(), state->channels, state->callback, state->context,
                     state->stream};
    });
}

State* src_delete(State* state) {
    delete state;
    return nullptr;
}

int src_process(State* state, Data* data) {
    if (!state) return error::null_state;
    return state->callback ? error::wrong_mode : process(*state, data);
}

long src_callback_read(State* state, double ratio, long frames, float* out) {
    return state && frames > 0 ? read(*state, ratio, frames, out) : 0;
}

int src_simple(Data* data, int kind, int channels) {
    int why = error::none;
    const double ratio = data && is_valid(data->ratio) ? data->ratio : 1;
    const std::unique_ptr<State> state{create(kind, channels, ratio, &why)};
    if (!state) return why;
    if (data) data->end_of_input = 1;
    return process(*state, data);
}

int src_set_ratio(State* state, double ratio) {
    if (!state) return error::null_state;
    if (!is_valid(ratio)) return error::bad_ratio;
    state->stream.ratio = ratio;
    return error::none;
}

int src_reset(State* state) {
    if (!state) return error::null_state;
    state->converter->reset();
    state->stream = {};
    return error::none;
}

int src_get_channels(State* state) {
    return state ? state->channels : -error::null_state;
}

int src_error(State* state) {
    return state ? state->stream.error : error::none;
}

int src_is_valid_ratio(double ratio) {
    return is_valid(ratio) ? 1 : 0;
}

void src_short_to_float_array(const short* in, float* out, int count) {
    to_float(in, out, count);
}

void src_int_to_float_array(const int* in, float* out, int count) {
    to_float(in, out, count);
}

void src_float_to_short_array(const float* in, short* out, int count) {
    from_float(in, out, count);
}

void src_float_to_int_array(const float* in, int* out, int count) {
    from_float(in, out, count);
}

}  // extern "C"
}  // namespace sincline::samplerate
