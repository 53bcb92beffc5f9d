// The layouts and numbers that programs built against libsamplerate hold. None may change.
#pragma once

namespace sincline::samplerate {

/// SRC_DATA. Audio is interleaved, and counts are in frames.
struct Data {
    const float* in = nullptr;
    float* out = nullptr;
    long in_frames = 0;
    long out_frames = 0;
    long used = 0;
    long made = 0;
    int end_of_input = 0;
    double ratio = 1;  ///< Output frames for each of the input.
};

/// src_callback_t: points at more input, and says how many frames it is.
using Callback = long (*)(void* context, float** in);

namespace type {
inline constexpr int best = 0, medium = 1, fastest = 2, hold = 3, linear = 4, count = 5;
}  // namespace type

/// The gaps are libsamplerate's reports of its own faults.
namespace error {
inline constexpr int none = 0, no_memory = 1, null_state = 2, null_data = 3, null_audio = 4,
                     bad_ratio = 6, bad_type = 10, bad_channels = 11, overlap = 16,
                     null_callback = 17, wrong_mode = 18, last = 23;
}  // namespace error

inline constexpr double most_ratio = 256;
inline constexpr double least_ratio = 1 / most_ratio;

}  // namespace sincline::samplerate
