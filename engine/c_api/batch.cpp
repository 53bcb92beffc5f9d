#include <sincline/batch.hpp>

#include "engine/c_api/clips.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

struct sincline_batch {
    BatchResampler self;
};

namespace {

Clip to_clip(const sincline_clip* clip) {
    require_pointer(clip, "clip");
    const sincline_clip given = read_struct(clip, "clip");
    Clip result{to_view(given.input), to_conversion(given)};
    if (given.range) result.range = Range{given.range->first, given.range->frames};
    if (given.excerpt) result.excerpt = Excerpt{given.excerpt->first, given.excerpt->clip_frames};
    return result;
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
    return create(batch, [&] { return BatchResampler{to_config(config)}; });
}

void sincline_batch_destroy(sincline_batch* batch) {
    delete batch;
}

sincline_status sincline_batch_run(const sincline_batch* batch, const sincline_clip* clips,
                                   size_t count, const sincline_batch_options* options,
                                   sincline_array** results) {
    return hand_over(results, count, [&] {
        const BatchResampler& self = required(batch, "batch").self;
        return self.run(to_clips(clips, count, to_clip), to_options(options));
    });
}

sincline_status sincline_batch_output_bytes(const sincline_batch* batch, const sincline_clip* clips,
                                            size_t count, const sincline_batch_options* options,
                                            size_t* bytes) {
    return guarded([&] {
        const BatchResampler& self = required(batch, "batch").self;
        required(bytes, "bytes") =
            self.output_bytes(to_clips(clips, count, to_clip), to_options(options));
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
