// What batches of every kind do with their clips, options and results. All [control].
#pragma once

#include <sincline/batch.hpp>

#include <memory>

#include "engine/c_api/convert.hpp"

namespace sincline::detail::c_api {

/// The array's elements are as long as the caller's header made them, so each says where the next
/// is.
template <class Theirs, class Read>
auto to_list(const Theirs* items, std::size_t count, const std::string& what, Read& to_item) {
    require_pointer(items, (what + "s").c_str(), count);
    std::vector<decltype(to_item(items))> result;
    result.reserve(count);
    const auto* next = reinterpret_cast<const std::byte*>(items);
    while (result.size() < count) {
        try {
            result.push_back(to_item(reinterpret_cast<const Theirs*>(next)));
        } catch (const ConfigError& error) {
            throw ConfigError{what + " " + std::to_string(result.size()) + ": " + error.what()};
        }
        std::size_t size = 0;
        std::memcpy(&size, next, sizeof size);
        next += size;
    }
    return result;
}

template <class Theirs, class Read>
auto to_clips(const Theirs* clips, std::size_t count, Read& to_clip) {
    return to_list(clips, count, "clip", to_clip);
}

template <class Theirs>
int conversions_in(const Theirs& clip) {
    return int{clip.in_rate != 0 || clip.out_rate != 0} + int{clip.scale != 0} +
           int{clip.length != 0};
}

template <class Theirs>
Conversion to_conversion(const Theirs& clip) {
    if (conversions_in(clip) != 1) {
        throw ConfigError{"give just one of in_rate with out_rate, scale and length"};
    }
    if (clip.length != 0) return Length{clip.length};
    if (clip.scale != 0) return Scale{clip.scale};
    return Rates{clip.in_rate, clip.out_rate};
}

inline BatchConfig to_config(const sincline_batch_config* config) {
    const sincline_batch_config given = read_struct(config, "config");
    return {.quality = to_quality(given.quality),
            .phase = to_phase(given.phase),
            .backend = to_backend(given.backend),
            .device = given.device,
            .threads = given.threads};
}

inline BatchOptions to_options(const sincline_batch_options* options) {
    const sincline_batch_options given = read_struct(options, "options");
    return {.type = to_type(given.type),
            .location = to_location(given.location),
            .mono = given.mono != 0,
            .interleaved = given.interleaved != 0,
            .stream = given.stream,
            .buffer = to_buffer(given.buffer, given.buffer_bytes)};
}

/// Makes a handle for each array that `run` returns, or none at all.
template <class Run>
sincline_status hand_over(sincline_array** results, std::size_t count, Run run) noexcept {
    return guarded([&] {
        require_pointer(static_cast<const void*>(results), "results", count);
        std::fill_n(results, count, nullptr);
        // Made first, so that nothing can fail once the caller's buffer has been written.
        std::vector<std::unique_ptr<sincline_array>> handles(count);
        for (auto& handle : handles) handle = std::make_unique<sincline_array>();
        std::vector<Array> arrays = run();
        for (std::size_t i = 0; i < count; ++i) {
            handles[i]->self = std::move(arrays[i]);
            results[i] = handles[i].release();
        }
    });
}

}  // namespace sincline::detail::c_api
