// The GPU's kernels for a wave of convolutions, run on the CPU a thread at a time.
#pragma once

#include <memory>
#include <vector>

#include "gpu/cuda/convolve/batch/tiles.hpp"

namespace sincline::test {

inline void emulate_wave(const detail::ConvolveWave& wave, float* scratch) {
    using namespace detail::cuda::fft4096;
    struct Memory {
        Twiddles twiddles;
        Cube cube;
    };
    const auto memory = std::make_unique<Memory>();
    Twiddles& twiddles = memory->twiddles;
    Cube& cube = memory->cube;
    twiddles.fill();
    // Each warp runs ahead of the next, so that passes which need a block's barrier show.
    const auto by_warps = [](auto first, auto second) {
        for (int warp = 0; warp < threads; warp += 32) {
            for (int thread = warp; thread < warp + 32; ++thread) first(thread);
            for (int thread = warp; thread < warp + 32; ++thread) second(thread);
        }
    };

    auto* const inputs = reinterpret_cast<Complex*>(scratch);
    std::uint32_t tile = 0;
    for (const detail::SpectraTask& task : wave.spectra) {
        for (; tile < task.first_tile + task.blocks.size(); ++tile) {
            for (int t = 0; t < threads; ++t) begin_spectrum(task, tile, cube, twiddles, t);
            by_warps([&](int t) { middle<false>(cube, twiddles, t); },
                     [&](int t) { forward_inner(cube, inputs + std::size_t{tile} * size, t); });
        }
    }

    const Products products{wave};
    const auto sum = products.has_long_sums() ? sum_products<true> : sum_products<false>;
    std::vector<Complex> outputs(std::size_t{tiles_in(wave.sums)} * size, {NAN, NAN});
    auto next = products.tasks.begin();
    for (tile = 0; tile < products.tiles; ++tile) {
        if (next != products.tasks.end() && next->first_tile == tile) ++next;
        for (int t = 0; t < ProductTask::threads; ++t) {
            sum(next[-1], tile, wave.terms.data(), inputs, outputs.data(), t);
        }
    }

    tile = 0;
    for (const detail::SumTask& task : wave.sums) {
        for (; tile < task.first_tile + task.blocks.size(); ++tile) {
            by_warps([&](int t) { inverse_inner(&outputs[std::size_t{tile} * size], cube, t); },
                     [&](int t) { middle<true>(cube, twiddles, t); });
            for (int t = 0; t < threads; ++t) end_output(task, tile, cube, twiddles, t);
        }
    }
}

}  // namespace sincline::test
