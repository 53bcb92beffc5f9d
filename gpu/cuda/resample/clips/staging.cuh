// What the kernels share that bring a tile's input into shared memory.
#pragma once

#include <cstdint>

#include "engine/core/codec.hpp"
#include "gpu/cuda/driver/divisor.cuh"
#include "gpu/cuda/driver/find_task.cuh"
#include "gpu/cuda/resample/clips/tasks.hpp"

namespace sincline::detail::cuda {

/// Copies a block's task to shared memory. The first warp calls it.
template <class Task>
__device__ void fetch_task(const CarriedTasks<Task>& list,
                           std::uint64_t (&words)[sizeof(Task) / 8]) {
    const auto* found = reinterpret_cast<const std::uint64_t*>(&find_task(list, blockIdx.x));
    static_assert(sizeof(Task) / 8 <= 32);
    if (threadIdx.x < sizeof(Task) / 8) words[threadIdx.x] = found[threadIdx.x];
    __syncwarp();
}

/// Of a row, mixed if the task says so: sample i lies frame_of(i) after `origin`, and is silent
/// outside the input. All loads are in flight together.
template <class Codec, class T, int Count, class FrameOf>
__device__ void read_samples(const ClipTask& task, std::uint32_t row, Frames origin,
                             FrameOf frame_of, T (&samples)[Count]) {
    const ClipSpan& in = task.in;
    const int begin = local(in.frames.begin, origin);
    const std::uint32_t size = local(in.frames.end, origin) - begin;
    const std::ptrdiff_t stride = in.frame_stride;
    for (T& sample : samples) sample = 0;
#pragma unroll 1
    for (std::int64_t mixed = 0; mixed < task.mixed_rows; ++mixed) {
        const auto* first = in.at<const typename Codec::Stored>(row + mixed, origin + begin);
        typename Codec::Stored stored[Count];
#pragma unroll
        for (int i = 0; i < Count; ++i) {
            const std::uint32_t frame = frame_of(i) - begin;
            stored[i] = frame < size ? first[frame * stride] : 0;
        }
#pragma unroll
        for (int i = 0; i < Count; ++i) samples[i] += Codec::template decode<T>(stored[i]);
    }
    const T share = task.mixed_rows == 1 ? 1 : T{1} / static_cast<T>(task.mixed_rows);
#pragma unroll
    for (int i = 0; i < Count; ++i)
        samples[i] = frame_of(i) - begin < size ? samples[i] * share : 0;
}

}  // namespace sincline::detail::cuda
