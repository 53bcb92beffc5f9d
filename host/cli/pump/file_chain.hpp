// What a command does to one file's audio.
#pragma once

#include "host/audio_file/audio_info.hpp"

#include <sincline/batch_chain.hpp>

namespace sincline::host {

/// It has a conversion, or else processors.
struct FileChain {
    AudioInfo output{};

    std::optional<Conversion> conversion{};
    /// The same for a stream, unless the ratio's terms are too large.
    std::optional<ResampleSpec> resampler{};
    bool samples_are_untouched = false;  ///< As in WriteOptions.

    std::vector<Processor> processors{};
    Frames tail_frames = 0;
    bool is_cpu_only = false;
    /// Each piece warms a model up and transforms a response again, so it is at least this many
    /// times as long as the input that one output needs.
    int least_reaches = 0;

    std::optional<std::string> damage{};  ///< Of the other files that it was made from.

    /// Long pieces run one at a time, each on all cores. Short ones get a thread each.
    [[nodiscard]] bool has_long_pieces() const noexcept { return least_reaches > 0; }

    /// Of its pieces, in and out. Processors compute in float, so doubles would only take up
    /// memory.
    [[nodiscard]] SampleType type() const noexcept {
        return conversion ? SampleType::float64 : SampleType::float32;
    }

    /// Whether it needs the input's length beforehand.
    [[nodiscard]] bool is_stretched() const noexcept {
        return conversion && std::holds_alternative<Length>(*conversion);
    }

    [[nodiscard]] Frames output_frames(Frames input_frames) const {
        if (conversion) return sincline::output_frames(*conversion, input_frames);
        if (input_frames == 0) return 0;
        return converted_frames(input_frames, processors.front().in_rate(), output.rate) +
               tail_frames;
    }
};

}  // namespace sincline::host
