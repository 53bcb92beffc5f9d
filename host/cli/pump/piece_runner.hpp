// Computes one file's pieces on the CPU or a GPU, and leaves a GPU that fails.
#pragma once

#include "host/cli/pump/batches.hpp"
#include "host/cli/pump/file_chain.hpp"

#include <atomic>
#include <mutex>

namespace sincline::host {

[[nodiscard]] inline Frames end_of(Range range) noexcept {
    return range.first + range.frames;
}

/// Some of a file's input, interleaved, and the range of output to be made from it.
struct Piece {
    std::span<const std::byte> input{};  ///< Of FileChain::type().
    Excerpt place{};
    Range output{};
};

class PieceRunner {
public:
    /// The first two must outlive it. The threads are for long pieces.
    PieceRunner(const Batches& batches, const FileChain& chain, int channels, int threads);

    // These two are for between pieces.

    /// If the GPU is `named`, the CPU takes over only once it has worked: until then a failure is
    /// an error. Throws BackendError.
    void use_gpu(Location gpu, bool named);
    void use_cpu();

    [[nodiscard]] const FileChain& chain() const noexcept { return chain_; }
    [[nodiscard]] int channels() const noexcept { return channels_; }  ///< Of the input.
    [[nodiscard]] Frames frame_bytes() const noexcept {
        return channels_ * static_cast<Frames>(sample_bytes(chain_.type()));
    }
    [[nodiscard]] bool has_state() const noexcept { return state_ != nullptr; }
    /// With has_state(), where the next piece's output begins.
    [[nodiscard]] Frames position() const noexcept { return state_->position(); }
    [[nodiscard]] bool has_gpu() const noexcept { return gpu_ != nullptr; }

    /// Enough for the CPU too, which takes over if the GPU fails.
    [[nodiscard]] Range input_needed(Range output, Frames clip_frames) const;

    /// The result is interleaved. Any number of threads may call it at once, but with has_state()
    /// the pieces must come in order.
    [[nodiscard]] Array run(const Piece& piece, Buffer buffer);

    /// Why the GPU was left, if it was. Call it between pieces.
    [[nodiscard]] const std::optional<std::string>& gpu_failure() const noexcept {
        return gpu_failure_;
    }

private:
    [[nodiscard]] ChainClip clip_of(const Piece& piece) const noexcept;

    const Batches& batches_;
    const FileChain& chain_;
    int channels_;
    int threads_;  // Of one piece.
    const BatchChain& cpu_;
    BatchOptions options_;
    std::unique_ptr<ChainState> state_;
    const BatchChain* gpu_ = nullptr;
    std::mutex first_piece_;
    bool has_begun_ = false;
    std::atomic<bool> may_leave_gpu_ = false;
    std::atomic<bool> gpu_failed_ = false;
    std::optional<std::string> gpu_failure_;  // Written only by the thread that sets the flag.
};

}  // namespace sincline::host
