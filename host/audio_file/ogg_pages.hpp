// Looks at the pages of an Ogg file for what libsndfile does not handle.
#pragma once

#include "host/io/input_file.hpp"

namespace sincline::host {

struct OggSurvey {
    bool is_truncated = false;  ///< The first stream has no last page.
    bool is_chained = false;    ///< Another stream follows the first.
    bool has_gap = false;       ///< Pages are missing from the first stream.
};

[[nodiscard]] OggSurvey survey_ogg(InputFile& file);

[[nodiscard]] bool is_ogg_flac(InputFile& file);

/// The first stream of an Ogg FLAC file as an ordinary FLAC file, in a scratch file.
[[nodiscard]] InputFile unwrap_ogg_flac(InputFile& file);

}  // namespace sincline::host
