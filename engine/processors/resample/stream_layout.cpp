#include "engine/processors/resample/stream_layout.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "engine/processors/resample/prototype.hpp"
#include "engine/processors/resample/tables.hpp"
#include "engine/processors/resample/tile_kernels.hpp"

namespace sincline::detail {
namespace {

constexpr double default_added_seconds = 1.2e-3;
constexpr double usual_block = 64;  // input frames, for which the costs are reckoned
constexpr double call_cycles = 100;
constexpr double cached_bytes = 32e3, most_table_bytes = 600e3;
constexpr int most_float_rows = 128;  // a longer sum would round by more than `high` allows
constexpr Frames most_block_frames = 1 << 16;

/// A stage, and the cycles that one of its tiles takes.
struct CostedTile {
    TileLayout layout;
    double cycles = 0;
    double early_cycles = cycles;  // before all its input has come

    [[nodiscard]] double for_each_output() const { return cycles / layout.width; }
};

class StreamPlanner {
public:
    StreamPlanner(const ResampleSpec& spec, const Timing& least, std::optional<double> max_delay)
        : spec_{spec},
          least_{least},
          prototype_{Prototype::of(spec.quality, spec.phase)},
          bytes_{static_cast<int>(sample_bytes(working_type(spec.quality)))},
          lanes_{tile_vector_bytes() / bytes_},
          even_{!max_delay} {
        const auto in_frames = [&](double seconds) {
            return static_cast<Frames>(std::min(seconds, 1e6) * static_cast<double>(spec.out_rate));
        };
        // Whoever chooses minimum phase wants little delay.
        const double added = spec.phase == Phase::linear ? default_added_seconds : 0;
        const Frames latency = max_delay ? in_frames(*max_delay)
                                         : least.ratio.ceil(least.lookahead) + in_frames(added);
        most_lookahead_ = std::max(least.lookahead, least.ratio.inverse().floor(latency));
    }

    std::vector<StreamLayout> layouts() && {
        add_polyphase();
        if (lanes_ > 1) {
            add_one_stage();
            add_two_stages();
        }
        if (!even_) add_blocks();
        std::ranges::sort(found_, {}, [](const StreamLayout& layout) {
            return std::pair{layout.cost, layout.lookahead};
        });
        return std::move(found_);
    }

private:
    void add_polyphase() {
        const bool blended =
            fixed_shape(prototype_, working_type(spec_.quality), least_.ratio).filter.knots > 0;
        const double vectors = static_cast<double>(least_.window) / lanes_ * (blended ? bytes_ : 1);
        found_.push_back({.lookahead = least_.lookahead,
                          .cost = 6 + least_.ratio.to_double() * (8 + 1.5 * vectors)});
    }

    /// The cheapest width at each depth. `lead` and `trail` are in frames of the lower rate, and
    /// `share` is the stage's output for each frame of the stream's input.
    [[nodiscard]] std::vector<CostedTile> tiles(Ratio ratio, double lead, double trail,
                                                double stretch, double share) const {
        std::vector<CostedTile> best;
        const TileLayout filter{.ratio = ratio,
                                .behind = static_cast<int>(std::ceil(trail * stretch)),
                                .ahead = static_cast<int>(std::ceil(lead * stretch)),
                                .stretch = stretch,
                                .lanes = lanes_};
        if (ratio.up * ratio.down == 2) best.push_back(partitioned(filter));
        for (const int depth : {16 / bytes_, lanes_}) {
            TileLayout tile = filter;
            tile.depth = depth;
            std::optional<CostedTile> least;
            const auto consider = [&](const TileLayout& form) {
                const auto found = costed(form, usual_block * share / form.width);
                if (found && (!least || found->for_each_output() < least->for_each_output())) {
                    least = found;
                }
            };
            for (tile.width = tile.room(); 4 * tile.width >= 3 * tile.room(); --tile.width) {
                tile.period = static_cast<int>(ratio.up / std::gcd(ratio.up, Frames{tile.width}));
                consider(tile);
            }
            if (!least) consider(with_polynomials(tile));
            if (least) best.push_back(*least);
            if (depth == lanes_) break;
        }
        return best;
    }

    [[nodiscard]] static TileLayout with_polynomials(TileLayout tile) {
        tile.width = tile.room();
        tile.period = 1;
        tile.segments = static_cast<int>(std::ceil(TileLayout::segment_density / tile.stretch));
        // A tap that is in use anywhere in a segment is in use throughout it.
        ++tile.ahead;
        return tile;
    }

    /// Nothing if it is too large. `in_block` is how many tiles a usual block gives.
    [[nodiscard]] std::optional<CostedTile> costed(TileLayout tile, double in_block) const {
        const Frames window = tile.behind + tile.ahead + span(tile);
        tile.rows = static_cast<int>(divide_up(window, tile.depth));
        const int terms = tile.segments > 0 ? TileLayout::terms(bytes_) : 1;
        const double table = static_cast<double>(tile.taps_in_tile()) * bytes_ * terms *
                             std::max(tile.period, tile.segments);
        if (table > most_table_bytes) return {};
        if (bytes_ == sizeof(float) && tile.rows > most_float_rows) return {};

        // Tiles with the same taps run side by side, bound by the multiplies. A tile on its own
        // waits for each sum, and for its taps if they have left the first-level cache.
        const double alone = table > cached_bytes && lanes_ * bytes_ > 32 ? 6 : 4;
        const double row = terms > 1          ? (alone - 1.5) * terms
                           : tile.period == 1 ? std::max(2.2, alone / std::max(in_block, 1.0))
                                              : alone;
        const double cycles = tile.rows * row + (tile.depth == lanes_ ? 10 : 6);
        return CostedTile{tile, cycles, std::max(cycles, 4.0 * tile.rows)};
    }

    [[nodiscard]] CostedTile partitioned(TileLayout tile) const {
        const Frames taps = divide_up(tile.behind + tile.ahead, tile.ratio.down);
        tile.partitions = static_cast<int>(divide_up(taps - 1, Partitioned::frames));
        tile.width = static_cast<int>(Partitioned::frames * tile.ratio.up);
        const double vectors = static_cast<double>(Partitioned::pairs) / lanes_;
        return {tile, 30 + vectors * (24 + 2.2 * tile.partitions), 10 + 6 * vectors};
    }

    /// The input frames from a tile's first output to its last.
    [[nodiscard]] static Frames span(const TileLayout& tile) {
        return tile.ratio.inverse().ceil(tile.width - 1);
    }

    /// A stage that may not wait for a whole tile's input computes that tile again in the next
    /// call.
    void add_tiles(std::initializer_list<CostedTile> stages, BridgeShape bridge) {
        StreamLayout layout{.bridge = bridge};
        Ratio done;
        Frames spans = 0;
        double again = 0, longest = 0;
        for (const auto& [tile, cycles, early_cycles] : stages) {
            layout.lookahead += done.inverse().ceil(tile.ahead);
            spans += done.inverse().ceil(span(tile));
            done = Ratio::of_rates(done.down * tile.ratio.down, done.up * tile.ratio.up);
            const double per_input = cycles * done.to_double() / tile.width;
            layout.cost += per_input + 30 / usual_block;
            again += early_cycles + 20;
            longest = std::max(longest, cycles);
        }
        const Frames spare = std::min(most_lookahead_ - layout.lookahead, spans);
        if (spare < 0) return;
        if (even_ && longest > 1.5 * usual_block * layout.cost + call_cycles) return;
        layout.lookahead += spare;
        layout.cost += again * static_cast<double>(spans - spare) /
                       (static_cast<double>(spans + 1) * usual_block);
        for (const CostedTile& stage : stages) layout.tiles.push_back(stage.layout);
        found_.push_back(std::move(layout));
    }

    void add_one_stage() {
        const Ratio ratio = least_.ratio;
        const double stretch = std::max(ratio.inverse().to_double(), 1.0);
        for (const auto& tile :
             tiles(ratio, prototype_.lead(), prototype_.trail(), stretch, ratio.to_double())) {
            add_tiles({tile}, {});
        }
    }

    void add_two_stages() {
        // What `fast` leaks is loud enough for a bridge to change it measurably.
        if (spec_.quality == Quality::fast) return;
        for (int down = 1; down <= 16; ++down) {
            for (int up = down + divide_up(down, 8); up <= 2 * down; ++up) {
                // The filter's taps must repeat with each tile.
                const int term = least_.ratio.up > least_.ratio.down ? up : down;
                if (std::gcd(up, down) == 1 && term <= 16) add_two_stages({up, down});
            }
        }
    }

    void add_two_stages(Ratio middle) {
        // Its stopband begins where the first image does, at -148 dB in float and -200 dB in
        // double.
        const double beta = bytes_ == sizeof(float) ? 15.5 : 21.0;
        const double length = std::hypot(beta / std::numbers::pi, 1.0) / (middle.to_double() - 1);
        const BridgeShape bridge{middle, std::ceil(length * 8) / 8, beta};
        // Undoing the droop spreads the filter a little, which matters where it begins abruptly.
        const double half = bridge.length / 2, spread = spec_.phase == Phase::linear ? 0 : 2 * half;
        const double lead = prototype_.lead() + spread, trail = prototype_.trail();

        const Ratio ratio = least_.ratio;
        const bool rising = ratio.up > ratio.down;
        const Ratio sharp = rising ? middle : middle.inverse();
        const Ratio rest = Ratio::of_rates(ratio.down * sharp.up, ratio.up * sharp.down);
        if (rest.up == rest.down) return;
        const double sharp_stretch = rising ? 1 : middle.to_double();
        const double stretch = (rising ? middle : ratio.inverse()).to_double();
        const double whole = ratio.to_double();
        const auto filters =
            tiles(sharp, lead, trail, sharp_stretch, rising ? sharp.to_double() : whole);
        for (CostedTile link :
             tiles(rest, half, half, stretch, rising ? whole : rest.to_double())) {
            link.layout.is_bridge = true;
            for (const CostedTile& filter : filters) {
                rising ? add_tiles({filter, link}, bridge) : add_tiles({link, filter}, bridge);
            }
        }
    }

    void add_blocks() {
        const Fraction ratio{least_.ratio.up, least_.ratio.down};
        const ClipFilter filter{spec_.quality, spec_.phase};
        for (const BlockLayout& kind :
             {BlockLayout{ratio, filter}, BlockLayout::interpolating(ratio, filter)}) {
            int last_size = 0;
            for (int step = 0; step <= 30; ++step) {  // from 1.5 windows to 11.4
                const BlockLayout blocks = kind.spanning(1.5 * std::pow(1.07, step));
                const Frames lookahead = blocks.input({0, 1}).end;
                const Frames outputs = blocks.first_output(2);
                if (lookahead > most_lookahead_) break;
                if (std::max(lookahead, outputs) > most_block_frames) break;
                if (blocks.shape().in_size == last_size) continue;
                last_size = blocks.shape().in_size;
                found_.push_back({.blocks = blocks,
                                  .lookahead = lookahead,
                                  .cost = block_cycles(blocks.shape(), outputs)});
            }
        }
    }

    /// For each input frame.
    [[nodiscard]] double block_cycles(const BlockShape& shape, Frames outputs) const {
        const auto transform = [&](double size) {
            const double uncached = 4 * size * bytes_ > cached_bytes ? 1.2 : 1;
            return uncached * (size * (2.2 * std::log2(size) + 6) / lanes_ + 200);
        };
        const double ratio = least_.ratio.to_double(), words = bytes_ / 4.0;
        const double inputs = static_cast<double>(outputs) / ratio;
        return (transform(shape.in_size) + transform(shape.out_size)) / inputs +
               (shape.interpolated ? 4 * words * words * ratio : 0) +
               (shape.decimation > 1 ? (1 + 8.0 / shape.decimation) * words : 0);
    }

    const ResampleSpec& spec_;
    const Timing& least_;
    const Prototype& prototype_;
    int bytes_, lanes_;
    bool even_;  // no block may cost much more than another
    Frames most_lookahead_ = 0;
    std::vector<StreamLayout> found_;
};

}  // namespace

std::vector<StreamLayout> stream_layouts(const ResampleSpec& spec, const Timing& least,
                                         std::optional<double> max_delay) {
    return StreamPlanner{spec, least, max_delay}.layouts();
}

}  // namespace sincline::detail
