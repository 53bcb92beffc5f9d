// The sums that every CPU kernel ends in: dot products with the vector along the taps, for a tile
// of outputs and channels. Which lane sums which tap does not depend on the tile, and the lanes are
// added in a fixed tree, so the bits depend on neither the tile nor the block size.
#if defined(SINCLINE_CHANNEL_GROUP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SINCLINE_CHANNEL_GROUP_INL
#undef SINCLINE_CHANNEL_GROUP_INL
#else
#define SINCLINE_CHANNEL_GROUP_INL
#endif

#include <hwy/highway.h>

#include "engine/core/in_register-inl.hpp"
#include "engine/device/stage_io.hpp"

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

/// Adds each run of `Width` lanes pairwise, and stores the totals in order. It writes whole
/// vectors.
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

}  // namespace sincline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
