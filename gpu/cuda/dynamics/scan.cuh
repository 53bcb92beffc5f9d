// Recurrences over a thread block's frames.
#pragma once

#include <array>
#include <cstring>

#include "engine/processors/dynamics/gate.hpp"
#include "engine/processors/dynamics/scalar_formulas.hpp"
#include "gpu/cuda/dynamics/tiles.cuh"

namespace sincline::detail::dynamics {

using namespace scalar;

template <class T>
__device__ Count<T> exact(const Count<T>& step) {
    return step;
}
__device__ inline ExactApproach exact(const Approach& step) {
    return ExactApproach::of(step.share, step.pull, step.floor);
}

/// One thread finds each value from the one before. It takes a few steps at a time, and so a few
/// too many, since each load would otherwise wait for the store before it.
template <int Batch, class Step, class Value>
__device__ void fold(const Step* steps, int count, Value* values) {
    Value value = values[0];
#pragma unroll 1
    for (int first = 0; first < count; first += Batch) {
        Step loaded[Batch];
#pragma unroll
        for (int i = 0; i < Batch; ++i) loaded[i] = steps[first + i];
#pragma unroll
        for (int i = 0; i < Batch; ++i) values[first + i + 1] = value = loaded[i](value);
    }
}

/// Runs a recurrence over a pass, in shared memory. `Step` has then(), and is called with a value.
template <class Step, class Value>
struct Scan {
    decltype(exact(Step{})) totals[most_warps];
    Value before[most_warps + 1];  ///< Each tile, and then after the last.
    Value carry;                   ///< Before the next pass.

    /// All threads call it, with the steps of their frames, and get the value after each.
    template <class Result>
    __device__ void run(const std::array<Step, thread_frames>& steps, int tiles,
                        Result (&results)[thread_frames]) {
        Step sum = steps[0];
#pragma unroll
        for (int i = 1; i < thread_frames; ++i) sum = sum.then(steps[i]);
#pragma unroll
        for (int distance = 1; distance < 32; distance *= 2) {
            const Step earlier = from_earlier_lane(sum, distance);
            if (lane() >= distance) sum = earlier.then(sum);
        }
        if (lane() == 31) totals[warp()] = exact(sum);
        sum = from_earlier_lane(sum, 1);
        __syncthreads();
        if (threadIdx.x == 0) {
            before[0] = carry;
            fold<4>(totals, tiles, before);
            carry = before[tiles];
        }
        __syncthreads();
        auto value = static_cast<Result>(before[min(warp(), tiles)]);
        if (lane() > 0) value = sum(value);
#pragma unroll
        for (int i = 0; i < thread_frames; ++i) results[i] = value = steps[i](value);
    }

private:
    __device__ static Step from_earlier_lane(Step step, int distance) {
        int words[sizeof(Step) / sizeof(int)];
        memcpy(words, &step, sizeof step);
#pragma unroll
        for (int& word : words) word = __shfl_up_sync(~0U, word, distance);
        memcpy(&step, words, sizeof step);
        return step;
    }
};

}  // namespace sincline::detail::dynamics
