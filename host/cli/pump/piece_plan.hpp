// How long a file's pieces are, and how many threads work on them, in memory that is bounded.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/cli/pump/piece_runner.hpp"

namespace sincline::host {

struct PiecePlan {
    /// The true length for a Length. Otherwise the end is found by reading, and until then the
    /// clip counts as having this many frames still to come.
    Frames clip_frames = 0;
    Frames reach = 0;          ///< The most input that one output may need.
    Frames input_frames = 0;   ///< What a piece reads, with its overlap.
    Frames output_frames = 0;  ///< The most that it gives.
    std::int64_t bytes = 0;    ///< Of both.
    int threads = 1;           ///< That fit in memory and have work.
};

[[nodiscard]] PiecePlan plan_pieces(const AudioReader& reader, const PieceRunner& runner,
                                    int threads);

}  // namespace sincline::host
