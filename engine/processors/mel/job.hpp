// The features of some rows. Plain data, for every back end.
//
// A frame's samples, in pairs, are the points of a complex transform of half the size. It works in
// place by decimation in frequency, so its bins come out in digit-reversed order. Kernels give each
// lane or thread a frame of its own, so a frame's bits depend on nothing but its samples.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/processors/mel/framing.hpp"

namespace sincline::detail::mel {

inline constexpr float preemphasis = 0.97F;

/// Whisper keeps so much below a clip's largest value.
inline constexpr float whisper_range = 2;

struct alignas(8) Root {
    float re, im;
};

struct alignas(8) BinWeight {
    std::int32_t place;
    float weight;
};

struct Tables {
    Framing framing;
    MelStyle style = MelStyle::vocoder;
    std::uint8_t passes = 0;
    std::uint8_t radices[10] = {};
    int points = 0, bands = 0;
    float floor = 0;
    float silence = 0;  ///< The value of a band at the floor.
    float log_scale = 1, log_offset = 0;

    /// In the memory of whichever device it is for.
    const Root* roots = nullptr;              ///< exp(-2 pi i k / fft_size), for each k below that.
    const BinWeight* weights = nullptr;       ///< Band by band.
    const float* window = nullptr;            ///< With all scaling. Zeros follow, up to fft_size.
    const std::int32_t* places = nullptr;     ///< Of each bin among the points.
    const std::int32_t* band_ends = nullptr;  ///< In `weights`, after a 0.
};

/// What one row holds and what is wanted of it, counted from the start of its clip or utterance.
struct RowRange {
    Frames origin = 0;   ///< The sample in its first column.
    Frames samples = 0;  ///< Where it ends, and is mirrored.
    Frames first_frame = 0;
    Frames frames = 0;
};

struct Job {
    const float* audio = nullptr;
    std::ptrdiff_t audio_stride = 0;
    void* features = nullptr;
    std::ptrdiff_t feature_stride = 0;  ///< In values.
    std::int64_t rows = 0;
    Frames width = 0;  ///< The frames of each row. Those past its own are silent.
    SampleType type = SampleType::float32;
    /// One for each row of a stream. Without them the rows are whole clips, of float32 features.
    const RowRange* ranges = nullptr;
    Frames clip_samples = 0;

    [[nodiscard]] constexpr RowRange range_of(std::int64_t row) const {
        return ranges != nullptr ? ranges[row] : RowRange{0, clip_samples, 0, width};
    }

    [[nodiscard]] constexpr std::int64_t items() const { return rows * width; }

    struct Item {
        std::int64_t row;
        Frames frame;
    };

    /// A clip's frames follow each other, since they share samples. A stream's seldom has more than
    /// one, and the few that do should not leave gaps between the others'.
    template <class Index>
    [[nodiscard]] constexpr Item item(Index index) const {
        const auto by = static_cast<Index>(ranges != nullptr ? rows : width);
        return ranges != nullptr ? Item{index % by, index / by} : Item{index / by, index % by};
    }

    [[nodiscard]] constexpr bool has_clip_floor(const Tables& tables) const {
        return ranges == nullptr && tables.style == MelStyle::whisper;
    }
};

}  // namespace sincline::detail::mel
