// Clips whose rate stays the same, and whose type, layout or channels may not.
#include "gpu/cuda/driver/context.hpp"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/driver/store_sample.cuh"
#include "gpu/cuda/resample/clips/tasks.hpp"

namespace sincline::detail::cuda {
namespace {

constexpr int threads = 256;

__global__ void convert(const __grid_constant__ CarriedTasks<ConvertTask> list) {
    const ConvertTask task = find_task(list, blockIdx.x);
    const ClipSpan &in = task.in, &out = task.out;
    const std::uint32_t index = blockIdx.x - task.first_tile, row = index % task.rows;
    const Frames first = out.frames.begin + Frames{index / task.rows} * ConvertTask::tile_samples;
    const Frames end = min(first + ConvertTask::tile_samples, out.frames.end);
    with_codec(in.type, [&]<class Codec>(Codec) {
        using Stored = Codec::Stored;
        for (Frames frame = first + threadIdx.x; frame < end; frame += threads) {
            const bool heard = frame >= in.frames.begin && frame < in.frames.end;
            if (heard && out.type == in.type && task.mixed_rows == 1) {
                *out.at<Stored>(row, frame) = *in.at<Stored>(row, frame);
                continue;
            }
            double sum = 0;
#pragma unroll 1
            for (std::int64_t mixed = 0; heard && mixed < task.mixed_rows; ++mixed) {
                sum += Codec::template decode<double>(*in.at<Stored>(row + mixed, frame));
            }
            if (task.mixed_rows > 1) sum /= static_cast<double>(task.mixed_rows);
            encode_sample(out.data,
                          row * out.row_stride + (frame - out.frames.begin) * out.frame_stride,
                          out.type, sum);
        }
    });
}

}  // namespace

void load_convert_kernel() {
    cudaFuncAttributes about{};
    check(cudaFuncGetAttributes(&about, convert), "loading the kernels");
}

void launch(const CarriedTasks<ConvertTask>& list, cudaStream_t stream) {
    convert<<<list.tiles, threads, 0, stream>>>(list);
}

}  // namespace sincline::detail::cuda
