#include "host/cli/pump/piece_runner.hpp"

#include <algorithm>
#include <utility>

namespace sincline::host {

PieceRunner::PieceRunner(const Batches& batches, const FileChain& chain, int channels, int threads)
    : batches_{batches},
      chain_{chain},
      channels_{channels},
      threads_{chain.has_long_pieces() ? threads : 1},
      cpu_{batches.at({}, threads_)},
      options_{.type = chain.type(), .interleaved = true} {
    if (BatchChain::has_state(chain.processors)) state_ = std::make_unique<ChainState>();
}

void PieceRunner::use_gpu(Location gpu, bool named) {
    gpu_ = &batches_.at(gpu, threads_);
    may_leave_gpu_ = !named;
}

void PieceRunner::use_cpu() {
    gpu_ = nullptr;
    gpu_failure_.reset();
}

ChainClip PieceRunner::clip_of(const Piece& piece) const noexcept {
    return {.input = {.data = piece.input.data(),
                      .type = chain_.type(),
                      .rows = channels_,
                      .frames = std::ssize(piece.input) / frame_bytes(),
                      .row_stride = 1,
                      .frame_stride = channels_},
            .chain = chain_.processors,
            .range = piece.output,
            .excerpt = piece.place,
            .state = state_.get(),
            .conversion = chain_.conversion};
}

Range PieceRunner::input_needed(Range output, Frames clip_frames) const {
    const ChainClip clip = clip_of({.place = {0, clip_frames}, .output = output});
    const Range cpu = cpu_.input_needed(clip, options_);
    if (!gpu_) return cpu;
    const Range gpu = gpu_->input_needed(clip, options_);
    const Frames first = std::min(cpu.first, gpu.first);
    return {first, std::max(end_of(cpu), end_of(gpu)) - first};
}

Array PieceRunner::run(const Piece& piece, Buffer buffer) {
    const ChainClip clips[] = {clip_of(piece)};
    BatchOptions options = options_;
    options.buffer = buffer;
    // The first piece makes the filter's tables. Threads beside it would each make their own.
    std::unique_lock lock{first_piece_};
    if (std::exchange(has_begun_, true)) lock.unlock();
    if (gpu_ && !gpu_failed_) {
        try {
            Array result = gpu_->run(clips, options)[0];
            may_leave_gpu_ = true;
            return result;
        } catch (const BackendError& error) {
            if (!may_leave_gpu_) throw;
            if (!gpu_failed_.exchange(true)) gpu_failure_ = error.what();
        }
    }
    return cpu_.run(clips, options)[0];
}

}  // namespace sincline::host
