// Takes a reader's audio to a writer piece by piece, with the bits of one batch call on it all.
// Threads take turns to read and to write, and filter at the same time.
#pragma once

#include "host/cli/conversion.hpp"
#include "host/cli/piece_resampler.hpp"

namespace sincline::host {

struct PiecePlan {
    /// The true length for a Length. Otherwise the end is found by reading, and until then the
    /// clip counts as having this many frames still to come.
    Frames clip_frames = 0;
    Frames input_frames = 0;   ///< What a piece reads, with its overlap.
    Frames output_frames = 0;  ///< The most that it gives.
    std::int64_t bytes = 0;    ///< Of both.
    int threads = 1;           ///< That fit in memory and have work.
};

[[nodiscard]] PiecePlan plan_pieces(const AudioReader& reader, const PieceResampler& resampler,
                                    int threads);

/// The time that one thread takes to filter a piece, for each frame of input.
[[nodiscard]] double seconds_per_frame(PieceResampler& resampler, const PiecePlan& plan);

void convert_in_pieces(AudioReader& reader, PieceResampler& resampler, const PiecePlan& plan,
                       AudioWriter& writer, const ProgressCallback& progress);

}  // namespace sincline::host
