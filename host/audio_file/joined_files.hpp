// Reads files of any types that were joined end to end, as by cat, as one recording.
#pragma once

#include "host/audio_file/audio_reader.hpp"
#include "host/audio_file/input_type.hpp"
#include "host/audio_file/wav_reader.hpp"

namespace sincline::host {

struct OneFile {
    InputFile file;
    InputType type;
    /// Where tags and padding are sure to start, or else its size.
    std::int64_t audio_end = 0;
    bool is_first = true;
    double start_seconds = 0;  ///< In the whole, for warnings.
    SplitRest split_rest{};    ///< For a WAV file in a pipe.
};

using OpenOne = std::function<std::unique_ptr<AudioReader>(OneFile)>;

/// Most files are just one. What is neither audio, a tag nor padding counts as damage.
/// Throws FileError.
[[nodiscard]] std::unique_ptr<AudioReader> open_joined_files(InputFile file, const InputType& type,
                                                             const OpenOne& open_one);

}  // namespace sincline::host
