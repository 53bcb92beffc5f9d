// What a bank's kernels on the CPU share.
#pragma once

#include <algorithm>

#include "engine/core/parallel.hpp"
#include "engine/run/bank/bank_job.hpp"
#include "engine/run/clips/clip_io.hpp"

namespace sincline::detail {

/// Each call covers `batch` items: enough work to be worth a thread's start.
template <class Work>
void in_batches(std::int64_t count, std::int64_t batch, int threads, Work work) {
    parallel_for((count + batch - 1) / batch, threads, [&](std::int64_t index, int) {
        const std::int64_t end = std::min(count, (index + 1) * batch);
        for (std::int64_t item = index * batch; item < end; ++item) work(item);
    });
}

template <class T>
void write_frames(const BankRows& rows, std::uint32_t row, SampleType type, FrameRange frames,
                  const T* samples) {
    if (frames.size() > 0)
        write_row(samples, {rows.data + row * rows.stride, {}, 0, 1, type}, 0, frames);
}

inline void write_silence(const BankRows& rows, std::uint32_t row, SampleType type,
                          FrameRange frames) {
    static constexpr Frames run = 512;
    static constexpr float zeros[run] = {};
    for (Frames at = frames.begin; at < frames.end; at += run)
        write_frames(rows, row, type, {at, std::min(at + run, frames.end)}, zeros);
}

}  // namespace sincline::detail
