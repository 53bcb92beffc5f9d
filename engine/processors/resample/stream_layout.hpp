// The ways in which the CPU can resample a stream at a fixed ratio, and a model of their cost.
//
//     one stage    the preset's filter, in tiles
//     two stages   that filter between the lower rate and up to twice it, and a short bridge
//                  between there and the higher rate. The filter undoes the bridge's droop.
//     blocks       a batch's overlap-save, in blocks short enough for the delay
#pragma once

#include <sincline/resample_spec.hpp>

#include <bit>
#include <optional>
#include <vector>

#include "engine/chain/plan.hpp"
#include "engine/processors/resample/block_layout.hpp"

namespace sincline::detail {

/// A ratio of 2 or 1/2 is two filters at the lower rate, one for each phase of the higher. They lie
/// in neighbouring lanes. A tile's own input is summed directly, so there is no added delay, and
/// each earlier tile's is a product of spectra. At this size a matrix is the quickest transform.
struct Partitioned {
    static constexpr int frames = 16;  ///< Of the lower rate in a tile, and so its bins.
    static constexpr int pairs = 2 * frames;
    static constexpr int spectrum = 2 * pairs;  ///< [re, im][bin][phase]
    static constexpr int group = 4;             ///< Tiles that take each step together.

    // Where the tables lie among the taps. Time counts from a tile's middle, so that half of each
    // transform follows from the other half.
    static constexpr int forward = 0;                                ///< [frame / 2][spectrum]
    static constexpr int inverse = forward + frames / 2 * spectrum;  ///< [re, im][bin][pairs / 2]
    static constexpr int direct = inverse + frames * pairs;          ///< [frame][pairs]
    static constexpr int gains = direct + frames * pairs;            ///< [partition][spectrum]

    /// A channel's state is what the past adds to the next tile, and then a ring of spectra.
    [[nodiscard]] static constexpr unsigned ring(int partitions) {
        return std::bit_ceil(static_cast<unsigned>(partitions + group));
    }
    [[nodiscard]] static constexpr Frames state(int partitions) {
        return pairs + Frames{ring(partitions)} * spectrum;
    }
};

/// A tile is `width` neighbouring outputs, which share each load of input. Its taps are `rows` of
/// four vectors, and a row holds `depth` taps for each output that the vectors have room for.
/// Where they take too long to repeat, each is a polynomial in the time of the tile's first output.
struct TileLayout {
    static constexpr int vectors = 4;

    /// With this many segments for each frame of the lower rate, the polynomials err by less than
    /// -150 dB in float and -210 dB in double.
    static constexpr double segment_density = 12;
    [[nodiscard]] static constexpr int terms(std::size_t sample_bytes) {
        return sample_bytes == sizeof(float) ? 5 : 7;
    }

    Ratio ratio;
    /// An output at input time t reads from floor(t) - behind + 1 to floor(t) + ahead.
    int behind = 0, ahead = 0;
    double stretch = 1;  ///< Input frames for each of the lower rate.
    int lanes = 0;
    int depth = 0;  ///< 16 bytes' worth, or a whole vector's.
    int width = 0;
    int rows = 0;
    int period = 1;    ///< The tiles after which the taps repeat.
    int segments = 0;  ///< Not 0: the taps are polynomials, with this many for each input frame.
    bool is_bridge = false;
    /// Not 0: the ratio is 2 or 1/2, and the stage is as Partitioned says, with no rows.
    int partitions = 0;

    /// The outputs that a tile stores. Those past `width` are zero.
    [[nodiscard]] int room() const noexcept { return vectors * lanes / depth; }
    [[nodiscard]] Frames taps_in_tile() const noexcept { return Frames{rows} * vectors * lanes; }
};

/// A Kaiser-windowed sinc that is 6 dB down at the lower Nyquist frequency.
struct BridgeShape {
    Ratio middle;       ///< The rate between the stages, over the lower one.
    double length = 0;  ///< In frames of the lower rate.
    double beta = 0;
};

/// With neither tiles nor blocks, it is the polyphase filter of a ResamplePlan.
struct StreamLayout {
    std::vector<TileLayout> tiles{};
    BridgeShape bridge{};
    std::optional<BlockLayout> blocks{};
    Frames lookahead = 0;  ///< As in Timing.
    double cost = 0;       ///< About the cycles for each input sample.
};

/// [control] All that keep to ResamplerConfig::max_delay, cheapest first. `least` is the plan's
/// timing. The channels play no part, so that a channel's bits do not depend on its neighbours.
[[nodiscard]] std::vector<StreamLayout> stream_layouts(const ResampleSpec& spec,
                                                       const Timing& least,
                                                       std::optional<double> max_delay);

}  // namespace sincline::detail
