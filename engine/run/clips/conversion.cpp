#include "engine/run/clips/conversion.hpp"

#include <array>
#include <charconv>
#include <string>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"

namespace sincline::detail {
namespace {

/// The shortest text that means it, in any locale.
std::string text(double value) {
    std::array<char, 32> digits{};
    const bool plain = value > 1e-6 && value < 1e15;
    char* end = digits.data() + digits.size();
    const auto format = plain ? std::chars_format::fixed : std::chars_format::general;
    return {digits.data(), std::to_chars(digits.data(), end, value, format).ptr};
}

Fraction exact(const char* setting, double value, double least, double most) {
    if (value >= least && value <= most) return Fraction::simplest(value);
    throw ConfigError{std::string{setting} + " is " + text(value) + ", but must be from " +
                      text(least) + " to " + text(most)};
}

template <class Describe>
Fraction within_limit(Fraction ratio, Describe describe) {
    if (ratio.up <= ratio.down * max_ratio && ratio.down <= ratio.up * max_ratio) return ratio;
    throw ConfigError{"the ratio of " + describe() + " is too large; it may be at most " +
                      std::to_string(max_ratio) + " either way"};
}

Fraction ratio_of(const Rates& rates, Frames) {
    const Fraction in = exact("the input rate in Hz", rates.in, 1, max_rate);
    const Fraction out = exact("the output rate in Hz", rates.out, 1, max_rate);
    return within_limit(Fraction::reduced(out.up * in.down, out.down * in.up),
                        [&] { return text(rates.in) + " Hz to " + text(rates.out) + " Hz"; });
}

Fraction ratio_of(const Scale& scale, Frames) {
    return exact("the scale", scale.factor, 1.0 / max_ratio, max_ratio);
}

Fraction ratio_of(const Length& length, Frames input_frames) {
    require_range("the output length", length.frames, 0, max_clip_frames);
    if (length.frames == 0) return {};
    if (input_frames == 0) {
        throw ConfigError{"the input is empty, so it cannot give " + std::to_string(length.frames) +
                          " frames"};
    }
    return within_limit(Fraction::reduced(length.frames, input_frames), [&] {
        return std::to_string(input_frames) + " frames to " + std::to_string(length.frames);
    });
}

}  // namespace

Resolved resolve(const Conversion& conversion, Frames input_frames) {
    const FloatScope float_scope;
    require_range("the input length", input_frames, 0, max_clip_frames);
    const Fraction ratio =
        std::visit([&](const auto& given) { return ratio_of(given, input_frames); }, conversion);
    const auto* length = std::get_if<Length>(&conversion);
    const Frames frames = length ? length->frames : ratio.scale_up(input_frames);
    require_range("the output length", frames, 0, max_clip_frames);
    return {ratio, frames};
}

}  // namespace sincline::detail

sincline::Frames sincline::output_frames(const Conversion& conversion, Frames input_frames) {
    return detail::resolve(conversion, input_frames).output_frames;
}
