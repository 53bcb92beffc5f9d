// What a sample-rate conversion should do, wherever it runs.
#pragma once

#include <cstdint>
#include <optional>

namespace sincline {

inline constexpr std::int64_t max_rate = 12'000'000;  ///< Hz. The least is 1.
inline constexpr std::int64_t max_ratio = 1024;       ///< Either way.
inline constexpr int max_channels = 1024;

/// The passband is flat within 0.1 dB, and is given as a share of the lower Nyquist frequency.
/// Junk is all that the conversion adds: aliases, images and rounding.
enum class Quality : std::uint8_t {
    fast,  ///< Passband 80%, junk below -90 dB.
    high,  ///< Passband 93%, junk below -125 dB.
    best,  ///< Passband 97%, junk below -170 dB. Computed in double.
};

enum class Phase : std::uint8_t {
    linear,   ///< Every frequency keeps its time exactly.
    minimum,  ///< Almost no delay or pre-ringing. An impulse's peak keeps its time.
};

/// Values of out / in, within max_ratio either way.
struct RatioRange {
    double least = 0;
    double most = 0;
};

struct ResampleSpec {
    std::int64_t in_rate = 0;   ///< Hz.
    std::int64_t out_rate = 0;  ///< Hz.
    Quality quality = Quality::high;
    Phase phase = Phase::linear;
    /// Lets set_ratio() move the ratio within this range, which must hold the rates' own. The
    /// stream then always filters, with the delay that `least` needs. A range narrower than 1%, or
    /// one from 1 up, is much quicker than others, since its filter need not follow the ratio.
    std::optional<RatioRange> variable{};
};

}  // namespace sincline
