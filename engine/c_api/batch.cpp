#include <sincline/batch.hpp>

#include <memory>

#include "engine/c_api/convert.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_batch {
    BatchResampler self;
};

namespace {

Conversion to_conversion(const sincline_clip& clip) {
    const bool has_rates = clip.in_rate != 0 || clip.out_rate != 0;
    if (int{has_rates} + int{clip.scale != 0} + int{clip.length != 0} != 1) {
        throw ConfigError{"give just one of in_rate with out_rate, scale and length"};
    }
    if (has_rates) return Rates{clip.in_rate, clip.out_rate};
    if (clip.length != 0) return Length{clip.length};
    return Scale{clip.scale};
}

Clip to_clip(const sincline_clip* clip) {
    require_pointer(clip, "clip");
    const sincline_clip given = read_struct(clip, "clip");
    Clip result{to_view(given.input), to_conversion(given)};
    if (given.range) result.range = Range{given.range->first, given.range->frames};
    if (given.excerpt) result.excerpt = Excerpt{given.excerpt->first, given.excerpt->clip_frames};
    return result;
}

/// The array's elements are as long as the caller's header made them, so each says where the next
/// is.
std::vector<Clip> to_clips(const sincline_clip* clips, std::size_t count) {
    require_pointer(clips, "clips", count);
    std::vector<Clip> result;
    result.reserve(count);
    const auto* next = reinterpret_cast<const std::byte*>(clips);
    while (result.size() < count) {
        try {
            result.push_back(to_clip(reinterpret_cast<const sincline_clip*>(next)));
        } catch (const ConfigError& error) {
            throw ConfigError{"clip " + std::to_string(result.size()) + ": " + error.what()};
        }
        std::size_t size = 0;
        std::memcpy(&size, next, sizeof size);
        next += size;
    }
    return result;
}

BatchOptions to_options(const sincline_batch_options* options) {
    const sincline_batch_options given = read_struct(options, "options");
    return {.type = to_type(given.type),
            .location = to_location(given.location),
            .mono = given.mono != 0,
            .interleaved = given.interleaved != 0,
            .stream = given.stream,
            .buffer = to_buffer(given.buffer, given.buffer_bytes)};
}

}  // namespace

sincline_status sincline_clip_output_frames(const sincline_clip* clip, sincline_frames* frames) {
    return guarded([&] {
        const Clip given = to_clip(clip);
        const Frames length = given.excerpt ? given.excerpt->clip_frames : given.input.frames;
        required(frames, "frames") = output_frames(given.conversion, length);
    });
}

sincline_status sincline_batch_create(const sincline_batch_config* config, sincline_batch** batch) {
    return create(batch, [&] {
        const sincline_batch_config given = read_struct(config, "config");
        return BatchResampler{{.quality = to_quality(given.quality),
                               .phase = to_phase(given.phase),
                               .backend = to_backend(given.backend),
                               .device = given.device,
                               .threads = given.threads}};
    });
}

void sincline_batch_destroy(sincline_batch* batch) {
    delete batch;
}

sincline_status sincline_batch_run(const sincline_batch* batch, const sincline_clip* clips,
                                   size_t count, const sincline_batch_options* options,
                                   sincline_array** results) {
    return guarded([&] {
        require_pointer(static_cast<const void*>(results), "results", count);
        std::fill_n(results, count, nullptr);
        // Made first, so that nothing can fail once the caller's buffer has been written.
        std::vector<std::unique_ptr<sincline_array>> handles(count);
        for (auto& handle : handles) handle = std::make_unique<sincline_array>();
        std::vector<Array> arrays =
            required(batch, "batch").self.run(to_clips(clips, count), to_options(options));
        for (std::size_t i = 0; i < count; ++i) {
            handles[i]->self = std::move(arrays[i]);
            results[i] = handles[i].release();
        }
    });
}

sincline_status sincline_batch_output_bytes(const sincline_batch* batch, const sincline_clip* clips,
                                            size_t count, const sincline_batch_options* options,
                                            size_t* bytes) {
    return guarded([&] {
        const BatchResampler& self = required(batch, "batch").self;
        required(bytes, "bytes") = self.output_bytes(to_clips(clips, count), to_options(options));
    });
}

sincline_status sincline_batch_input_needed(const sincline_batch* batch, const sincline_clip* clip,
                                            const sincline_batch_options* options,
                                            sincline_range* needed) {
    return guarded([&] {
        const BatchResampler& self = required(batch, "batch").self;
        const Range range = self.input_needed(to_clip(clip), to_options(options));
        required(needed, "needed") = {range.first, range.frames};
    });
}
