// Reads parts that follow one another, at any rates and with any channels, as one recording.
#pragma once

#include "host/audio_file/audio_reader.hpp"

#include <functional>

namespace sincline::host {

/// Gives the next part, and null after all of them. `last` has been read to its end, which lies at
/// `seconds`. It is null at first.
using NextPart = std::function<std::unique_ptr<AudioReader>(const AudioReader* last, double seconds,
                                                            const AudioInfo& whole)>;

/// Each part is brought to the rate and the channels of `whole`.
[[nodiscard]] std::unique_ptr<AudioReader> join_parts(std::string name, AudioInfo whole,
                                                      NextPart next, bool is_streaming = false);

/// Gives `whole` the rate, channels and samples that lose nothing of `part`.
void widen(AudioInfo& whole, const AudioInfo& part);

}  // namespace sincline::host
