// Checks of what callers pass in.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/resample_spec.hpp>

#include <cstdint>
#include <string_view>

namespace sincline::detail {

/// [control] Throws a ConfigError that names the setting, its value and its range.
void require_range(const char* setting, std::int64_t value, std::int64_t least, std::int64_t most);

/// [control] The same for a real number. No range holds NaN.
void require_within(std::string_view setting, double value, double least, double most);

/// [control] The channels that `what`, such as "a filter", makes of so many, if each of its
/// instances takes `inputs` and gives `outputs`. Throws ConfigError.
[[nodiscard]] int outputs_of_instances(const char* what, int channels, int inputs, int outputs);

/// [control] Throws ConfigError unless both are enumerators.
void require_filter(Quality quality, Phase phase);

/// [audio] Whether both views can be used with a stream of these channels.
[[nodiscard]] Status check_views(const ConstAudioView& in, const AudioView& out, int inputs,
                                 int outputs) noexcept;
[[nodiscard]] inline Status check_views(const ConstAudioView& in, const AudioView& out,
                                        int channels) noexcept {
    return check_views(in, out, channels, channels);
}

}  // namespace sincline::detail
