#include "engine/processors/resample/tile_kernels.hpp"

#include <cstring>

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/resample/tile_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/processors/resample/channel_group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace tiles {

#if HWY_TARGET == HWY_SCALAR
constexpr int vector_bytes = 0;

template <class T>
constexpr TileKernel<T> kernel = nullptr;
#else
constexpr int vector_bytes = lanes<float> * sizeof(float);
constexpr int vectors = TileLayout::vectors;
/// The tiles whose sums fit in registers together.
constexpr int most_tiles = HWY_ARCH_X86 && vector_bytes < 64 ? 3 : 4;

/// Tiles with the same taps: `Tiles` neighbours in each of `Channels`. Polynomials take `time`.
template <class T, int Depth, int Tiles, int Channels, int Terms = 1>
HWY_INLINE void run_together(const TileTable<T>& table, const TileJob<T>& job, const T* taps,
                             const T* in, T* out, T time = 0) {
    constexpr int count = Tiles * Channels, row_size = vectors * lanes<T>;
    const Tag<T> d;
    const std::ptrdiff_t end = std::ptrdiff_t{table.layout.rows} * Depth;
    const T* from[count];
    Vector<T> sums[count][vectors];
    for (int i = 0; i < count; ++i) {
        from[i] = in + i / Tiles * job.in_stride + i % Tiles * table.grid.step.quotient;
        for (Vector<T>& sum : sums[i]) sum = hn::Zero(d);
    }
    std::ptrdiff_t at = 0;
    do {
        Vector<T> x[count];
        for (int i = 0; i < count; ++i) {
            x[i] = in_register(Depth == lanes<T> ? hn::LoadU(d, from[i] + at)
                                                 : hn::LoadDup128(d, from[i] + at));
        }
        for (int v = 0; v < vectors; ++v) {
            auto row = hn::Load(d, taps + (Terms - 1) * row_size + v * lanes<T>);
            for (int term = Terms - 2; term >= 0; --term) {
                row = hn::MulAdd(row, hn::Set(d, time),
                                 hn::Load(d, taps + term * row_size + v * lanes<T>));
            }
            if constexpr (count > 1) row = in_register(row);
            for (int i = 0; i < count; ++i) sums[i][v] = hn::MulAdd(row, x[i], sums[i][v]);
        }
        taps += Terms * row_size;
    } while ((at += Depth) < end);
    const std::ptrdiff_t width = table.layout.width, stride = job.out_stride;
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
        add_lanes<T, vectors, Depth>(sums[i], out + i / Tiles * stride + i % Tiles * width);
    }
}

/// For a period of one tile. The groups are as even as can be, since a lone tile is slow.
template <class T, int Depth, int Channels, int Tiles = most_tiles / Channels>
HWY_INLINE void run_alike(const TileTable<T>& table, const TileJob<T>& job, const T* in, T* out,
                          int left) {
    for (; left >= Tiles && (Tiles < 3 || left != Tiles + 1); left -= Tiles) {
        run_together<T, Depth, Tiles, Channels>(table, job, table.taps.data(), in, out);
        in += Tiles * table.grid.step.quotient;
        out += Tiles * table.layout.width;
    }
    if constexpr (Tiles > 1) run_alike<T, Depth, Channels, Tiles - 1>(table, job, in, out, left);
}

template <class T, int Depth, int Channels>
HWY_NOINLINE HWY_FLATTEN void run_group(const TileTable<T>& table, const TileJob<T>& job,
                                        int channel) {
    const T* in = job.in + channel * job.in_stride;
    T* out = job.out + channel * job.out_stride;
    const TileLayout& layout = table.layout;
    if constexpr (2 * Channels <= most_tiles) {
        if (table.grid.step.remainder == 0) {
            return run_alike<T, Depth, Channels>(table, job, in, out, job.tiles);
        }
    }
    const TileGrid grid = table.grid;
    const T* const taps = table.taps.data();
    const std::ptrdiff_t size = layout.taps_in_tile(), width = layout.width;
    TilePlace tile = job.first;
    if (layout.segments == 0) {
        for (int left = job.tiles; left > 0; --left, out += width, grid.advance(tile)) {
            run_together<T, Depth, 1, Channels>(table, job, taps + tile.phase * size,
                                                in + tile.frame, out);
        }
        return;
    }
    constexpr int terms = TileLayout::terms(sizeof(T));
    const double segments_in_part = layout.segments / static_cast<double>(grid.up);
    for (int left = job.tiles; left > 0; --left, out += width, grid.advance(tile)) {
        const double time = static_cast<double>(tile.part) * segments_in_part;
        const auto segment = static_cast<int>(time);
        run_together<T, Depth, 1, Channels, terms>(table, job, taps + segment * terms * size,
                                                   in + tile.frame, out,
                                                   static_cast<T>(time - segment - 0.5));
    }
}

template <class T, int Depth, int Channels = most_tiles>
HWY_INLINE void run_groups(const TileTable<T>& table, const TileJob<T>& job, int channel = 0) {
    for (; channel + Channels <= job.channels; channel += Channels) {
        run_group<T, Depth, Channels>(table, job, channel);
    }
    if constexpr (Channels > 1) run_groups<T, Depth, (Channels + 1) / 2>(table, job, channel);
}

#define SINCLINE_UNROLL_TILE _Pragma("GCC unroll 16")

/// The steps that Partitioned describes.
template <class T, bool Rising>
struct Partitions : Partitioned {
    static constexpr int size = pairs / lanes<T>, half = size / 2;  // in vectors
    static constexpr int reads = Rising ? frames : pairs, writes = Rising ? pairs : frames;

    struct Spectra {
        T* ring;
        unsigned mask;
        T* operator[](unsigned slot) const { return ring + std::size_t{slot & mask} * spectrum; }
    };

    static HWY_INLINE Vector<T> load(const T* from, int vector) {
        return hn::Load(Tag<T>{}, from + vector * lanes<T>);
    }

    static HWY_INLINE void store(Vector<T> values, T* to, int vector) {
        hn::Store(values, Tag<T>{}, to + vector * lanes<T>);
    }

    static HWY_INLINE Vector<T> repeat_pair(const T* from) {
        if constexpr (sizeof(T) == sizeof(double)) {
            return hn::LoadDup128(Tag<T>{}, from);
        } else {
            double both = 0;
            std::memcpy(&both, from, sizeof both);
            return hn::BitCast(Tag<T>{}, hn::Set(Tag<double>{}, both));
        }
    }

    static HWY_INLINE Vector<T> reverse_pairs(Vector<T> values) {
        if constexpr (sizeof(T) == sizeof(double)) {
            return hn::ReverseBlocks(Tag<T>{}, values);
        } else {
            const Tag<double> d;
            return hn::BitCast(Tag<T>{}, hn::Reverse(d, hn::BitCast(d, values)));
        }
    }

    static HWY_INLINE Vector<T> input(const T* in, int frame) {
        return Rising ? hn::Set(Tag<T>{}, in[frame]) : repeat_pair(in + 2 * frame);
    }

    // Each step takes `Tiles` neighbours, which share each load from its table.

    template <int Tiles>
    static HWY_INLINE void transform(const T* table, const T* in, const Spectra& to,
                                     unsigned slot) {
        Vector<T> sums[Tiles][size];
        SINCLINE_UNROLL_TILE
        for (int part = 0; part < 2; ++part) {
            SINCLINE_UNROLL_TILE
            for (int j = 0; j < frames / 2; ++j) {
                Vector<T> x[Tiles];
                for (int t = 0; t < Tiles; ++t) {
                    const auto early = input(in + t * reads, j);
                    const auto late = input(in + t * reads, frames - 1 - j);
                    x[t] = part == 0 ? hn::Add(early, late) : hn::Sub(early, late);
                }
                add_row<Tiles, size>(table + j * spectrum + part * pairs, x, j == 0, sums);
            }
            for (int t = 0; t < Tiles; ++t) {
                for (int v = 0; v < size; ++v) store(sums[t][v], to[slot + t] + part * pairs, v);
            }
        }
    }

    /// From the oldest spectrum to the newest, which may still be on its way.
    template <int Tiles>
    static HWY_INLINE void multiply(const T* table, int partitions, const Spectra& from,
                                    unsigned slot, T (*bins)[spectrum]) {
        for (int re = 0, im = size; re < size; ++re, ++im) {
            Vector<T> sums[Tiles][4], x[Tiles][2];
            const auto fetch = [&](int t, unsigned at) HWY_ATTR {
                x[t][0] = in_register(load(from[at], re));
                x[t][1] = in_register(load(from[at], im));
            };
            for (auto& four : sums) {
                for (Vector<T>& sum : four) sum = hn::Zero(Tag<T>{});
            }
            unsigned at = slot + 1 - partitions;
            for (int t = 0; t + 1 < Tiles; ++t) fetch(t, at++);
#pragma GCC unroll 2
            for (const T* h = table + partitions * spectrum; h != table;) {
                h -= spectrum;
                fetch(Tiles - 1, at++);
                const Vector<T> gain[] = {in_register(load(h, re)), in_register(load(h, im))};
                for (int t = 0; t < Tiles; ++t) {
                    for (int i = 0; i < 4; ++i) {
                        sums[t][i] = hn::MulAdd(x[t][i / 2], gain[i % 2], sums[t][i]);
                    }
                    for (int i = 0; i < 2; ++i) x[t][i] = x[HWY_MIN(t + 1, Tiles - 1)][i];
                }
            }
            for (int t = 0; t < Tiles; ++t) {
                store(hn::Sub(sums[t][0], sums[t][3]), bins[t], re);
                store(hn::Add(sums[t][1], sums[t][2]), bins[t], im);
            }
        }
    }

    template <int Tiles>
    static HWY_INLINE void transform_back(const T* table, const T (*bins)[spectrum],
                                          T (*past)[pairs]) {
        Vector<T> sums[2][Tiles][half];  // the even part, and the odd
        SINCLINE_UNROLL_TILE
        for (int k = 0; k < frames; ++k) {
            SINCLINE_UNROLL_TILE
            for (int part = 0; part < 2; ++part) {
                const int row = part * frames + k;
                Vector<T> x[Tiles];
                for (int t = 0; t < Tiles; ++t) x[t] = repeat_pair(bins[t] + 2 * row);
                add_row<Tiles, half>(table + row * frames, x, k == 0, sums[part]);
            }
        }
        for (int t = 0; t < Tiles; ++t) {
            for (int v = 0; v < half; ++v) {
                store(hn::Add(sums[0][t][v], sums[1][t][v]), past[t], v);
                store(reverse_pairs(hn::Sub(sums[0][t][v], sums[1][t][v])), past[t], size - 1 - v);
            }
        }
    }

    template <int Tiles>
    static HWY_INLINE void finish(const T* table, const T* in, const T (*past)[pairs], T* out) {
        Vector<T> sums[Tiles][size];
        SINCLINE_UNROLL_TILE
        for (int j = 0; j < frames; ++j) {
            Vector<T> x[Tiles];
            for (int t = 0; t < Tiles; ++t) x[t] = input(in + t * reads, j);
            add_row<Tiles, size>(table + j * pairs, x, j == 0, sums, 2 * j / lanes<T>);
        }
        for (int t = 0; t < Tiles; ++t) {
            for (int v = 0; v < size; ++v) sums[t][v] = hn::Add(sums[t][v], load(past[t], v));
            add_lanes<T, size, Rising ? 1 : 2>(sums[t], out + t * writes);
        }
    }

    template <int Tiles, int Size>
    static HWY_INLINE void add_row(const T* row, const Vector<T>* x, bool first,
                                   Vector<T> (*sums)[Size], int zeros = 0) {
        SINCLINE_UNROLL_TILE
        for (int v = zeros; v < Size; ++v) {
            const auto taps = Tiles > 1 ? in_register(load(row, v)) : load(row, v);
            for (int t = 0; t < Tiles; ++t) {
                sums[t][v] = first ? hn::Mul(taps, x[t]) : hn::MulAdd(taps, x[t], sums[t][v]);
            }
        }
    }

    /// Calls step<Tiles>(first) for twos, and then for one that is left.
    template <class Step>
    static HWY_INLINE void in_twos(int tiles, const Step& step) {
        int first = 0;
        for (; first + 2 <= tiles; first += 2) step.template operator()<2>(first);
        if (first < tiles) step.template operator()<1>(first);
    }

    /// Each step is taken for a group of tiles, so that one's sums hide another's latency.
    static HWY_NOINLINE HWY_FLATTEN void run(const TileTable<T>& table, const TileJob<T>& job) {
        const T* const taps = table.taps.data();
        const int partitions = table.layout.partitions, tiles = job.tiles;
        for (int c = 0; c < job.channels; ++c) {
            const T* in = job.in + c * job.in_stride;
            T* out = job.out + c * job.out_stride;
            T* const kept = job.state + c * state(partitions);
            const Spectra spectra{kept + pairs, ring(partitions) - 1};
            for (int first = 0; first < tiles; first += group) {
                const int count = HWY_MIN(tiles - first, group), whole = job.whole ? count : 0;
                const unsigned slot = job.count + first;
                HWY_ALIGN T bins[group][spectrum], past[group + 1][pairs];
                for (int v = 0; v < size; ++v) store(load(kept, v), past[0], v);
                in_twos(whole, [&]<int Tiles>(int t) HWY_ATTR {
                    transform<Tiles>(taps + forward, in + t * reads, spectra, slot + t);
                });
                in_twos(whole, [&]<int Tiles>(int t) HWY_ATTR {
                    multiply<Tiles>(taps + gains, partitions, spectra, slot + t, bins + t);
                });
                in_twos(whole, [&]<int Tiles>(int t) HWY_ATTR {
                    transform_back<Tiles>(taps + inverse, bins + t, past + t + 1);
                });
                in_twos(count, [&]<int Tiles>(int t) HWY_ATTR {
                    finish<Tiles>(taps + direct, in + t * reads, past + t, out + t * writes);
                });
                for (int v = 0; v < size; ++v) store(load(past[whole], v), kept, v);
                in += group * reads;
                out += group * writes;
            }
        }
    }
};

template <class T>
void run(const TileTable<T>& table, const TileJob<T>& job) {
    if (table.layout.partitions > 0) {
        return table.layout.ratio.up == 2 ? Partitions<T, true>::run(table, job)
                                          : Partitions<T, false>::run(table, job);
    }
    if (table.layout.depth == lanes<T>) return run_groups<T, lanes<T>>(table, job);
    run_groups<T, 16 / sizeof(T)>(table, job);
}

template <class T>
constexpr TileKernel<T> kernel = run<T>;
#endif

}  // namespace tiles

int tile_bytes() {
    return tiles::vector_bytes;
}

TileKernel<float> float_tile_kernel() {
    return tiles::kernel<float>;
}

TileKernel<double> double_tile_kernel() {
    return tiles::kernel<double>;
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(tile_bytes);
HWY_EXPORT(float_tile_kernel);
HWY_EXPORT(double_tile_kernel);

int tile_vector_bytes() noexcept {
    return HWY_DYNAMIC_DISPATCH(tile_bytes)();
}

template <>
TileKernel<float> tile_kernel() noexcept {
    return HWY_DYNAMIC_DISPATCH(float_tile_kernel)();
}

template <>
TileKernel<double> tile_kernel() noexcept {
    return HWY_DYNAMIC_DISPATCH(double_tile_kernel)();
}

}  // namespace sincline::detail
#endif
