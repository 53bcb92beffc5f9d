#include "host/cli/piece_resampler.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace sincline::host {

PieceResampler::PieceResampler(const BatchResampler& cpu, const BatchResampler* gpu,
                               Conversion conversion, int channels, bool by_name)
    : cpu_{cpu},
      gpu_{gpu},
      conversion_{conversion},
      channels_{channels},
      may_leave_gpu_{!by_name} {}

double PieceResampler::ratio(Frames clip_frames) const {
    return static_cast<double>(output_frames(conversion_, clip_frames)) /
           static_cast<double>(clip_frames);
}

Clip PieceResampler::clip_of(const Piece& piece) const {
    return {.input = {.data = piece.input.data(),
                      .type = SampleType::float64,
                      .rows = channels_,
                      .frames = std::ssize(piece.input) / channels_,
                      .row_stride = 1,
                      .frame_stride = channels_},
            .conversion = conversion_,
            .range = piece.output,
            .excerpt = piece.place};
}

Range PieceResampler::input_needed(Range output, Frames clip_frames) const {
    const Clip clip = clip_of({.place = {0, clip_frames}, .output = output});
    const Range cpu = cpu_.input_needed(clip);
    if (!gpu_) return cpu;
    const Range gpu = gpu_->input_needed(clip);
    const Frames first = std::min(cpu.first, gpu.first);
    return {first, std::max(cpu.first + cpu.frames, gpu.first + gpu.frames) - first};
}

void PieceResampler::run(const Piece& piece, std::span<double> output) {
    // The first piece makes the filter's tables. Threads beside it would each make their own.
    std::unique_lock lock{first_piece_};
    if (std::exchange(has_begun_, true)) lock.unlock();
    compute(piece, output);
}

void PieceResampler::compute(const Piece& piece, std::span<double> output) {
    const Clip clips[] = {clip_of(piece)};
    const BatchOptions options{.interleaved = true,
                               .buffer = Buffer{output.data(), output.size_bytes()}};
    if (gpu_ && !gpu_failed_) {
        try {
            std::ignore = gpu_->run(clips, options);
            may_leave_gpu_ = true;
            return;
        } catch (const BackendError& error) {
            if (!may_leave_gpu_) throw;
            if (!gpu_failed_.exchange(true)) gpu_failure_ = error.what();
        }
    }
    std::ignore = cpu_.run(clips, options);
}

}  // namespace sincline::host
