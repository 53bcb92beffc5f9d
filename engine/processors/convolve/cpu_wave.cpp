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
#include "engine/core/ratio.hpp"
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
            cosines.data()[n] = static_cast<T>(std::cos(angle));
            sines.data()[n] = static_cast<T>(std::sin(angle));
        }
    }

    [[nodiscard]] Split<const T> twist() const { return {cosines.data(), sines.data()}; }

    Fft<T> fft;
    Aligned<T> cosines, sines;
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
    if (frames == 0) return;
    threads = static_cast<int>(std::clamp<std::int64_t>(frames / thread_frames, 1, threads));
    std::vector<Aligned<T>> rooms(threads);
    // Taking a small tile would cost a good share of its work.
    const std::int64_t tiles = tiles_in(tasks);
    const std::int64_t together = std::max<std::int64_t>(tiles * (thread_frames / 4) / frames, 1);
    parallel_for(divide_up(tiles, together), threads, [&](std::int64_t index, int thread) {
        if (rooms[thread].size() == 0) rooms[thread] = Aligned<T>{4 * largest};
        const std::int64_t end = std::min((index + 1) * together, tiles);
        for (std::int64_t tile = index * together; tile < end; ++tile) {
            const Task& task = *(std::ranges::upper_bound(tasks, tile, {}, &Task::first_tile) - 1);
            work(task, task.blocks.begin + (tile - task.first_tile), rooms[thread].data());
        }
    });
}

template <class T>
void make_spectrum(const SpectraTask& task, Frames block, const Transform<T>& transform, T* scratch,
                   T* room) {
    const int size = task.block_frames;
    const Split<T> window = halves(room, size);
    const T* samples = room;
    if (task.is_taps) {
        read(task.row, {block * size, (block + 1) * size}, room);
        const T scale = 1 / static_cast<T>(size);  // Of the inverse transform.
        for (int n = 0; n < size; ++n) room[n] *= scale;
        std::fill_n(window.im, size, T{0});
    } else {
        samples = view_row({.in = task.row, .out = {}, .ratio = {}}, 0,
                           {(block - 1) * size, (block + 1) * size}, room);
    }
    spectrum_kernels<T>().multiply(halves(samples, size), transform.twist(), window, size);
    transform.fft.forward(
        window, halves(scratch + task.offset + 2 * (block - task.blocks.begin) * size, size));
}

/// One strip of an output block's spectrum. It begins at `bin`.
template <class T>
void sum_strip(std::span<const Term> terms, Frames block, int size, int bin, const T* scratch,
               Split<T> out) {
    const auto multiply_add = spectrum_kernels<T>().multiply_add;
    T* const sums[] = {out.re + bin, out.im + bin};
    for (T* const part : sums) std::fill_n(part, strip, T{0});
    alignas(64) double totals[2][strip];
    bool has_totals = false;
    int products = 0;
    for (const Term& term : terms) {
        const FrameRange partitions = overlap_of(
            {0, term.partitions}, {block - term.blocks.end + 1, block - term.blocks.begin + 1});
        for (Frames p = partitions.begin; p < partitions.end; ++p) {
            const T* in =
                scratch + bin + term.input_offset + 2 * (block - p - term.blocks.begin) * size;
            multiply_add(halves(in, size),
                         halves(scratch + bin + term.taps_offset + 2 * p * size, size), out + bin,
                         strip);
            if (++products % float_sum_terms != 0) continue;
            for (int part = 0; part < 2; ++part) {
                if (!has_totals) std::ranges::fill(totals[part], 0.0);
                for (int n = 0; n < strip; ++n)
                    totals[part][n] += std::exchange(sums[part][n], T{0});
            }
            has_totals = true;
        }
    }
    for (int part = 0; has_totals && part < 2; ++part) {
        for (int n = 0; n < strip; ++n)
            sums[part][n] = static_cast<T>(totals[part][n] + sums[part][n]);
    }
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
    // With the parts swapped, the twist undoes itself and leaves the imaginary part first.
    spectrum_kernels<T>().multiply({twisted.im, twisted.re}, transform.twist(), spectrum, size);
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

bool is_finite_row(const ClipSpan& row, FrameRange frames) noexcept {
    constexpr Frames chunk = 1024;
    alignas(64) float samples[chunk];
    int bad = 0;
    for (Frames at = frames.begin; at < frames.end; at += chunk) {
        const Frames count = std::min(chunk, frames.end - at);
        read(row, {at, at + count}, samples);
        for (Frames n = 0; n < count; ++n) bad |= is_finite(samples[n]) ? 0 : 1;
    }
    return bad == 0;
}

void flag_non_finite_on_cpu(const std::vector<RowTask>& rows, std::byte* flags, int threads) {
    for_each_tile<float>(rows, threads, [&](const RowTask& task, Frames block, float*) {
        const FrameRange frames = overlap_of(
            task.row.frames, {block * task.block_frames, (block + 1) * task.block_frames});
        flags[task.first_tile + block] = std::byte{!is_finite_row(task.row, frames)};
    });
}

}  // namespace sincline::detail
