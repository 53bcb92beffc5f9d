// What a command does to one file's audio, in each form that the pump may need.
#pragma once

#include "host/audio_file/audio_info.hpp"

#include <sincline/batch.hpp>
#include <sincline/processor.hpp>

#include <algorithm>
#include <functional>

namespace sincline::host {

[[nodiscard]] inline Frames end_of(Range range) noexcept {
    return range.first + range.frames;
}

/// Some of a file's input, and the range of output to be made from it.
struct Piece {
    ArrayView input{};  ///< Interleaved doubles.
    Excerpt place{};
    Range output{};
};

[[nodiscard]] inline Range within_clip(Range range, const Piece& piece) noexcept {
    const Frames first = std::clamp<Frames>(range.first, 0, piece.place.clip_frames);
    return {first, std::clamp(end_of(range), first, piece.place.clip_frames) - first};
}

/// Computes any range of a file's output on one device, as a batch of one.
class PieceBatch {
public:
    PieceBatch() = default;
    PieceBatch(const PieceBatch&) = delete;
    PieceBatch& operator=(const PieceBatch&) = delete;
    virtual ~PieceBatch() = default;

    /// Inside the clip. It does not look at the piece's samples.
    [[nodiscard]] virtual Range input_needed(const Piece& piece) const = 0;

    /// The result is interleaved, of floats or doubles.
    [[nodiscard]] virtual Array run(const Piece& piece, Buffer buffer) = 0;
};

struct FileChain {
    AudioInfo output{};
    Conversion conversion = Scale{1};
    Frames tail_frames = 0;
    bool samples_are_untouched = false;  ///< As in WriteOptions.

    /// For playing it as a stream. It has one of these two, or neither if the ratio's terms are
    /// too large.
    std::optional<ResampleSpec> resampler{};
    std::function<std::vector<Processor>()> processors{};

    /// Throws BackendError. Empty if the chain can only be played as a stream.
    std::function<std::unique_ptr<PieceBatch>(Location)> open_batch{};
    /// Where each piece has a high fixed cost, as for warming a model up: its least length, as a
    /// multiple of the input that one output needs. Pieces then run one at a time, each on all
    /// cores. With 0 they are short, and get a thread each.
    int least_reaches = 0;

    /// Of the other files that it was made from.
    std::vector<std::string> warnings{};
    std::optional<std::string> damage{};

    [[nodiscard]] Frames output_frames(Frames input_frames) const {
        return sincline::output_frames(conversion, input_frames) +
               (input_frames > 0 ? tail_frames : 0);
    }
};

}  // namespace sincline::host
