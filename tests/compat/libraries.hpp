// The system's libsamplerate and the drop-in in one process, and ways to play and grade either.
#pragma once

#include <dlfcn.h>
#include <samplerate.h>

#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "tests/support/audio.hpp"

namespace sincline::test::compat {

/// Both have the same symbols, so neither can be linked.
struct Library {
    explicit Library(const char* path) : handle{dlopen(path, RTLD_NOW | RTLD_LOCAL)} {
        if (!handle) throw std::runtime_error{std::string{"cannot load "} + path};
    }

    void* handle;
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define SINCLINE_FIND(name)  \
    decltype(&::name) name = \
        handle ? reinterpret_cast<decltype(&::name)>(dlsym(handle, #name)) : nullptr
    SINCLINE_FIND(src_new);
    SINCLINE_FIND(src_callback_new);
    SINCLINE_FIND(src_clone);
    SINCLINE_FIND(src_delete);
    SINCLINE_FIND(src_process);
    SINCLINE_FIND(src_callback_read);
    SINCLINE_FIND(src_simple);
    SINCLINE_FIND(src_set_ratio);
    SINCLINE_FIND(src_reset);
    SINCLINE_FIND(src_get_channels);
    SINCLINE_FIND(src_error);
    SINCLINE_FIND(src_strerror);
    SINCLINE_FIND(src_is_valid_ratio);
    SINCLINE_FIND(src_get_name);
    SINCLINE_FIND(src_get_description);
    SINCLINE_FIND(src_short_to_float_array);
    SINCLINE_FIND(src_float_to_short_array);
    SINCLINE_FIND(src_int_to_float_array);
    SINCLINE_FIND(src_float_to_int_array);
#undef SINCLINE_FIND
    // NOLINTEND(bugprone-macro-parentheses)

    using State = std::unique_ptr<SRC_STATE, decltype(&::src_delete)>;

    [[nodiscard]] State own(SRC_STATE* state) const { return {state, src_delete}; }
    [[nodiscard]] State open(int type, int channels) const {
        return own(src_new(type, channels, nullptr));
    }
};

inline const Library& original() {
    static const Library library{SINCLINE_SYSTEM_SAMPLERATE};
    return library;
}

inline const Library& drop_in() {
    static const Library library{SINCLINE_DROP_IN};
    return library;
}

struct Call {
    double ratio;
    Frames frames;  ///< The input offered.
    Frames room;
    bool step = false;  ///< Call src_set_ratio first.
};

/// Gives each call of a stream, by its number.
using Schedule = std::function<Call(int)>;

/// With room for all that a block can give.
inline Schedule steady(double ratio, Frames block) {
    return [=](int) { return Call{ratio, block, static_cast<Frames>(block * ratio) + 2}; };
}

/// 100 ppm either way, with a new ratio for each block, as an audio server trims it.
inline Schedule drifting(double ratio, Frames block) {
    return [=](int call) { return steady(ratio * (1 + 1e-4 * std::sin(call * 0.3)), block)(0); };
}

/// Blocks of output, with a ratio that goes from `from` to `to` in `calls`, and back, and so on.
inline Schedule sweeping(double from, double to, int calls, Frames room) {
    return [=](int call) {
        const double share = 1 - std::abs(call % (2 * calls) - calls) / static_cast<double>(calls);
        const auto frames = static_cast<Frames>(room / std::min(from, to)) + 2;
        return Call{from + (to - from) * share, frames, room};
    };
}

struct Played {
    Audio<float> output;
    std::vector<double> times;  ///< Of each output in input frames, by the documented ramp.
    std::vector<std::pair<long, long>> counts;  ///< The frames used and made by each call.
};

/// Each call gets buffers of exactly the size it is told, so a sanitizer sees any overrun.
inline Played play(const Library& library, SRC_STATE* state, const Audio<float>& input,
                   const Schedule& schedule) {
    Played played{{input.channels, 0}, {}, {}};
    long double time = 0;
    double ratio = schedule(0).ratio;
    for (Frames used = 0;;) {
        const Call call = schedule(static_cast<int>(played.counts.size()));
        const Audio<float> in = input.cut(used, std::min(call.frames, input.frames() - used));
        Audio<float> out{input.channels, call.room};
        if (call.step) library.src_set_ratio(state, ratio = call.ratio);
        // libsamplerate does not drain if the input is null, as an empty vector's is.
        const float nothing = 0;
        SRC_DATA data{in.frames() > 0 ? in.samples.data() : &nothing,
                      out.samples.data(),
                      in.frames(),
                      call.room,
                      0,
                      0,
                      used + in.frames() == input.frames() ? 1 : 0,
                      call.ratio};
        if (const int error = library.src_process(state, &data)) {
            throw std::runtime_error{library.src_strerror(error)};
        }
        used += data.input_frames_used;
        played.counts.emplace_back(data.input_frames_used, data.output_frames_gen);
        played.output.samples.insert(played.output.samples.end(), out.samples.begin(),
                                     out.samples.begin() + data.output_frames_gen * out.channels);
        const double from = ratio;
        for (Frames k = 0; k < data.output_frames_gen; ++k) {
            played.times.push_back(static_cast<double>(time));
            ratio = from + (call.ratio - from) * k / call.room;
            time += 1.0L / ratio;
        }
        if (data.end_of_input != 0 && data.input_frames_used + data.output_frames_gen == 0) {
            return played;
        }
    }
}

inline Played play(const Library& library, int type, const Audio<float>& input,
                   const Schedule& schedule) {
    return play(library, library.open(type, input.channels).get(), input, schedule);
}

struct Response {
    double junk_db = -400;  ///< The worst of all but a passband tone, and of a stopband tone.
    double edge_db = 0;     ///< The gain at the edge of the band that libsamplerate states.
    double offset = 0;      ///< The worst timing error, in frames of the lower rate.
};

/// Fits tones across the passband and above it. The ratio must stay from `least` to `most`.
/// `length` is in frames of the lower rate.
inline Response respond(const Library& library, int type, const Schedule& schedule, double least,
                        double most, Frames length) {
    constexpr double pi = std::numbers::pi, level = 0.9;
    const double flat = std::array{0.92, 0.82, 0.64}[type], edge = std::array{0.96, 0.9, 0.8}[type];
    const double lower = std::min(least, 1.0);
    std::vector<double> frequencies;
    for (const double share : {edge, 0.0213, 0.3137, 0.5923, flat}) {
        frequencies.push_back(share * lower / 2);
    }
    const auto passing = std::ssize(frequencies);
    for (const double share : {1.0061, 1.0101, 1.0173, 1.0719, 1.9313}) {
        if (share * most < 1) frequencies.push_back(share * most / 2);
    }
    const double margin = 150 / lower, end = margin + static_cast<double>(length) / lower;
    const auto input = tones<float>(frequencies, static_cast<Frames>(end + margin), level);
    const Played played = play(library, type, input, schedule);
    const Frames first = std::ranges::lower_bound(played.times, margin) - played.times.begin();
    const Frames last = std::ranges::lower_bound(played.times, end) - played.times.begin();

    Response response;
    for (int c = 0; c < input.channels; ++c) {
        const double turn = 2 * pi * frequencies[c];
        std::vector<std::pair<double, double>> waves;
        double ss = 0, sc = 0, cc = 0, ys = 0, yc = 0;
        for (Frames k = first; k < last; ++k) {
            const double angle = turn * played.times[k], y = played.output.at(k, c);
            const auto [sine, cosine] = waves.emplace_back(std::sin(angle), std::cos(angle));
            ss += sine * sine, sc += sine * cosine, cc += cosine * cosine;
            ys += y * sine, yc += y * cosine;
        }
        const double a = c < passing ? (ys * cc - yc * sc) / (ss * cc - sc * sc) : 0;
        const double b = c < passing ? (yc * ss - ys * sc) / (ss * cc - sc * sc) : 0;
        if (c == 0) {
            // Its gain rightly follows the ratio, so it says nothing of junk.
            response.edge_db = decibels(std::hypot(a, b) / level);
            continue;
        }
        double junk = 0;
        for (Frames k = first; k < last; ++k) {
            const auto [sine, cosine] = waves[k - first];
            junk += std::pow(played.output.at(k, c) - a * sine - b * cosine, 2);
        }
        const double junk_db = decibels(2 * junk / (last - first) / (level * level)) / 2;
        // NaN must win.
        if (!(junk_db <= response.junk_db)) response.junk_db = junk_db;
        response.offset = std::max(response.offset, std::abs(std::atan2(b, a)) / turn * lower);
    }
    return response;
}

}  // namespace sincline::test::compat
