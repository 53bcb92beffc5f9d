// Log mel features of one clip on the host. For batches and banks, end a chain with a word such as
// "mel=whisper,128". <sincline/sincline.h> gives the conventions. All is [control].
#ifndef SINCLINE_C_MEL_H
#define SINCLINE_C_MEL_H

#include <sincline/c/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/// As MelStyle.
typedef int32_t sincline_mel_style;
enum { SINCLINE_MEL_VOCODER = 0, SINCLINE_MEL_WHISPER = 1, SINCLINE_MEL_KALDI = 2 };

/// A recipe has no defaults: take a style's or a model's, or set every member.
typedef struct sincline_mel_recipe {
    size_t size;
    int64_t sample_rate;
    int32_t bands;
    int32_t hop;
    int32_t offset;  ///< Frame f is centred on sample `f * hop + offset`.
    int32_t window;
    int32_t fft_size;
    int32_t reserved;
    double low_hz;
    double high_hz;
    double floor;
    sincline_mel_style style;
    int32_t reserved_too;
} sincline_mel_recipe;

/// A style's usual recipe, with 80 bands. Set `recipe->size` first.
sincline_status sincline_mel_recipe_get(sincline_mel_style style, sincline_mel_recipe* recipe);

/// How many frames of features so much audio gives.
sincline_status sincline_mel_frames(const sincline_mel_recipe* recipe, sincline_frames audio,
                                    sincline_frames* frames);

/// Writes `bands` values for each of those. `capacity` counts values.
sincline_status sincline_mel_features(const sincline_mel_recipe* recipe, const float* audio,
                                      size_t frames, float* features, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
