// Resamples one tile of a live stream. It is shaped for a short round trip: a warp takes one
// output, its lanes split the taps, and four channels share each tap.
//
// Which lane sums which tap depends on the output alone, and the lanes meet in a fixed tree, so the
// bits depend on neither the tile nor the block size.
#pragma once

#include <cstdint>

#include "gpu/cuda/resample/live_tiling.hpp"

namespace sincline::detail::cuda {

struct ResampleShared {
    static constexpr std::uint32_t channels = ResampleTiling::channels;

    alignas(8) unsigned char input[channels][2 * ResampleTiling::segment_bytes];
    double totals[channels][ResampleTiling::most_outputs];  // a long sum in float misses `high`
    int4 ticks[ResampleTiling::most_outputs];
};

template <class T>
class ResampleTile {
public:
    __device__ ResampleTile(const ResampleJob& job, const ResampleTiling& tiling,
                            std::uint32_t tile, ResampleShared& shared)
        : io_{job.io}, filter_{job.filter}, shared_{shared} {
        const std::uint32_t part = tile % tiling.output_tiles;
        const std::uint32_t skipped = part * tiling.outputs;
        channel_ = tile / tiling.output_tiles * group;
        channels_ = min(group, io_.history.channels - channel_);
        output_ = io_.output_range.begin + skipped;
        outputs_ = min(tiling.outputs, static_cast<std::uint32_t>(io_.output_range.end - output_));

        const std::uint64_t time = job.phase + std::uint64_t{skipped} * filter_.down;
        window_ = job.window_begin + (io_.ticks ? 0 : static_cast<Frames>(time / filter_.up));
        phase_ = static_cast<std::uint32_t>(time % filter_.up);
        row_ = job.row + skipped;

        const Frames share =
            (io_.fresh_range.size() + tiling.output_tiles - 1) / tiling.output_tiles;
        own_.begin = min(io_.fresh_range.begin + share * part, io_.fresh_range.end);
        own_.end = min(own_.begin + share, io_.fresh_range.end);
    }

    __device__ void run() {
        compute();
        io_.output.type == SampleType::float32 ? store<float>() : store<double>();
    }

    /// Calls put(channel, frame, sum) for each output, and leaves the job's ring alone.
    template <class Put>
    __device__ void run(Put put) {
        compute();
        for_each_sample(outputs_, [&](auto c, auto o) {
            put(static_cast<int>(channel_ + c), output_ + o, shared_.totals[c][o]);
        });
    }

private:
    static constexpr std::uint32_t group = ResampleTiling::channels;
    static constexpr std::uint32_t segment = ResampleTiling::segment_bytes / sizeof(T);

    __device__ void compute() {
        // From the block's far end, so that these cross the bus beside the input.
        if (const std::uint32_t o = blockDim.x - 1 - threadIdx.x; io_.ticks && o < outputs_) {
            shared_.ticks[o] = __ldcv(reinterpret_cast<const int4*>(&io_.ticks[output_ + o]));
        }
        keep_own_input();
        for (std::uint32_t tap = 0; outputs_ > 0 && tap < filter_.taps; tap += segment) {
            const std::uint32_t taps = min(segment, filter_.taps - tap);
            __syncthreads();
            stage(window_ + (io_.ticks ? tick(0).frame : 0) + tap, offset_of(outputs_ - 1) + taps);
            __syncthreads();
            for (std::uint32_t o = threadIdx.x / 32; o < outputs_; o += blockDim.x / 32) {
                accumulate(o, tap, taps);
            }
        }
        __syncthreads();
    }

    /// Calls visit(channel, frame) for each sample, with neighbouring threads on neighbouring ones.
    template <class Visit>
    __device__ void for_each_sample(std::uint32_t frames, Visit visit) const {
        const std::uint32_t threads = blockDim.x / group, c = threadIdx.x / threads;
        if (c >= channels_) return;
        for (std::uint32_t f = threadIdx.x % threads; f < frames; f += threads) visit(c, f);
    }

    template <class Sample = T>
    __device__ Sample* address(const Ring& ring, std::uint32_t c, Frames position) const {
        return ring.channel<Sample>(static_cast<int>(channel_ + c)) + ring.slot(position);
    }

    __device__ T* staged(std::uint32_t c) const { return reinterpret_cast<T*>(shared_.input[c]); }

    /// At most 255 * 12 million, so it fits.
    __device__ std::uint32_t time_of(std::uint32_t o) const { return phase_ + o * filter_.down; }

    __device__ const Tick& tick(std::uint32_t o) const {
        return *reinterpret_cast<const Tick*>(shared_.ticks + o);
    }

    /// From the first output's window to this one's.
    __device__ std::uint32_t offset_of(std::uint32_t o) const {
        return io_.ticks ? static_cast<std::uint32_t>(tick(o).frame - tick(0).frame)
                         : time_of(o) / filter_.up;
    }

    // A resident kernel outlives its caches' contents, so loads of audio go round them.
    __device__ void keep_own_input() const {
        for_each_sample(static_cast<std::uint32_t>(own_.size()), [&](auto c, auto f) {
            *address(io_.history, c, own_.begin + f) =
                __ldcv(address(io_.fresh, c, own_.begin + f));
        });
    }

    __device__ void stage(Frames first, std::uint32_t frames) const {
        for_each_sample(frames, [&](auto c, auto f) {
            const Frames at = first + f;
            // Another tile's share may not have reached the history yet.
            const bool foreign = at >= io_.fresh_range.begin && at < io_.fresh_range.end &&
                                 (at < own_.begin || at >= own_.end);
            staged(c)[f] =
                foreign ? __ldcv(address(io_.fresh, c, at)) : __ldcg(address(io_.history, c, at));
        });
    }

    __device__ T stretched_tap(const Stretch<T>& stretch, std::uint32_t tap) const {
        const double place = stretch.origin + tap * stretch.scale;
        const auto piece = static_cast<int>(place);
        const T t = static_cast<T>(place - piece - 0.5);
        const T* terms = static_cast<const T*>(filter_.rows) + piece;
        T h = 0;
#pragma unroll
        for (int power = Stretch<T>::terms - 1; power >= 0; --power) {
            h = fma(h, t, terms[power * filter_.row_stride]);
        }
        return h * static_cast<T>(stretch.scale);
    }

    __device__ void accumulate(std::uint32_t o, std::uint32_t first_tap, std::uint32_t taps) const {
        const std::uint32_t lane = threadIdx.x % 32, offset = offset_of(o);
        const std::size_t stride = filter_.row_stride;
        const T* rows = static_cast<const T*>(filter_.rows) + first_tap;
        T sums[group] = {};
        const auto sum_with = [&](auto coefficient) {
#pragma unroll 6
            for (std::uint32_t tap = lane; tap < taps; tap += 32) {
                const T h = coefficient(tap);
#pragma unroll
                for (std::uint32_t c = 0; c < group; ++c) {
                    if (c < channels_) sums[c] = fma(h, staged(c)[offset + tap], sums[c]);
                }
            }
        };
        if (filter_.pieces != 0) {
            const Stretch<T> stretch{filter_, window_, tick(o)};
            const std::uint32_t end = min(stretch.end, first_tap + taps);
            for (std::uint32_t tap = max(stretch.first, first_tap) + lane; tap < end; tap += 32) {
                const T h = stretched_tap(stretch, tap);
#pragma unroll
                for (std::uint32_t c = 0; c < group; ++c) {
                    if (c < channels_)
                        sums[c] = fma(h, staged(c)[offset + tap - first_tap], sums[c]);
                }
            }
        } else if (filter_.knots == 0) {
            const std::uint32_t index = (row_ + o) % filter_.period;
            const T* row = rows + index * stride + filter_.shift(index, time_of(o) % filter_.up);
            sum_with([&](std::uint32_t tap) { return row[tap]; });
        } else {
            const Blend<T> blend{io_.ticks ? tick(o).part : time_of(o) % filter_.up,
                                 filter_.knots / (io_.ticks ? 0x1p32 : filter_.up)};
            const T* row = rows + blend.row * stride;
            sum_with([&](std::uint32_t tap) {
                T h = blend.weight[0] * row[tap];
#pragma unroll
                for (int i = 1; i < Blend<T>::rows; ++i)
                    h = fma(blend.weight[i], row[i * stride + tap], h);
                return h;
            });
        }
#pragma unroll
        for (std::uint32_t c = 0; c < group; ++c) {
            for (int by = 16; by > 0; by /= 2) sums[c] += __shfl_xor_sync(~0U, sums[c], by);
            double& total = shared_.totals[c][o];
            if (lane == c) total = (first_tap == 0 ? 0.0 : total) + sums[c];
        }
    }

    template <class Out>
    __device__ void store() const {
        for_each_sample(outputs_, [&](auto c, auto o) {
            *address<Out>(io_.output, c, output_ + o) = static_cast<Out>(shared_.totals[c][o]);
        });
    }

    const StageIo& io_;
    const FilterTable& filter_;
    ResampleShared& shared_;
    std::uint32_t channel_ = 0, channels_ = 0;
    std::uint32_t outputs_ = 0, phase_ = 0, row_ = 0;
    Frames output_ = 0, window_ = 0;
    FrameRange own_;  // the fresh input that this tile moves into the history
};

}  // namespace sincline::detail::cuda
