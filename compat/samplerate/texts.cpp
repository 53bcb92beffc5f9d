// libsamplerate's functions that return text.
#include "compat/samplerate/abi.hpp"

namespace sincline::samplerate {
namespace {

struct Label {
    const char* name;
    const char* description;
};

// Programs keep the names in their settings and look them up again, so those are libsamplerate's.
constexpr Label labels[type::count] = {
    {"Best Sinc Interpolator", "Sinc filter that keeps 96% of the band, with junk at -144 dB."},
    {"Medium Sinc Interpolator", "Sinc filter that keeps 90% of the band, with junk at -121 dB."},
    {"Fastest Sinc Interpolator", "Sinc filter that keeps 80% of the band, with junk at -97 dB."},
    {"ZOH Interpolator", "Repeats the last sample. It has no filter, so it aliases."},
    {"Linear Interpolator", "Joins samples with lines. It has no filter, so it aliases."},
};

}  // namespace

extern "C" {

const char* src_get_name(int kind) {
    return kind >= 0 && kind < type::count ? labels[kind].name : nullptr;
}

const char* src_get_description(int kind) {
    return kind >= 0 && kind < type::count ? labels[kind].description : nullptr;
}

const char* src_get_version() {
    // It begins as libsamplerate's does, for programs that read the number.
    return "libsamplerate-0.2.2 (Sincline " SINCLINE_VERSION " drop-in)";
}

const char* src_strerror(int number) {
    switch (number) {
        case error::none:
            return "No error.";
        case error::no_memory:
            return "There is not enough memory for this many channels.";
        case error::null_state:
            return "The converter is a null pointer.";
        case error::null_data:
            return "The SRC_DATA is a null pointer.";
        case error::null_audio:
            return "An audio buffer is a null pointer, yet has frames.";
        case error::bad_ratio:
            return "The ratio must be from 1/256 to 256.";
        case error::bad_type:
            return "The converter type must be from 0 to 4.";
        case error::bad_channels:
            return "There must be at least one channel.";
        case error::overlap:
            return "The input and output buffers share memory.";
        case error::null_callback:
            return "The callback is a null pointer.";
        case error::wrong_mode:
            return "Use src_process with src_new, and src_callback_read with src_callback_new.";
        default:
            return number > 0 && number <= error::last ? "Only libsamplerate gives this error."
                                                       : nullptr;
    }
}

}  // extern "C"
}  // namespace sincline::samplerate
