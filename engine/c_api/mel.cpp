#include "engine/c_api/mel.hpp"

#include "engine/c_api/boundary.hpp"
#include "engine/core/checks.hpp"

using namespace sincline;
using namespace sincline::detail::c_api;

namespace {

MelStyle to_style(sincline_mel_style style) {
    detail::require_range("the mel style", style, 0, SINCLINE_MEL_KALDI);
    return static_cast<MelStyle>(style);
}

MelRecipe to_recipe(const sincline_mel_recipe* given) {
    const sincline_mel_recipe r = read_struct(&required(given, "recipe"), "recipe");
    if (r.reserved_too != 0) throw ConfigError{"recipe.reserved_too must be 0"};
    return {r.sample_rate, r.bands,  r.hop,     r.offset, r.window,
            r.fft_size,    r.low_hz, r.high_hz, r.floor,  to_style(r.style)};
}

}  // namespace

sincline_mel_recipe detail::c_api::to_c(const MelRecipe& r) noexcept {
    return {sizeof(sincline_mel_recipe),
            r.sample_rate,
            r.bands,
            r.hop,
            r.offset,
            r.window,
            r.fft_size,
            0,
            r.low_hz,
            r.high_hz,
            r.floor,
            static_cast<sincline_mel_style>(r.style),
            0};
}

sincline_status sincline_mel_recipe_get(sincline_mel_style style, sincline_mel_recipe* recipe) {
    return guarded([&] { write_struct(to_c(MelRecipe::of(to_style(style))), recipe, "recipe"); });
}

sincline_status sincline_mel_frames(const sincline_mel_recipe* recipe, sincline_frames audio,
                                    sincline_frames* frames) {
    return guarded([&] { required(frames, "frames") = mel_frames(to_recipe(recipe), audio); });
}

sincline_status sincline_mel_features(const sincline_mel_recipe* recipe, const float* audio,
                                      size_t frames, float* features, size_t capacity) {
    return guarded([&] {
        require_pointer(audio, "audio", frames);
        require_pointer(features, "features", frames);
        const std::vector<float> made = mel_features(to_recipe(recipe), {audio, frames});
        if (capacity < made.size()) {
            throw Refusal{SINCLINE_OUTPUT_TOO_SMALL, "capacity is " + std::to_string(capacity) +
                                                         " values, but the features take " +
                                                         std::to_string(made.size())};
        }
        std::ranges::copy(made, features);
    });
}
