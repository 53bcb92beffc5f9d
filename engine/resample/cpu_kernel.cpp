// Each output is a dot product with the vector along the taps. A tile of outputs and channels
// shares its loads. Which lane sums which tap depends only on stream position, and the lanes
// are added in a fixed tree, so the bits depend on neither the tile nor the block size.
#include "engine/resample/cpu_kernel.hpp"

#include <cstring>

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/resample/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<T>{}));

// A long sum in float misses `high`, so one is cut into segments that are added in double.
template <class T>
constexpr Frames segment = Frames{64} * lanes<T>;

// Half the vector registers hold sums.
constexpr int most_sums = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 16 : 8;

/// totals[i] becomes the sum of the lanes of sums[i], added pairwise. It writes whole vectors.
template <class T, int Count, int Width = lanes<T>>
HWY_INLINE void add_lanes(Vector<T>* sums, T* totals) {
    const Tag<T> d;
    if constexpr (Width == 1) {
        for (int i = 0; i < Count; ++i) hn::StoreU(sums[i], d, totals + i * lanes<T>);
    } else {
#if HWY_TARGET != HWY_SCALAR
        constexpr int half = (Count + 1) / 2;
        for (int i = 0; i < half; ++i) {
            const auto low = sums[2 * i], high = sums[Count == 1 ? 0 : 2 * i + 1];
            sums[i] = hn::Add(hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low));
        }
        add_lanes<T, half, Width / 2>(sums, totals);
#endif
    }
}

/// Walks along a job's outputs.
struct Cursor {
    explicit Cursor(const ResampleJob& job)
        : output{job.io.output_range.begin},
          window{job.window_begin},
          phase{job.phase},
          row{job.row},
          up{job.filter.up},
          whole{job.filter.down / up},
          part{job.filter.down % up} {}

    HWY_INLINE void step() {
        ++output;
        phase += part;
        const std::uint32_t carry = phase >= up ? 1 : 0;
        window += whole + carry;
        phase -= carry * up;
        row = row + 1 == up ? 0 : row + 1;
    }

    Frames output, window;
    std::uint32_t phase, row, up, whole, part;
};

/// Input is loaded aligned and shared by the outputs, whose rows slide under it.
template <class T, int Outputs, int Channels>
struct ExactTile {
    HWY_INLINE ExactTile(const FilterTable& filter, Cursor& cursor)
        : begin{cursor.window & -Frames{lanes<T>}} {
        for (int o = 0; o < Outputs; ++o, cursor.step()) {
            rows[o] = static_cast<const T*>(filter.rows) +
                      std::size_t{cursor.row} * filter.row_stride - (cursor.window - begin);
            end = cursor.window + filter.taps;
        }
    }

    HWY_INLINE void add(const T* input, const Ring& ring, Frames at, Vector<T>* sums) const {
        const Tag<T> d;
        Vector<T> taps[Outputs];
        for (int o = 0; o < Outputs; ++o) taps[o] = hn::LoadU(d, rows[o] + (at - begin));
        for (int c = 0; c < Channels; ++c) {
            const auto x = hn::Load(d, input + std::size_t{ring.stride} * c + ring.slot(at));
            for (int o = 0; o < Outputs; ++o) {
                sums[c * Outputs + o] = hn::MulAdd(taps[o], x, sums[c * Outputs + o]);
            }
        }
    }

    Frames begin, end = 0;
    const T* rows[Outputs] = {};
};

/// Rows are loaded aligned and blended once for all channels. Positions count from the window.
template <class T, int Outputs, int Channels>
struct BlendedTile {
    HWY_INLINE BlendedTile(const FilterTable& filter, Cursor& cursor)
        : end{filter.taps}, stride{filter.row_stride} {
        const double knots_per_phase = static_cast<double>(filter.knots) / filter.up;
        for (int o = 0; o < Outputs; ++o, cursor.step()) {
            const Blend<T> blend{cursor.phase, knots_per_phase};
            rows[o] = static_cast<const T*>(filter.rows) + blend.row * stride;
            windows[o] = cursor.window;
            for (int i = 0; i < 4; ++i) weights[o][i] = hn::Set(Tag<T>{}, blend.weight[i]);
        }
    }

    HWY_INLINE void add(const T* input, const Ring& ring, Frames at, Vector<T>* sums) const {
        const Tag<T> d;
        for (int o = 0; o < Outputs; ++o) {
            auto taps = hn::Mul(weights[o][0], hn::Load(d, rows[o] + at));
            for (int i = 1; i < 4; ++i) {
                taps = hn::MulAdd(weights[o][i], hn::Load(d, rows[o] + i * stride + at), taps);
            }
            const T* first = input + ring.slot(windows[o] + at);
            for (int c = 0; c < Channels; ++c) {
                const auto x = hn::LoadU(d, first + std::size_t{ring.stride} * c);
                sums[c * Outputs + o] = hn::MulAdd(taps, x, sums[c * Outputs + o]);
            }
        }
    }

    Vector<T> weights[Outputs][4];
    Frames begin = 0, end;
    std::size_t stride;
    const T* rows[Outputs] = {};
    Frames windows[Outputs] = {};
};

template <class T, int Count, class Tile>
HWY_INLINE void sum_range(const Tile& tile, const T* input, const Ring& ring, FrameRange range,
                          T* totals) {
    Vector<T> sums[Count];
    for (int i = 0; i < Count; ++i) sums[i] = hn::Zero(Tag<T>{});
    for (Frames at = range.begin; at < range.end; at += lanes<T>) tile.add(input, ring, at, sums);
    add_lanes<T, Count>(sums, totals);
}

template <class Out, int Outputs, int Channels, class T>
HWY_INLINE void store(const T* totals, const Ring& ring, int channel, Frames position) {
    for (int o = 0; o < Outputs; ++o) {
        Out* out = ring.channel<Out>(channel) + ring.slot(position + o);
        for (int c = 0; c < Channels; ++c) {
            // Adding zero clears the sign that a zero may have taken from a stale sample.
            out[std::size_t{ring.stride} * c] = static_cast<Out>(totals[c * Outputs + o] + T{0});
        }
    }
}

template <template <class, int, int> class Tile, class T, int Outputs, int Channels>
HWY_NOINLINE void run_outputs(const ResampleJob& job, int channel, Cursor cursor) {
    constexpr int count = Outputs * Channels;
    const FilterTable filter = job.filter;
    const Ring history = job.io.history, output = job.io.output;
    const Frames end = job.io.output_range.end;
    const T* input = history.channel<T>(channel);
    HWY_ALIGN T totals[HWY_MAX(count, lanes<T>)];
    while (cursor.output + Outputs <= end) {
        const Frames position = cursor.output;
        const Tile<T, Outputs, Channels> tile{filter, cursor};
        if (HWY_LIKELY(filter.taps <= segment<T>)) {
            sum_range<T, count>(tile, input, history, {tile.begin, tile.end}, totals);
        } else {
            double wide[count] = {};
            for (Frames at = tile.begin; at < tile.end;) {
                const Frames next = HWY_MIN((at | (segment<T> - 1)) + 1, tile.end);
                sum_range<T, count>(tile, input, history, {at, next}, totals);
                for (int i = 0; i < count; ++i) wide[i] += totals[i];
                at = next;
            }
            for (int i = 0; i < count; ++i) totals[i] = static_cast<T>(wide[i]);
        }
        if (output.type == SampleType::float32) {
            store<float, Outputs, Channels>(totals, output, channel, position);
        } else {
            store<double, Outputs, Channels>(totals, output, channel, position);
        }
    }
    if constexpr (Outputs > 1) {
        if (cursor.output < end) run_outputs<Tile, T, 1, Channels>(job, channel, cursor);
    }
}

/// Takes channels in the widest groups that fit, and then narrower ones.
template <class T, int Channels = most_sums / 2>
void run_channels(const ResampleJob& job, int channel = 0) {
    const Cursor start{job};
    for (; channel + Channels <= job.io.history.channels; channel += Channels) {
        if (job.filter.knots == 0) {
            run_outputs<ExactTile, T, HWY_MIN(4, most_sums / Channels), Channels>(job, channel,
                                                                                  start);
        } else {
            run_outputs<BlendedTile, T, Channels == 1 ? 2 : 1, Channels>(job, channel, start);
        }
    }
    if constexpr (Channels > 1) {
        if (channel < job.io.history.channels) run_channels<T, Channels / 2>(job, channel);
    }
}

template <class T>
void run_typed(const ResampleJob& job) {
    const Ring& history = job.io.history;
    // An unaligned load may run past the ring's end, so its start is repeated there.
    for (int c = 0; job.filter.knots != 0 && c < history.channels; ++c) {
        T* first = history.channel<T>(c);
        std::memcpy(first + history.capacity(), first, lanes<T> * sizeof(T));
    }
    run_channels<T>(job);
}

void run_job(const ResampleJob& job) {
    job.io.history.type == SampleType::float32 ? run_typed<float>(job) : run_typed<double>(job);
}

const char* target_name() {
    return HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(run_job);
HWY_EXPORT(target_name);

void resample_on_cpu(const ResampleJob& job) noexcept {
    HWY_DYNAMIC_DISPATCH(run_job)(job);
}

const char* cpu_instruction_set() noexcept {
    return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace sincline::detail
#endif
