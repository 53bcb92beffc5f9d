// Checks of what callers pass in.
#pragma once

#include <sincline/audio_view.hpp>
#include <sincline/resample_spec.hpp>

#include <cstdint>

namespace sincline::detail {

/// [control] Throws a ConfigError that names the setting, its value and its range.
void require_range(const char* setting, std::int64_t value, std::int64_t least, std::int64_t most);

/// [control] Throws ConfigError unless both are enumerators.
void require_filter(Quality quality, Phase phase);

/// [audio] Whether both views can be used with a stream of these channels.
[[nodiscard]] Status check_views(ConstAudioView in, ConstAudioView out, int inputs,
                                 int outputs) noexcept;
[[nodiscard]] inline Status check_views(ConstAudioView in, ConstAudioView out,
                                        int channels) noexcept {
    return check_views(in, out, channels, channels);
}

}  // namespace sincline::detail
