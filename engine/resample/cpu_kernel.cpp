// Each output is a dot product with the vector along the taps. A tile of outputs and channels
// shares its loads. Which lane sums which tap depends only on the table, and the lanes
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
constexpr std::uint32_t segment = 64 * lanes<T>;

// Half the vector registers hold sums.
constexpr int most_sums = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 16 : 8;

/// totals[i] becomes the sum of the lanes of sums[i], added pairwise. It writes whole vectors.
template <class T, int Count, int Width = lanes<T>>
HWY_INLINE void add_lanes(Vector<T>* sums, T* totals) {
    const Tag<T> d;
    if constexpr (Width == 1) {
        // Adding zero clears the sign that a zero may have taken from a stale sample.
        for (int i = 0; i < Count; ++i) {
            hn::StoreU(hn::Add(sums[i], hn::Zero(d)), d, totals + i * lanes<T>);
        }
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

/// Stops the compiler from folding a load into each of its uses, which would repeat it.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(vector.raw));
#endif
    return vector;
}

/// Where an output's window begins, and how far between two inputs it lies.
struct Cursor {
    /// The distance that a number of outputs covers.
    struct Stride {
        Stride(const FilterTable& filter, std::uint32_t outputs)
            : whole{outputs * filter.down / filter.up},
              part{outputs * filter.down % filter.up},
              up{filter.up} {}
        std::uint32_t whole, part, up;
    };

    HWY_INLINE void advance(const Stride& by) {
        phase += by.part;
        const std::uint32_t carry = phase >= by.up ? 1 : 0;
        window += by.whole + carry;
        phase -= carry * by.up;
    }

    std::uint32_t window;  // wraps as the ring does
    std::uint32_t phase;
};

/// A group of channels: their input, and where their output goes.
template <class T, int Channels>
class ChannelGroup {
public:
    HWY_INLINE ChannelGroup(const StageIo& io, int first)
        : history_{io.history.at(io.history.channel<T>(first))},
          output_{io.output},
          first_{first} {}

    HWY_INLINE Vector<T> load(int channel, std::uint32_t position) const {
        return hn::LoadU(Tag<T>{}, history_.channel<T>(channel) + (position & history_.mask));
    }

    /// Calls add(tap, sums) for each vector of taps, and stores outputs `first` up to `end` of
    /// the tile. Sum c * Outputs + o belongs to output `position` + o of channel c.
    template <int Outputs, class Add>
    HWY_INLINE void run_tile(std::uint32_t taps, Frames position, int first, int end,
                             Add add) const {
        constexpr int count = Outputs * Channels;
        HWY_ALIGN T totals[HWY_MAX(count, lanes<T>)];
        if (HWY_LIKELY(taps <= segment<T>)) {
            sum<count>(0, taps, add, totals);
        } else {
            double wide[count] = {};
            for (std::uint32_t tap = 0; tap < taps; tap += segment<T>) {
                sum<count>(tap, HWY_MIN(tap + segment<T>, taps), add, totals);
                for (int i = 0; i < count; ++i) wide[i] += totals[i];
            }
            for (int i = 0; i < count; ++i) totals[i] = static_cast<T>(wide[i]);
        }
        if (output_.type == SampleType::float32) {
            store<float, Outputs>(totals, position, first, end);
        } else {
            store<double, Outputs>(totals, position, first, end);
        }
    }

private:
    template <int Count, class Add>
    static HWY_INLINE void sum(std::size_t tap, std::size_t end, Add add, T* totals) {
        Vector<T> sums[Count];
        for (int i = 0; i < Count; ++i) sums[i] = hn::Zero(Tag<T>{});
        for (; tap < end; tap += lanes<T>) add(tap, sums);
        add_lanes<T, Count>(sums, totals);
    }

    template <class Out, int Outputs>
    HWY_INLINE void store(const T* totals, Frames position, int first, int end) const {
        const std::uint32_t slot = output_.slot(position);
        if (HWY_LIKELY(end - first == Outputs && slot + Outputs - 1 <= output_.mask)) {
            for (int c = 0; c < Channels; ++c) {
                Out* out = output_.channel<Out>(first_ + c) + slot;
                for (int o = 0; o < Outputs; ++o)
                    out[o] = static_cast<Out>(totals[c * Outputs + o]);
            }
            return;
        }
        for (int o = first; o < end; ++o) {
            for (int c = 0; c < Channels; ++c) {
                output_.channel<Out>(first_ + c)[output_.slot(position + o)] =
                    static_cast<Out>(totals[c * Outputs + o]);
            }
        }
    }

    Ring history_, output_;
    int first_;
};

/// The rows of a group share each load of input, and the channels share each load of taps.
template <class T, int Channels>
HWY_NOINLINE HWY_FLATTEN void run_exact(const ResampleJob& job, int channel) {
    constexpr int group = FilterTable::group;
    const FilterTable filter = job.filter;
    const FrameRange range = job.io.output_range;
    const ChannelGroup<T, Channels> audio{job.io, channel};
    const std::size_t stride = filter.row_stride;
    const Cursor::Stride one_group{filter, group};

    // Back to the start of the group, whose earlier outputs are not stored.
    std::uint32_t row = job.row - job.row % group;
    const std::uint32_t shift = filter.shift(job.row, job.phase);
    Cursor cursor{static_cast<std::uint32_t>(job.window_begin) - shift,
                  job.phase + shift * filter.up - job.row % group * filter.down};
    for (Frames position = range.begin - job.row % group; position < range.end;) {
        const auto size = static_cast<int>(HWY_MIN(filter.period - row, std::uint32_t{group}));
        const auto first = static_cast<int>(HWY_MAX(range.begin - position, Frames{0}));
        const auto end = static_cast<int>(HWY_MIN(range.end - position, Frames{size}));
        const auto run = [&]<int Outputs>(int skip, int from, int to) HWY_ATTR {
            const T* rows = static_cast<const T*>(filter.rows) + (row + skip) * stride;
            const auto add = [&](std::size_t tap, Vector<T>* sums) HWY_ATTR {
                Vector<T> x[Channels];
                for (int c = 0; c < Channels; ++c) {
                    x[c] = in_register(audio.load(c, cursor.window + tap));
                }
                for (int o = 0; o < Outputs; ++o) {
                    const auto taps = in_register(hn::Load(Tag<T>{}, rows + o * stride + tap));
                    for (int c = 0; c < Channels; ++c) {
                        sums[c * Outputs + o] = hn::MulAdd(taps, x[c], sums[c * Outputs + o]);
                    }
                }
            };
            audio.template run_tile<Outputs>(filter.row_stride, position + skip, from, to, add);
        };
        if (HWY_LIKELY(end - first > 1)) {
            run.template operator()<group>(0, first, end);
        } else {
            run.template operator()<1>(first, 0, 1);
        }
        position += size;
        row += size;
        cursor.advance(HWY_LIKELY(size == group) ? one_group : Cursor::Stride(filter, size));
        if (row == filter.period) row = 0;
    }
}

/// Each output's taps are blended once, for all channels.
template <class T, int Channels>
HWY_NOINLINE HWY_FLATTEN void run_blended(const ResampleJob& job, int channel) {
    const FilterTable filter = job.filter;
    const FrameRange range = job.io.output_range;
    const ChannelGroup<T, Channels> audio{job.io, channel};
    const std::size_t stride = filter.row_stride;
    const double knots_per_phase = static_cast<double>(filter.knots) / filter.up;
    const Cursor::Stride one{filter, 1};
    Cursor cursor{static_cast<std::uint32_t>(job.window_begin), job.phase};

    const auto run = [&]<int Outputs>(Frames position) HWY_ATTR {
        const Tag<T> d;
        Vector<T> weights[Outputs][Blend<T>::rows];
        const T* rows[Outputs];
        std::uint32_t windows[Outputs];
        for (int o = 0; o < Outputs; ++o, cursor.advance(one)) {
            const Blend<T> blend{cursor.phase, knots_per_phase};
            rows[o] = static_cast<const T*>(filter.rows) + blend.row * stride;
            windows[o] = cursor.window;
            for (int i = 0; i < Blend<T>::rows; ++i) weights[o][i] = hn::Set(d, blend.weight[i]);
        }
        const auto add = [&](std::size_t tap, Vector<T>* sums) HWY_ATTR {
            for (int o = 0; o < Outputs; ++o) {
                auto taps = hn::Mul(weights[o][0], hn::Load(d, rows[o] + tap));
                for (int i = 1; i < Blend<T>::rows; ++i) {
                    taps = hn::MulAdd(weights[o][i], hn::Load(d, rows[o] + i * stride + tap), taps);
                }
                for (int c = 0; c < Channels; ++c) {
                    sums[c * Outputs + o] =
                        hn::MulAdd(taps, audio.load(c, windows[o] + tap), sums[c * Outputs + o]);
                }
            }
        };
        audio.template run_tile<Outputs>(filter.taps, position, 0, Outputs, add);
    };
    constexpr int outputs = HWY_MAX(most_sums / (2 * Blend<T>::rows * Channels), 1);
    Frames position = range.begin;
    for (; position + outputs <= range.end; position += outputs) {
        run.template operator()<outputs>(position);
    }
    if constexpr (outputs > 1) {
        for (; position < range.end; ++position) run.template operator()<1>(position);
    }
}

/// Takes channels in the widest groups that fit, and then narrower ones.
template <class T, bool Exact, int Channels>
void run_channels(const ResampleJob& job, int channel = 0) {
    for (; channel + Channels <= job.io.history.channels; channel += Channels) {
        if constexpr (Exact) {
            run_exact<T, Channels>(job, channel);
        } else {
            run_blended<T, Channels>(job, channel);
        }
    }
    if constexpr (Channels > 1) run_channels<T, Exact, Channels / 2>(job, channel);
}

template <class T>
void run_typed(const ResampleJob& job) {
    const Ring& history = job.io.history;
    // An unaligned load may run past the ring's end, so its start is repeated there.
    for (int c = 0; c < history.channels; ++c) {
        T* first = history.channel<T>(c);
        std::memcpy(first + history.capacity(), first, lanes<T> * sizeof(T));
    }
    job.filter.knots == 0 ? run_channels<T, true, most_sums / FilterTable::group>(job)
                          : run_channels<T, false, 8>(job);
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
