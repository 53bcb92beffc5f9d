#include "engine/processors/convolve/cpu_wave.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <span>
#include <utility>

#include "engine/core/copy_samples.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/fft/fft.hpp"
#include "engine/fft/spectrum_kernels.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {
namespace {

constexpr int least_block = 512;
constexpr int most_block = 1 << 17;

/// Bins that are summed at a time, so that the sums stay in the nearest cache.
constexpr int strip = least_block;

template <class T>
struct Transform {
    explicit Transform(int size) : fft{size}, cosines(size), sines(size) {
        for (int n = 0; n < size; ++n) {
            const double angle = std::numbers::pi * n / (2 * size);
            cosines[n] = static_cast<T>(std::cos(angle));
            sines[n] = static_cast<T>(std::sin(angle));
        }
    }

    Fft<T> fft;
    std::vector<T> cosines, sines;
};

template <class T>
Split<T> halves(T* data, int size) {
    return {data, data + size};
}

bool is_finite(float sample) {
    return std::abs(sample) <= std::numeric_limits<float>::max();
}

template <class T>
void read(const ClipSpan& row, FrameRange frames, T* out) {
    read_row(ClipJob{.in = row, .out = {}, .ratio = {}}, 0, frames, out);
}

/// Calls work(task, block, room) for each tile. `room` is its thread's, and holds four blocks.
template <class T, class Task, class Work>
void for_each_tile(const std::vector<Task>& tasks, int threads, Work work) {
    constexpr std::int64_t thread_frames = 1 << 15;  // Fewer take less than starting it.
    std::int64_t frames = 0;
    std::size_t largest = 0;
    for (const Task& task : tasks) {
        frames += task.blocks.size() * task.block_frames;
        if constexpr (std::is_same_v<Task, SumTask>) {
            frames += task.blocks.size() * task.block_frames * (task.terms / 4);
        }
        largest = std::max<std::size_t>(largest, task.block_frames);
    }
    threads = static_cast<int>(std::clamp<std::int64_t>(frames / thread_frames, 1, threads));
    std::vector<Aligned<T>> rooms(threads);
    parallel_for(tiles_in(tasks), threads, [&](std::int64_t tile, int thread) {
        if (rooms[thread].size() == 0) rooms[thread] = Aligned<T>{4 * largest};
        const Task& task = *(std::ranges::upper_bound(tasks, tile, {}, &Task::first_tile) - 1);
        work(task, task.blocks.begin + (tile - task.first_tile), rooms[thread].data());
    });
}

template <class T>
void make_spectrum(const SpectraTask& task, Frames block, const Transform<T>& transform, T* scratch,
                   T* room) {
    const int size = task.block_frames;
    const Split<T> window = halves(room, size);
    if (task.is_taps) {
        read(task.row, {block * size, (block + 1) * size}, room);
        const T scale = 1 / static_cast<T>(size);  // Of the inverse transform.
        for (int n = 0; n < size; ++n) room[n] *= scale;
        std::fill_n(window.im, size, T{0});
    } else {
        read(task.row, {(block - 1) * size, (block + 1) * size}, room);
    }
    spectrum_kernels<T>().multiply(window, {transform.cosines.data(), transform.sines.data()},
                                   window, size);
    transform.fft.forward(
        window, halves(scratch + task.offset + 2 * (block - task.blocks.begin) * size, size));
}

/// One strip of an output block's spectrum. It begins at `bin`.
template <class T>
void sum_strip(std::span<const Term> terms, Frames block, int size, int bin, const T* scratch,
               Split<T> out) {
    const auto multiply_add = spectrum_kernels<T>().multiply_add;
    alignas(64) T sums[2 * strip] = {};
    alignas(64) double totals[2 * strip];
    bool has_totals = false;
    int products = 0;
    for (const Term& term : terms) {
        const FrameRange partitions = overlap_of(
            {0, term.partitions}, {block - term.blocks.end + 1, block - term.blocks.begin + 1});
        for (Frames p = partitions.begin; p < partitions.end; ++p) {
            const T* in =
                scratch + bin + term.input_offset + 2 * (block - p - term.blocks.begin) * size;
            multiply_add(halves(in, size),
                         halves(scratch + bin + term.taps_offset + 2 * p * size, size),
                         halves(sums, strip), strip);
            if (++products % float_sum_terms != 0) continue;
            if (!std::exchange(has_totals, true)) std::ranges::fill(totals, 0.0);
            for (int n = 0; n < 2 * strip; ++n) totals[n] += std::exchange(sums[n], T{0});
        }
    }
    if (has_totals) {
        for (int n = 0; n < 2 * strip; ++n) sums[n] = static_cast<T>(totals[n] + sums[n]);
    }
    std::copy_n(sums, strip, out.re + bin);
    std::copy_n(sums + strip, strip, out.im + bin);
}

template <class T>
void make_output(const SumTask& task, std::span<const Term> terms, Frames block,
                 const Transform<T>& transform, const T* scratch, T* room) {
    const int size = task.block_frames;
    const Split<T> spectrum = halves(room, size), twisted = halves(spectrum.im + size, size);
    for (int bin = 0; bin < size; bin += strip) {
        sum_strip(terms, block, size, bin, scratch, spectrum);
    }
    transform.fft.inverse(spectrum, twisted);
    const T *cosines = transform.cosines.data(), *sines = transform.sines.data();
    for (int n = 0; n < size; ++n) room[n] = twisted.im[n] * cosines[n] - twisted.re[n] * sines[n];
    const FrameRange frames = overlap_of(task.row.frames, {block * size, (block + 1) * size});
    write_row(room + (frames.begin - block * size), task.row, 0, frames);
}

template <class T>
void convolve_as(const ConvolveWave& wave, T* scratch, int threads) {
    static RecentCache<int, Transform<T>, 9> cache;  // Every size.
    std::map<int, std::shared_ptr<const Transform<T>>> transforms;
    for (const SumTask& task : wave.sums) {
        const int size = task.block_frames;
        auto& transform = transforms[size];
        if (!transform) transform = cache.get(size, [&] { return Transform<T>{size}; });
    }
    for_each_tile<T>(wave.spectra, threads, [&](const SpectraTask& task, Frames block, T* room) {
        make_spectrum(task, block, *transforms.at(task.block_frames), scratch, room);
    });
    for_each_tile<T>(wave.sums, threads, [&](const SumTask& task, Frames block, T* room) {
        make_output(task, std::span{wave.terms}.subspan(task.first_term, task.terms), block,
                    *transforms.at(task.block_frames), scratch, room);
    });
}

}  // namespace

int cpu_convolution_block(Frames taps) noexcept {
    // Two partitions at most, until the transform would leave the caches.
    const auto half = static_cast<Frames>(std::bit_ceil(static_cast<std::uint64_t>(taps)) / 2);
    return static_cast<int>(std::clamp<Frames>(half, least_block, most_block));
}

void convolve_on_cpu(const ConvolveWave& wave, void* scratch, int threads) {
    with_type(wave.type, [&]<class T>(T) { convolve_as(wave, static_cast<T*>(scratch), threads); });
}

void flag_non_finite_on_cpu(const std::vector<RowTask>& rows, std::byte* flags, int threads) {
    for_each_tile<float>(rows, threads, [&](const RowTask& task, Frames block, float* room) {
        const FrameRange frames = overlap_of(
            task.row.frames, {block * task.block_frames, (block + 1) * task.block_frames});
        read(task.row, frames, room);
        int bad = 0;
        for (Frames n = 0; n < frames.size(); ++n) bad |= is_finite(room[n]) ? 0 : 1;
        flags[task.first_tile + block] = static_cast<std::byte>(bad);
    });
}

}  // namespace sincline::detail
