#include "host/cli/pump/piece_runner.hpp"

#include <algorithm>
#include <utility>

namespace sincline::host {

PieceRunner::PieceRunner(const FileChain& chain, int channels)
    : chain_{chain}, channels_{channels}, cpu_{chain.open_batch({})} {}

void PieceRunner::use_gpu(Location gpu, bool named) {
    gpu_ = chain_.open_batch(gpu);
    may_leave_gpu_ = !named;
}

void PieceRunner::use_cpu() {
    gpu_.reset();
    gpu_failure_.reset();
}

ArrayView PieceRunner::view_of(std::span<const double> input) const noexcept {
    return {.data = input.data(),
            .type = SampleType::float64,
            .rows = channels_,
            .frames = std::ssize(input) / channels_,
            .row_stride = 1,
            .frame_stride = channels_};
}

Range PieceRunner::input_needed(Range output, Frames clip_frames) const {
    const Piece piece{view_of({}), {0, clip_frames}, output};
    const Range cpu = cpu_->input_needed(piece);
    if (!gpu_) return cpu;
    const Range gpu = gpu_->input_needed(piece);
    const Frames first = std::min(cpu.first, gpu.first);
    return {first, std::max(end_of(cpu), end_of(gpu)) - first};
}

Array PieceRunner::run(const Piece& piece, Buffer buffer) {
    // The first piece makes the filter's tables. Threads beside it would each make their own.
    std::unique_lock lock{first_piece_};
    if (std::exchange(has_begun_, true)) lock.unlock();
    if (gpu_ && !gpu_failed_) {
        try {
            Array result = gpu_->run(piece, buffer);
            may_leave_gpu_ = true;
            return result;
        } catch (const BackendError& error) {
            if (!may_leave_gpu_) throw;
            if (!gpu_failed_.exchange(true)) gpu_failure_ = error.what();
        }
    }
    return cpu_->run(piece, buffer);
}

}  // namespace sincline::host
