#include "engine/generate/chunk.hpp"

#include <string>

#include "engine/core/checks.hpp"
#include "engine/device/location.hpp"

namespace sincline::detail::generate {
namespace {

/// How many runs of `width` values each row has.
Frames checked_length(const ArrayView& view, const std::string& what, SampleType type,
                      std::int64_t voices, int width, Runtime& runtime) {
    require_known(view.type);
    if (view.type != type) {
        throw ConfigError{what + " must be " + name(type) + ", not " + name(view.type)};
    }
    if (view.rows != voices) {
        throw ConfigError{what + " must have a row for each of the " + std::to_string(voices) +
                          " streams, not " + std::to_string(view.rows)};
    }
    if (view.frames < 0 || view.frames % width != 0) {
        throw ConfigError{"a row of " + what + " has " + std::to_string(view.frames) +
                          " values, but must have a multiple of " + std::to_string(width)};
    }
    if (view.frames == 0 || voices == 0) return view.frames / width;
    if (view.frames > 1 && view.frame_stride != 1) {
        throw ConfigError{"the values in a row of " + what + " must follow each other"};
    }
    if (view.data == nullptr) throw ConfigError{"there is no memory for " + what};
    if (reinterpret_cast<std::uintptr_t>(view.data) % sample_bytes(type) != 0) {
        throw ConfigError{what + " must be aligned for " + name(type)};
    }
    if (const Location place = checked(view.location); place != Location{}) {
        if (place != runtime.location()) {
            throw ConfigError{"the generator works on " + describe(runtime.location()) +
                              ", so it cannot take " + what + " from " + describe(place)};
        }
        runtime.check_address(view.data, what);
    }
    return view.frames / width;
}

}  // namespace

int checked_steps(const GeneratorChunk& chunk, std::int64_t voices, const Model& model,
                  Runtime& runtime) {
    using enum SampleType;
    require_range("the number of streams in a chunk", voices, 0, most_voices);
    Frames steps = 0;
    if (given(chunk.mel)) {
        if (given(chunk.conditioning)) {
            throw ConfigError{"a chunk takes mel frames or conditioning, but not both"};
        }
        const std::optional<MelRecipe>& mel = model.info.mel;
        if (!mel) throw ConfigError{"this model has no upsampler, so it cannot take mel frames"};
        steps = checked_length(chunk.mel, "the mel frames", float32, voices, mel->bands, runtime);
        require_range("the number of mel frames in a chunk", steps, 0, most_steps / mel->hop);
        steps *= mel->hop;
    } else if (given(chunk.conditioning)) {
        steps = checked_length(chunk.conditioning, "the conditioning", float32, voices,
                               model.conditioning_width(), runtime);
        require_range("the number of steps in a chunk", steps, 0, most_steps);
    }
    const auto one_for_each_step = [&](const ArrayView& view, const char* what, SampleType type) {
        if (!given(view) || checked_length(view, what, type, voices, 1, runtime) == steps) return;
        throw ConfigError{std::string{"a row of "} + what + " has " + std::to_string(view.frames) +
                          " values, but the chunk has " + std::to_string(steps) + " steps"};
    };
    one_for_each_step(chunk.selectors, "the selectors", float32);
    one_for_each_step(chunk.forced_codes, "the forced codes", int32);
    runtime.check_stream(chunk.stream);
    return static_cast<int>(steps);
}

}  // namespace sincline::detail::generate
