#include "engine/processors/resample/tile_table.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <numbers>
#include <tuple>
#include <vector>

#include "engine/core/shared_cache.hpp"
#include "engine/fft/fft.hpp"
#include "engine/processors/resample/fit.hpp"
#include "engine/processors/resample/prototype.hpp"

namespace sincline::detail {
namespace {

/// The preset's filter less the bridge's droop, at `density` points a frame of the lower rate.
/// Times before zero lie at the end.
std::vector<double> without_droop(const Prototype& preset, const Prototype& bridge, int density) {
    const double frames = preset.lead() + preset.trail() + 12 * bridge.lead() + 32;
    const auto size = static_cast<int>(std::bit_ceil(static_cast<unsigned>(frames * density)));
    const RealFft<double> fft{size};
    const int bins = fft.bins();
    std::vector<double> samples(size), scratch(size), filter(2 * bins), droop(2 * bins);
    const auto transform = [&](const Prototype& of, std::vector<double>& spectrum) {
        std::ranges::fill(samples, 0);
        for (auto i = static_cast<int>(-of.lead() * density); i < of.trail() * density; ++i) {
            samples[(i + size) % size] = of(static_cast<double>(i) / density);
        }
        fft.forward(samples.data(), {spectrum.data(), &spectrum[bins]}, scratch.data());
    };
    transform(preset, filter);
    transform(bridge, droop);
    for (int k = 0; k < bins; ++k) {
        // Past the lower Nyquist frequency, where the bridge passes a half, the lift dies away.
        const double gain = droop[k] / density, held = std::max(gain, 0.35);
        for (const int part : {0, bins}) filter[part + k] *= gain / (held * held * size);
    }
    fft.inverse({filter.data(), &filter[bins]}, samples.data(), scratch.data());
    return samples;
}

template <class T, class Tap>
void fill_partitions(TileTable<T>& table, const Tap& tap) {
    constexpr int frames = Partitioned::frames, pairs = Partitioned::pairs;
    const TileLayout& layout = table.layout;
    const bool rising = layout.ratio.up == 2;
    table.taps = Aligned<T>(Partitioned::gains + layout.partitions * Partitioned::spectrum);
    const auto put = [&](int place, double value) {
        table.taps.data()[place] = static_cast<T>(value);
    };
    // The filter of one phase, from the newest input back.
    const auto filter = [&](int phase, int back) {
        const int age = rising ? back : 2 * back + 1 - phase;
        if (back < 0 || age >= layout.behind + layout.ahead) return 0.0;
        return tap(rising ? 2 * (age - layout.ahead) + phase : age - layout.ahead);
    };
    for (int lane = 0; lane < pairs; ++lane) {
        const int index = lane / 2, phase = lane % 2;
        // With bins at odd multiples of half their spacing, none is purely real.
        const auto turn = [&](double time) {
            return std::polar(1.0, -std::numbers::pi * (index + 0.5) / frames * time);
        };
        const auto put_bin = [&](int place, std::complex<double> value) {
            put(place + lane, value.real());
            put(place + pairs + lane, value.imag());
        };
        for (int j = 0; j < frames / 2; ++j) {
            const auto root = turn(j - (frames - 1) / 2.0);
            put_bin(Partitioned::forward + j * Partitioned::spectrum, root);
            put(Partitioned::inverse + index * frames + 2 * j + phase, root.real());
            put(Partitioned::inverse + (frames + index) * frames + 2 * j + phase, root.imag());
        }
        for (int j = 0; j < frames; ++j) {
            put(Partitioned::direct + j * pairs + lane, filter(phase, index - j));
        }
        std::vector<std::complex<double>> gains(layout.partitions);
        for (int lag = 1 - frames; lag < frames; ++lag) {
            const auto root = turn(lag) / double{frames};
            for (int p = 0; p < layout.partitions; ++p) {
                gains[p] += filter(phase, (p + 1) * frames + lag) * root;
            }
        }
        for (int p = 0; p < layout.partitions; ++p) {
            put_bin(Partitioned::gains + p * Partitioned::spectrum, gains[p]);
        }
    }
}

/// Calls put(place, output, frame) for each of a tile's taps, where `frame` counts from the tile's
/// own, and `place` is in the first of each row's `terms`.
template <class Put>
void for_each_tap(const TileLayout& layout, Frames part, int terms, const Put& put) {
    const Frames row = Frames{TileLayout::vectors} * layout.lanes * terms;
    for (Frames output = 0; output < layout.width; ++output) {
        const Frames first = (part + output * layout.ratio.down) / layout.ratio.up;
        for (Frames i = first; i < first + layout.behind + layout.ahead; ++i) {
            const std::div_t place = std::div(static_cast<int>(i), layout.depth);
            put(place.quot * row + output * layout.depth + place.rem, output,
                i + 1 - layout.behind);
        }
    }
}

template <class T, class Tap>
void fill_period(TileTable<T>& table, const Tap& tap) {
    const TileLayout& layout = table.layout;
    table.taps = Aligned<T>(layout.period * layout.taps_in_tile());
    std::fill_n(table.taps.data(), table.taps.size(), T{0});
    TilePlace tile;
    do {
        T* const taps = table.taps.data() + tile.phase * layout.taps_in_tile();
        for_each_tap(layout, tile.part, 1, [&](Frames place, Frames output, Frames frame) {
            taps[place] = static_cast<T>(
                tap(tile.part + output * layout.ratio.down - frame * layout.ratio.up));
        });
        table.grid.advance(tile);
    } while (tile.phase > 0);
}

template <class T>
void fill_polynomials(TileTable<T>& table, const Prototype& filter) {
    constexpr int terms = TileLayout::terms(sizeof(T));
    const TileLayout& layout = table.layout;
    const Frames size = terms * layout.taps_in_tile();
    const double step = layout.ratio.inverse().to_double();
    table.taps = Aligned<T>(layout.segments * size);
    std::fill_n(table.taps.data(), table.taps.size(), T{0});
    for (Frames segment = 0; segment < layout.segments; ++segment) {
        const Frames part = divide_up(segment * layout.ratio.up, layout.segments);
        for_each_tap(layout, part, terms, [&](Frames place, Frames output, Frames frame) {
            const double time = static_cast<double>(output) * step - static_cast<double>(frame);
            T* tap = table.taps.data() + segment * size + place;
            for (const double term : fit<terms>([&](double t) {
                     const double start =
                         (static_cast<double>(segment) + 0.5 + t) / layout.segments;
                     return filter((start + time) / layout.stretch) / layout.stretch;
                 })) {
                *tap = static_cast<T>(term);
                tap += TileLayout::vectors * layout.lanes;
            }
        });
    }
}

template <class T>
std::shared_ptr<const TileTable<T>> make_tiles(ClipFilter filter, const TileLayout& layout,
                                               const BridgeShape& shape) {
    auto table = std::make_shared<TileTable<T>>();
    table->layout = layout;
    table->grid = TileGrid{layout};
    // tap(n) is the filter n / up input frames after its peak.
    const auto fill = [&](const auto& tap) {
        layout.partitions > 0 ? fill_partitions(*table, tap) : fill_period(*table, tap);
    };
    const double stretch = layout.stretch;
    const Prototype& preset = Prototype::of(filter.quality, filter.phase);
    std::optional<Prototype> bridge;
    if (shape.length > 0) bridge = Prototype::kaiser(shape.length, shape.beta, 1);
    const Prototype& own = bridge.has_value() ? *bridge : preset;
    if (bridge && !layout.is_bridge) {
        const auto taps = without_droop(preset, *bridge, static_cast<int>(shape.middle.up));
        fill([&](Frames n) { return taps[divide(n, std::ssize(taps)).remainder] / stretch; });
    } else if (layout.segments > 0) {
        fill_polynomials(*table, own);
    } else {
        const double spacing = 1 / (static_cast<double>(layout.ratio.up) * stretch);
        fill([&](Frames n) { return own(static_cast<double>(n) * spacing) / stretch; });
    }
    return table;
}

}  // namespace

TileGrid::TileGrid(const TileLayout& layout)
    : up{layout.ratio.up},
      first{layout.partitions > 0 ? layout.ahead + 1 - layout.ratio.down : 1 - layout.behind},
      step{layout.ratio.inverse().scale(layout.width)},
      last{layout.ratio.inverse().scale(layout.width - 1)},
      period{layout.period} {
    last.quotient += layout.ahead + 1;
}

template <class T>
std::shared_ptr<const TileTable<T>> TileTable<T>::of(ClipFilter filter, const TileLayout& layout,
                                                     const BridgeShape& bridge) {
    const auto key =
        std::tuple{filter.quality,   filter.phase,     layout.ratio.up,   layout.ratio.down,
                   layout.lanes,     layout.depth,     layout.width,      layout.stretch,
                   layout.is_bridge, bridge.middle.up, bridge.middle.down};
    static SharedCache<std::remove_const_t<decltype(key)>, const TileTable> tables;
    return tables.get(key, [&] { return make_tiles<T>(filter, layout, bridge); });
}

template struct TileTable<float>;
template struct TileTable<double>;

}  // namespace sincline::detail
