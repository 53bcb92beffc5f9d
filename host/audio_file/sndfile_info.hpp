// Turns what libsndfile knows about an open file into our terms.
#pragma once

#include "host/audio_file/audio_info.hpp"
#include "host/io/input_file.hpp"

#include <sndfile.h>

namespace sincline::host {

[[nodiscard]] AudioInfo describe_sndfile(SNDFILE* handle, const SF_INFO& info, InputFile& file);

/// Whether the header claims more audio than the file holds. libsndfile then shortens the frame
/// count to fit, and says so in its log at most.
[[nodiscard]] bool claims_more_audio(SNDFILE* handle, const SF_INFO& info, InputFile& file);

}  // namespace sincline::host
