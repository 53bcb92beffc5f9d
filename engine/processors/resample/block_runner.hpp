// Computes blocks, one at a time, in memory of its own. Each thread has one.
#pragma once

#include <memory>

#include "engine/fft/spectrum_kernels.hpp"
#include "engine/processors/resample/block_plan.hpp"

namespace sincline::detail {

template <class T>
class BlockRunner {
public:
    /// [control] After this, run() is [audio] for layouts of this shape, on finite input.
    void prepare(const BlockShape& shape);

    /// [control] Writes those of the job's outputs that lie in this block of this row.
    void run(const ClipJob& job, const BlockLayout& layout, std::int64_t row, Frames block);

private:
    /// What is being worked on.
    struct Source {
        const ClipJob& job;
        const BlockLayout& layout;
        std::int64_t row;
    };

    Split<const T> read(const Source& source, Frames block);
    void decimate(const Source& source, FrameRange frames, T* out);
    void filter();
    void filter_around_bad_samples(const BlockLayout& layout, Split<const T> input);
    void write(const Source& source, Frames segment, const T* result);

    std::shared_ptr<const BlockPlan<T>> plan_;
    const ClipKernels<T>& kernels_ = clip_kernels<T>();
    const SpectrumKernels<T>& spectrum_kernels_ = spectrum_kernels<T>();
    Aligned<T> memory_;
    Split<T> staged_;  // the input, and then the filtered spectrum
    Split<T> result_;  // of each transform
    T* undecimated_ = nullptr;
};

}  // namespace sincline::detail
