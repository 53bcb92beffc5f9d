#include "engine/batch/layout.hpp"

#include <algorithm>
#include <string>

#include "engine/array/location.hpp"
#include "engine/batch/conversion.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/ratio.hpp"

namespace sincline::detail {
namespace {

/// More than any machine holds, and few enough that no size or offset can overflow.
constexpr std::int64_t most_samples = std::int64_t{1} << 48;

FrameRange input_frames(const Clip& clip) {
    require_range("the input length", clip.input.frames, 0, max_clip_frames);
    if (!clip.excerpt) return {0, clip.input.frames};
    require_range("the excerpt's clip length", clip.excerpt->clip_frames, clip.input.frames,
                  max_clip_frames);
    require_range("the excerpt's first frame", clip.excerpt->first, 0,
                  clip.excerpt->clip_frames - clip.input.frames);
    return {clip.excerpt->first, clip.excerpt->first + clip.input.frames};
}

FrameRange wanted_frames(const std::optional<Range>& range, Frames whole) {
    if (!range) return {0, whole};
    if (range->first >= 0 && range->frames >= 0 && range->frames <= whole &&
        range->first <= whole - range->frames) {
        return {range->first, range->first + range->frames};
    }
    throw ConfigError{"the range is " + std::to_string(range->frames) + " frames from frame " +
                      std::to_string(range->first) + ", but the output " +
                      (whole == 0 ? "is empty" : "has " + std::to_string(whole) + " frames")};
}

ClipLayout lay_out(const Clip& clip, const BatchOptions& options) {
    const ArrayView& input = clip.input;
    require_known(input.type);
    if (input.type == SampleType::float16 || input.type == SampleType::bfloat16) {
        throw ConfigError{std::string{name(input.type)} +
                          " is for results only; convert the input to float32"};
    }
    require_range("the number of rows", input.rows, 0, most_samples);
    require_range("the row stride", input.row_stride, -most_samples, most_samples);
    require_range("the frame stride", input.frame_stride, -most_samples, most_samples);
    const FrameRange held = input_frames(clip);
    const Frames clip_frames = clip.excerpt ? clip.excerpt->clip_frames : input.frames;
    const Resolved resolved = resolve(clip.conversion, clip_frames);
    const FrameRange wanted = wanted_frames(clip.range, resolved.output_frames);
    if (Wide{input.rows} * std::max(held.size(), wanted.size()) > most_samples) {
        throw ConfigError{"it has more than 2^48 samples"};
    }
    const bool mixed = options.mono && input.rows > 1;
    const std::int64_t rows = mixed ? 1 : input.rows;
    return {.job = {.in = {const_cast<void*>(input.data), held, input.row_stride,
                           input.frame_stride, input.type},
                    .out = {nullptr, wanted, options.interleaved ? 1 : wanted.size(),
                            options.interleaved ? rows : 1, options.type.value_or(input.type)},
                    .rows = rows,
                    .mixed_rows = mixed ? input.rows : 1,
                    .ratio = resolved.ratio},
            .clip_frames = clip_frames};
}

}  // namespace

void blame_clip(std::size_t index, const ConfigError& error) {
    throw ConfigError{"clip " + std::to_string(index) + ": " + error.what()};
}

BatchLayout::BatchLayout(std::span<const Clip> given, const BatchOptions& options) {
    if (options.type) require_known(*options.type);
    clips.reserve(given.size());
    for (const Clip& clip : given) {
        try {
            const Location place = checked(clip.input.location);
            if (clips.empty()) input = place;
            if (place != input) {
                throw ConfigError{"it lies on " + describe(place) + ", but clip 0 lies on " +
                                  describe(input)};
            }
            ClipLayout layout = lay_out(clip, options);
            const auto size = static_cast<std::int64_t>(sample_bytes(layout.job.out.type));
            layout.offset = layout.empty() ? bytes : round_up(bytes, size);
            bytes = layout.offset + layout.job.rows * layout.job.out.frames.size() * size;
            if (bytes > 8 * most_samples) throw ConfigError{"the results pass 2^51 bytes"};
            alignment = std::max<std::size_t>(alignment, size);
            clips.push_back(layout);
        } catch (const ConfigError& error) {
            blame_clip(clips.size(), error);
        }
    }
    result = checked(options.location.value_or(input));
}

}  // namespace sincline::detail
