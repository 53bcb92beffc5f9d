#include "gpu/cuda/convolve/batch/wave_kernels.hpp"

#include <memory>

#include "gpu/cuda/convolve/batch/device_lists.hpp"
#include "gpu/cuda/convolve/batch/tiles.hpp"
#include "gpu/cuda/driver/find_task.cuh"

namespace sincline::detail::cuda {
namespace {

using namespace fft4096;

static_assert(WaveKernels::block_frames == size);

__global__ void __launch_bounds__(threads, 3)
    make_spectra(TaskList<SpectraTask> list, const Twiddles* __restrict__ twiddles,
                 Complex* __restrict__ scratch) {
    __shared__ Cube cube;
    const SpectraTask task = find_task(list, blockIdx.x);
    begin_spectrum(task, blockIdx.x, cube, *twiddles, threadIdx.x);
    __syncthreads();
    middle<false>(cube, *twiddles, threadIdx.x);
    __syncwarp();
    // All blocks have one size here, so the spectra lie in the order of their tiles.
    forward_inner(cube, scratch + std::size_t{blockIdx.x} * size, threadIdx.x);
}

template <bool Long>
__global__ void __launch_bounds__(ProductTask::threads, Long ? 3 : 4)
    make_products(TaskList<ProductTask> list, std::uint32_t first_tile,
                  const Term* __restrict__ terms, const Complex* __restrict__ scratch,
                  Complex* __restrict__ outputs) {
    const std::uint32_t tile = first_tile + blockIdx.x;
    const ProductTask task = find_task(list, tile);
    sum_products<Long>(task, tile, terms, scratch, outputs, threadIdx.x);
}

__global__ void __launch_bounds__(threads, 3)
    make_outputs(TaskList<SumTask> list, const Twiddles* __restrict__ twiddles,
                 const Complex* __restrict__ outputs) {
    __shared__ Cube cube;
    inverse_inner(outputs + std::size_t{blockIdx.x} * size, cube, threadIdx.x);
    __syncwarp();
    middle<true>(cube, *twiddles, threadIdx.x);
    const SumTask task = find_task(list, blockIdx.x);
    __syncthreads();
    end_output(task, blockIdx.x, cube, *twiddles, threadIdx.x);
}

__global__ void flag_tiles(TaskList<RowTask> list, std::byte* flags) {
    const RowTask task = find_task(list, blockIdx.x);
    const Window window{task.row, Frames{blockIdx.x - task.first_tile} * task.block_frames,
                        task.block_frames};
    bool bad = false;
    with_codec(task.row.type, [&]<class Codec>(Codec) {
        const auto* data = static_cast<const typename Codec::Stored*>(task.row.data);
#pragma unroll 4
        for (int frame = threadIdx.x; frame < window.end; frame += threads) {
            bad |= !isfinite(Codec::template decode<float>(data[window.at(frame)]));
        }
    });
    const bool any = __syncthreads_or(bad) != 0;
    if (threadIdx.x == 0) flags[blockIdx.x] = static_cast<std::byte>(any);
}

}  // namespace

WaveKernels::WaveKernels(Runtime& runtime, Context& context)
    : runtime_{runtime}, budget_{context.budget()}, pinned_{runtime} {
    const auto twiddles = std::make_unique<Twiddles>();
    twiddles->fill();
    twiddles_ = context.allocate(sizeof(Twiddles), twiddles.get());
    // A lazy load may wait for the whole device.
    const auto load = [](auto kernel) {
        cudaFuncAttributes about{};
        check(cudaFuncGetAttributes(&about, kernel), "loading the kernels");
    };
    load(make_spectra);
    load(make_products<false>);
    load(make_products<true>);
    load(make_outputs);
    load(flag_tiles);
}

void WaveKernels::convolve(const ConvolveWave& wave, float* scratch, cudaStream_t stream) {
    const Products plan{wave};
    DeviceLists lists{
        runtime_, pinned_,
        bytes_of(wave.spectra) + bytes_of(wave.terms) + bytes_of(plan.tasks) + bytes_of(wave.sums),
        std::size_t{tiles_in(wave.sums)} * size * sizeof(Complex), stream};
    const auto spectra = lists.add(wave.spectra, tiles_in(wave.spectra));
    const Term* terms = lists.add(wave.terms, 0).tasks;
    const auto products = lists.add(plan.tasks, plan.tiles);
    const auto sums = lists.add(wave.sums, tiles_in(wave.sums));
    auto* outputs = static_cast<Complex*>(lists.upload());
    auto* inputs = reinterpret_cast<Complex*>(scratch);

    if (spectra.tiles > 0) {
        make_spectra<<<spectra.tiles, threads, 0, stream>>>(spectra, twiddles(), inputs);
    }
    const auto multiply = plan.has_long_sums() ? make_products<true> : make_products<false>;
    const std::int64_t work = plan.most_products * ProductTask::threads *
                              (4 * ProductTask::run + 4 * LaunchBudget::load_cost);
    in_runs_of(budget_.items(work), products.tiles, [&](std::uint32_t first, std::uint32_t tiles) {
        multiply<<<tiles, ProductTask::threads, 0, stream>>>(products, first, terms, inputs,
                                                             outputs);
    });
    make_outputs<<<sums.tiles, threads, 0, stream>>>(sums, twiddles(), outputs);
    check(cudaGetLastError(), "launching a batch of convolutions");
}

void WaveKernels::flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags,
                                  cudaStream_t stream) {
    DeviceLists lists{runtime_, pinned_, bytes_of(rows), 0, stream};
    const auto list = lists.add(rows, tiles_in(rows));
    lists.upload();
    flag_tiles<<<list.tiles, threads, 0, stream>>>(list, flags);
    check(cudaGetLastError(), "checking the responses");
}

}  // namespace sincline::detail::cuda
