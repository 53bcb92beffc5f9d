// Computes any range of one file's output from the input around it, as a batch of one.
#pragma once

#include <sincline/batch.hpp>

#include <atomic>
#include <mutex>
#include <string>

namespace sincline::host {

/// Some of a file's input, interleaved, and the output to be made from it.
struct Piece {
    std::span<const double> input{};
    Excerpt place{};
    Range output{};
};

/// Any number of threads may use it at once.
class PieceResampler {
public:
    /// `gpu` may be null. Both must outlive this. If the GPU was asked for `by_name`, the CPU takes
    /// over only once it has worked: until then a failure is an error.
    PieceResampler(const BatchResampler& cpu, const BatchResampler* gpu, Conversion conversion,
                   int channels, bool by_name = false);

    [[nodiscard]] const Conversion& conversion() const noexcept { return conversion_; }
    [[nodiscard]] int channels() const noexcept { return channels_; }
    [[nodiscard]] bool has_gpu() const noexcept { return gpu_ != nullptr; }

    /// Output frames for each input frame.
    [[nodiscard]] double ratio(Frames clip_frames) const;

    /// Enough for the CPU too, which takes over if the GPU fails.
    [[nodiscard]] Range input_needed(Range output, Frames clip_frames) const;

    /// Fills `output`, interleaved.
    void run(const Piece& piece, std::span<double> output);

    /// Why the GPU was left, if it was. Call it once the work is over.
    [[nodiscard]] const std::string& gpu_failure() const noexcept { return gpu_failure_; }

private:
    [[nodiscard]] Clip clip_of(const Piece& piece) const;
    void compute(const Piece& piece, std::span<double> output);

    const BatchResampler& cpu_;
    const BatchResampler* gpu_;
    Conversion conversion_;
    int channels_;
    std::mutex first_piece_;
    bool has_begun_ = false;
    std::atomic<bool> may_leave_gpu_;
    std::atomic<bool> gpu_failed_ = false;
    std::string gpu_failure_;  // Written only by the thread that sets the flag.
};

}  // namespace sincline::host
