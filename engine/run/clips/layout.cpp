#include "engine/run/clips/layout.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/ratio.hpp"
#include "engine/device/location.hpp"
#include "engine/run/clips/conversion.hpp"

namespace sincline::detail {
namespace {

FrameRange input_frames(const Clip& clip) {
    require_range("the input length", clip.input.frames, 0, max_clip_frames);
    if (!clip.excerpt) return {0, clip.input.frames};
    require_range("the excerpt's clip length", clip.excerpt->clip_frames, clip.input.frames,
                  max_clip_frames);
    require_range("the excerpt's first frame", clip.excerpt->first, 0,
                  clip.excerpt->clip_frames - clip.input.frames);
    return {clip.excerpt->first, clip.excerpt->first + clip.input.frames};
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

void require_same_place(Location place, Location first) {
    if (place == first) return;
    throw ConfigError{"it lies on " + describe(place) + ", but clip 0 lies on " + describe(first)};
}

bool overlaps(const ClipSpan& span, std::int64_t rows, const void* buffer, std::size_t bytes) {
    const Wide size = sample_bytes(span.type);
    const Wide down = Wide{rows - 1} * span.row_stride * size;
    const Wide along = Wide{span.frames.size() - 1} * span.frame_stride * size;
    const Wide first = reinterpret_cast<std::uintptr_t>(span.data);
    const Wide begin = reinterpret_cast<std::uintptr_t>(buffer);
    return first + std::min<Wide>(down, 0) + std::min<Wide>(along, 0) < begin + bytes &&
           first + std::max<Wide>(down, 0) + std::max<Wide>(along, 0) + size > begin;
}

void check_memory(const ClipSpan& span, std::int64_t rows, const std::string& what,
                  const std::optional<Buffer>& results) {
    if (span.data == nullptr) throw ConfigError{what + " has frames but no memory"};
    if (reinterpret_cast<std::uintptr_t>(span.data) % sample_bytes(span.type) != 0) {
        throw ConfigError{what + " is not aligned for " + name(span.type)};
    }
    if (results && overlaps(span, rows, results->data, results->bytes)) {
        throw ConfigError{what + " overlaps the buffer for the results"};
    }
}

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
            require_same_place(place, input);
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
