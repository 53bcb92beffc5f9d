// What one thread does in each kernel of a wave, between barriers. As fft4096.hpp, it needs no
// CUDA.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/core/codec.hpp"
#include "engine/processors/convolve/wave.hpp"
#include "gpu/cuda/convolve/batch/fft4096.hpp"

namespace sincline::detail::cuda::fft4096 {

SINCLINE_TILE int clamped(Frames value, int least, int most) {
    return value < least ? least : value > most ? most : static_cast<int>(value);
}

/// Some frames of a row, counted from the first of them, which may lie outside the row.
struct Window {
    SINCLINE_TILE Window(const ClipSpan& row, Frames origin, int frames)
        : begin{clamped(row.frames.begin - origin, 0, frames)},
          end{clamped(row.frames.end - origin, 0, frames)},
          shift{(origin - row.frames.begin) * row.frame_stride},
          stride{row.frame_stride} {}

    [[nodiscard]] SINCLINE_TILE bool has(int frame) const { return frame >= begin && frame < end; }
    [[nodiscard]] SINCLINE_TILE std::ptrdiff_t at(int frame) const {
        return shift + frame * stride;
    }

    int begin, end;
    std::ptrdiff_t shift, stride;
};

/// Reads a tile's samples, and makes the outer pass.
SINCLINE_TILE void begin_spectrum(const SpectraTask& task, std::uint32_t tile, Cube& cube,
                                  const Twiddles& twiddles, int thread) {
    const Frames block = task.blocks.begin + (tile - task.first_tile);
    const bool is_taps = task.is_taps;
    const Window window{task.row, (is_taps ? block : block - 1) * size, is_taps ? size : 2 * size};
    const auto load = [&]<class Codec>(Codec, int j) {
        const auto* data = static_cast<const typename Codec::Stored*>(task.row.data);
        const int re = j * threads + thread, im = re + size;
        return Complex{window.has(re) ? Codec::template decode<float>(data[window.at(re)]) : 0,
                       window.has(im) ? Codec::template decode<float>(data[window.at(im)]) : 0};
    };
    Complex v[16];
    if (task.row.type == SampleType::float32) {
        SINCLINE_UNROLL
        for (int j = 0; j < 16; ++j) v[j] = load(FloatCodec<float>{}, j);
    } else {
        // By way of this thread's own places in the cube, so that no codec need be unrolled.
        with_codec(task.row.type, [&](auto codec) {
            SINCLINE_ROLLED
            for (int j = 0; j < 16; ++j) cube[j][thread / 16][thread % 16] = load(codec, j);
        });
        SINCLINE_UNROLL
        for (int j = 0; j < 16; ++j) v[j] = cube[j][thread / 16][thread % 16];
    }
    SINCLINE_UNROLL
    for (Complex& point : v) {
        // The taps carry the inverse transform's scale.
        if (is_taps) point = {point.re * (1.0F / size), 0};
    }
    forward_outer(v, cube, twiddles, thread);
}

/// Makes the outer pass of the inverse, and writes a tile's samples.
SINCLINE_TILE void end_output(const SumTask& task, std::uint32_t tile, Cube& cube,
                              const Twiddles& twiddles, int thread) {
    const Window window{task.row, (task.blocks.begin + (tile - task.first_tile)) * size, size};
    void* const data = task.row.data;
    const auto store = [&]<class Codec>(Codec, int j, float sample) {
        const int frame = j * threads + thread;
        if (!window.has(frame)) return;
        static_cast<typename Codec::Stored*>(data)[window.at(frame)] = Codec::encode(sample);
    };
    float out[16];
    inverse_outer(cube, twiddles, out, thread);
    if (task.row.type == SampleType::float32) {
        SINCLINE_UNROLL
        for (int j = 0; j < 16; ++j) store(FloatCodec<float>{}, j, out[j]);
        return;
    }
    SINCLINE_UNROLL
    for (int j = 0; j < 16; ++j) cube[j][thread / 16][thread % 16].re = out[j];
    with_codec(task.row.type, [&](auto codec) {
        SINCLINE_ROLLED
        for (int j = 0; j < 16; ++j) store(codec, j, cube[j][thread / 16][thread % 16].re);
    });
}

/// A thread sums one bin of a run of blocks, so that each value that it loads is used many times.
struct ProductTask {
    static constexpr int run = 16;
    static constexpr int threads = 128;
    static constexpr int tiles_per_run = size / threads;

    std::uint32_t first_tile = 0;
    std::uint32_t first_spectrum = 0;  ///< The first tile of its SumTask.
    std::uint32_t first_term = 0;
    std::uint32_t terms = 0;
    FrameRange blocks;
};

struct Products {
    explicit Products(const ConvolveWave& wave) {
        tasks.reserve(wave.sums.size());
        for (const SumTask& sum : wave.sums) {
            tasks.push_back({tiles, sum.first_tile, sum.first_term, sum.terms, sum.blocks});
            const Frames runs = (sum.blocks.size() - 1) / ProductTask::run + 1;
            tiles += static_cast<std::uint32_t>(runs) * ProductTask::tiles_per_run;
            Frames products = 0;
            for (std::uint32_t i = 0; i < sum.terms; ++i) {
                products += wave.terms[sum.first_term + i].partitions;
            }
            most_products = std::max(most_products, products);
        }
    }

    [[nodiscard]] bool has_long_sums() const { return most_products > float_sum_terms; }

    std::vector<ProductTask> tasks;
    std::uint32_t tiles = 0;
    Frames most_products = 0;  ///< In one sum.
};

SINCLINE_TILE Complex add_product(Complex sum, Complex x, Complex h) {
    return {multiply_add(-x.im, h.im, multiply_add(x.re, h.re, sum.re)),
            multiply_add(x.im, h.re, multiply_add(x.re, h.im, sum.im))};
}

/// Adds partitions `begin` to `end`. sums[0] is the block of input[first], which may not exist.
SINCLINE_TILE void add_products(Complex (&sums)[ProductTask::run], const Complex* input, int first,
                                int blocks, const Complex* taps, int begin, int end) {
    constexpr int run = ProductTask::run, step = 4;
    const auto spectrum = [&](int block) {
        return block >= 0 && block < blocks ? input[std::ptrdiff_t{block} * size] : Complex{0, 0};
    };
    // At partition p, window[i] is block first - p - (step - 1) + i.
    Complex window[run + step - 1];
    SINCLINE_UNROLL
    for (int i = 0; i < run - 1; ++i) window[i] = spectrum(first - begin + 1 + i);
    SINCLINE_ROLLED
    for (int p = begin; p < end; p += step) {
        Complex gains[step];
        SINCLINE_UNROLL
        for (int i = run - 2; i >= 0; --i) window[i + step] = window[i];
        SINCLINE_UNROLL
        for (int i = 0; i < step; ++i) {
            window[step - 1 - i] = spectrum(first - p - i);
            gains[i] = p + i < end ? taps[std::ptrdiff_t{p + i} * size] : Complex{0, 0};
        }
        SINCLINE_UNROLL
        for (int i = 0; i < step; ++i) {
            if (p + i >= end) break;
            SINCLINE_UNROLL
            for (int b = 0; b < run; ++b) {
                sums[b] = add_product(sums[b], window[b + step - 1 - i], gains[i]);
            }
        }
    }
}

/// Without `Long`, no sum may have more than float_sum_terms products. Those that have no more
/// come out the same either way.
template <bool Long>
SINCLINE_TILE void sum_products(const ProductTask& task, std::uint32_t tile, const Term* terms,
                                const Complex* scratch, Complex* outputs, int thread) {
    constexpr int run = ProductTask::run;
    const auto index = static_cast<int>(tile - task.first_tile);
    const int bin = index % ProductTask::tiles_per_run * ProductTask::threads + thread;
    const int skipped = index / ProductTask::tiles_per_run * run;
    Complex sums[run] = {};
    double totals[Long ? run : 1][2] = {};
    int pending = 0;
    for (std::uint32_t t = 0; t < task.terms; ++t) {
        const Term term = terms[task.first_term + t];
        const auto first = static_cast<int>(task.blocks.begin + skipped - term.blocks.begin);
        const auto blocks = static_cast<int>(term.blocks.size());
        for (int p = 0; p < term.partitions; p += float_sum_terms) {
            const int stop = clamped(p + float_sum_terms, 0, term.partitions);
            const int begin = clamped(first - blocks + 1, p, stop);
            const int end = clamped(first + run, begin, stop);
            if (begin < end) {
                add_products(sums, scratch + term.input_offset / 2 + bin, first, blocks,
                             scratch + term.taps_offset / 2 + bin, begin, end);
            }
            // Silence counts too, or the bits would depend on where the run begins.
            pending += stop - p;
            if constexpr (Long) {
                if (pending < float_sum_terms) continue;
                pending = 0;
                SINCLINE_UNROLL
                for (int b = 0; b < run; ++b) {
                    totals[b][0] += sums[b].re;
                    totals[b][1] += sums[b].im;
                    sums[b] = {0, 0};
                }
            }
        }
    }
    Complex* const out = outputs + (std::ptrdiff_t{task.first_spectrum} + skipped) * size + bin;
    const int count = clamped(task.blocks.size() - skipped, 0, run);
    SINCLINE_UNROLL
    for (int b = 0; b < run; ++b) {
        if constexpr (Long) {
            sums[b] = {static_cast<float>(totals[b][0] + sums[b].re),
                       static_cast<float>(totals[b][1] + sums[b].im)};
        }
        if (b < count) out[std::ptrdiff_t{b} * size] = sums[b];
    }
}

}  // namespace sincline::detail::cuda::fft4096
