#include "engine/run/clips/layout.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "engine/core/checks.hpp"
#include "engine/device/location.hpp"

namespace sincline::detail {
namespace {

/// Whether a buffer shares memory with the stretch that holds these rows.
bool overlaps(const ClipSpan& span, std::int64_t rows, Buffer buffer) {
    const Wide size = sample_bytes(span.type);
    const Wide down = Wide{rows - 1} * span.row_stride * size;
    const Wide along = Wide{span.frames.size() - 1} * span.frame_stride * size;
    const Wide first = reinterpret_cast<std::uintptr_t>(span.data);
    const Wide begin = reinterpret_cast<std::uintptr_t>(buffer.data);
    return first + std::min<Wide>(down, 0) + std::min<Wide>(along, 0) < begin + buffer.bytes &&
           first + std::max<Wide>(down, 0) + std::max<Wide>(along, 0) + size > begin;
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

ClipInput::ClipInput(const ArrayView& view, const std::optional<Excerpt>& excerpt)
    : span{span_of(view)}, rows{view.rows}, clip_frames{view.frames} {
    require_known(view.type);
    require_range("the number of rows", view.rows, 0, most_samples);
    require_range("the row stride", view.row_stride, -most_samples, most_samples);
    require_range("the frame stride", view.frame_stride, -most_samples, most_samples);
    require_range("the input length", view.frames, 0, max_clip_frames);
    if (!excerpt) return;
    clip_frames = excerpt->clip_frames;
    require_range("the excerpt's clip length", clip_frames, view.frames, max_clip_frames);
    require_range("the excerpt's first frame", excerpt->first, 0, clip_frames - view.frames);
    span.frames = {excerpt->first, excerpt->first + view.frames};
}

void require_input_type(SampleType type) {
    if (type != SampleType::float16 && type != SampleType::bfloat16) return;
    throw ConfigError{std::string{name(type)} +
                      " is for results only; convert the input to float32"};
}

void require_feature_type(SampleType type) {
    using enum SampleType;
    if (type == float16 || type == bfloat16 || type == float32 || type == float64) return;
    throw ConfigError{std::string{"features are floats, and cannot be "} + name(type)};
}

void require_samples(Wide rows, Frames frames) {
    if (rows > most_samples || rows * frames > most_samples)
        throw ConfigError{"it has more than 2^48 samples"};
}

void check_memory(const ClipSpan& span, std::int64_t rows, const char* what,
                  const std::optional<Buffer>& results) {
    if (span.data == nullptr) throw ConfigError{std::string{what} + " has frames but no memory"};
    if (reinterpret_cast<std::uintptr_t>(span.data) % sample_bytes(span.type) != 0) {
        throw ConfigError{std::string{what} + " is not aligned for " + name(span.type)};
    }
    if (results && overlaps(span, rows, *results)) {
        throw ConfigError{std::string{what} + " overlaps the buffer for the results"};
    }
}

void blame_clip(std::size_t index, const ConfigError& error) {
    throw ConfigError{"clip " + std::to_string(index) + ": " + error.what()};
}

void BatchLayout::begin(std::size_t count, const BatchOptions& options) {
    if (options.type) require_known(*options.type);
    clips.reserve(count);
    stages_.reserve(count);
}

void BatchLayout::begin_clip(Location place) {
    place = checked(place);
    if (clips.empty()) gpu = input = place;
    if (place == input) return;
    throw ConfigError{"it lies on " + describe(place) + ", but clip 0 lies on " + describe(input)};
}

void BatchLayout::end_clip(const ClipSpec& spec, const BatchOptions& options) {
    const FrameRange wanted = wanted_frames(spec.range, spec.output_frames);
    const std::size_t first = std::exchange(first_stage_, stages_.size());
    std::int64_t rows = spec.input.rows;
    require_samples(rows, spec.input.span.frames.size());
    for (ClipNode& node : std::span{stages_}.subspan(first)) {
        const StageTraits& traits = node.stage->traits();
        rows = node.inputs.main == 0 ? spec.input.rows : stages_[first + node.inputs.main - 1].rows;
        const Wide made =
            traits.inputs == traits.outputs ? rows : Wide{rows / traits.inputs} * traits.outputs;
        require_samples(made, wanted.size());
        node.rows = rows = static_cast<std::int64_t>(made);
    }
    const ClipSpan out{nullptr, wanted, options.interleaved ? 1 : wanted.size(),
                       options.interleaved ? rows : 1, options.type.value_or(spec.type)};
    const auto size = static_cast<std::int64_t>(sample_bytes(out.type));
    const std::int64_t length = rows * wanted.size() * size;
    const std::size_t offset = length == 0 ? bytes : round_up(bytes, size);
    bytes = offset + length;
    if (bytes > 8 * most_samples) throw ConfigError{"the results pass 2^51 bytes"};
    alignment = std::max<std::size_t>(alignment, size);
    clips.push_back({spec.input, out, rows, spec.output_frames, offset, first,
                     stages_.size() - first, spec.from, spec.to});
}

void BatchLayout::end(const BatchOptions& options) {
    result = checked(options.location.value_or(input));
}

}  // namespace sincline::detail
