// A kernel for each kind of table.
#include "engine/processors/resample/cpu_kernel.hpp"

#include <cstring>
#include <utility>

#include "engine/core/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/processors/resample/cpu_kernel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "engine/processors/resample/channel_group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sincline::detail::HWY_NAMESPACE {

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
template <class T, int Channels, bool Ticked>
HWY_NOINLINE HWY_FLATTEN void run_blended(const ResampleJob& job, int channel) {
    const FilterTable filter = job.filter;
    const FrameRange range = job.io.output_range;
    const ChannelGroup<T, Channels> audio{job.io, channel};
    const std::size_t stride = filter.row_stride;
    const double knots_per_phase = filter.knots / (Ticked ? 0x1p32 : filter.up);
    const Cursor::Stride one{filter, 1};
    Cursor cursor{static_cast<std::uint32_t>(job.window_begin), job.phase};

    const auto run = [&]<int Outputs>(Frames position) HWY_ATTR {
        const Tag<T> d;
        Vector<T> weights[Outputs][Blend<T>::rows];
        const T* rows[Outputs];
        std::uint32_t windows[Outputs];
        for (int o = 0; o < Outputs; ++o, cursor.advance(one)) {
            if constexpr (Ticked) {
                const Tick& tick = job.io.ticks[position + o];
                cursor = {static_cast<std::uint32_t>(tick.frame + job.window_begin), tick.part};
            }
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

/// A vector's taps span no more pieces than it has lanes, so a shuffle stands in for a gather.
template <class T, int Channels>
HWY_NOINLINE HWY_FLATTEN void run_stretched(const ResampleJob& job, int channel) {
    const Tag<T> d;
    const hn::RebindToSigned<Tag<T>> di;
    using Index = hn::TFromD<decltype(di)>;
    const FilterTable filter = job.filter;
    const FrameRange range = job.io.output_range;
    const ChannelGroup<T, Channels> audio{job.io, channel};
    const std::size_t stride = filter.row_stride;

    // How far each lane lies from the first, split so that float keeps its precision.
    HWY_ALIGN Index wholes[lanes<T>] = {};
    HWY_ALIGN T parts[lanes<T>] = {};
    double scale = 0;
    for (Frames position = range.begin; position < range.end; ++position) {
        const Tick& tick = job.io.ticks[position];
        const Stretch<T> stretch{filter, job.window_begin, tick};
        if (std::exchange(scale, stretch.scale) != stretch.scale) {
            for (int i = 0; i < lanes<T>; ++i) {
                wholes[i] = static_cast<Index>(i * scale);
                parts[i] = static_cast<T>(i * scale - static_cast<double>(wholes[i]) - 0.5);
            }
        }
        // A vector that begins before this place lies in one piece, and needs no shuffles.
        const double one_piece = 0.999 - (lanes<T> - 1) * scale;
        const double origin = stretch.origin + stretch.first * scale;
        const auto window =
            static_cast<std::uint32_t>(tick.frame + job.window_begin) + stretch.first;
        const auto add = [&](std::size_t tap, Vector<T>* sums) HWY_ATTR {
            const double place = origin + static_cast<int>(tap) * scale;
            const auto piece = static_cast<int>(place);
            auto t = hn::Add(hn::Set(d, static_cast<T>(place - piece)), hn::Load(d, parts));
            const auto evaluate = [&](auto term) HWY_ATTR {
                const T* row = static_cast<const T*>(filter.rows) + piece;
                auto sum = term(row + (Stretch<T>::terms - 1) * stride);
                for (int power = Stretch<T>::terms - 2; power >= 0; --power) {
                    sum = hn::MulAdd(sum, t, term(row + power * stride));
                }
                return sum;
            };
            Vector<T> taps;
            if (place - piece < one_piece) {
                taps = evaluate([&](const T* term) HWY_ATTR { return hn::Set(d, *term); });
            } else {
                const auto carry = hn::Gt(t, hn::Set(d, T{0.5}));
                t = hn::Sub(t, hn::IfThenElseZero(carry, hn::Set(d, T{1})));
                const auto order = hn::IndicesFromVec(
                    d, hn::Sub(hn::Load(di, wholes), hn::BitCast(di, hn::VecFromMask(d, carry))));
                taps = evaluate([&](const T* terms) HWY_ATTR {
                    return hn::TableLookupLanes(hn::LoadU(d, terms), order);
                });
            }
            taps = hn::Mul(taps, hn::Set(d, static_cast<T>(scale)));
            for (int c = 0; c < Channels; ++c) {
                sums[c] = hn::MulAdd(taps, audio.load(c, window + tap), sums[c]);
            }
        };
        audio.template run_tile<1>(stretch.end - stretch.first, position, 0, 1, add);
    }
}

enum class Kernel : std::uint8_t { exact, blended, ticked, stretched };

/// Takes channels in the widest groups that fit, and then narrower ones.
template <class T, Kernel Kind, int Channels>
void run_channels(const ResampleJob& job, int channel = 0) {
    for (; channel + Channels <= job.io.history.channels; channel += Channels) {
        if constexpr (Kind == Kernel::exact) {
            run_exact<T, Channels>(job, channel);
        } else if constexpr (Kind == Kernel::stretched) {
            run_stretched<T, Channels>(job, channel);
        } else {
            run_blended<T, Channels, Kind == Kernel::ticked>(job, channel);
        }
    }
    if constexpr (Channels > 1) run_channels<T, Kind, Channels / 2>(job, channel);
}

template <class T>
void run_typed(const ResampleJob& job) {
    const Ring& history = job.io.history;
    // An unaligned load may run past the ring's end, so its start is repeated there.
    for (int c = 0; c < history.channels; ++c) {
        T* first = history.channel<T>(c);
        std::memcpy(first + history.capacity(), first, lanes<T> * sizeof(T));
    }
    if (job.filter.pieces != 0) return run_channels<T, Kernel::stretched, 8>(job);
    if (job.io.ticks) return run_channels<T, Kernel::ticked, 8>(job);
    if (job.filter.knots != 0) return run_channels<T, Kernel::blended, 8>(job);
    run_channels<T, Kernel::exact, most_sums / FilterTable::group>(job);
}

void run_job(const ResampleJob& job) {
    job.io.history.type == SampleType::float32 ? run_typed<float>(job) : run_typed<double>(job);
}

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sincline::detail {

HWY_EXPORT(run_job);

void resample_on_cpu(const ResampleJob& job) noexcept {
    HWY_DYNAMIC_DISPATCH(run_job)(job);
}

}  // namespace sincline::detail
#endif
