// Planar floats that stand for a block's samples of another type.
#pragma once

#include <sincline/sample_types.hpp>

#include "host/python/blocks.hpp"
#include "host/python/plain_array.hpp"

namespace sincline::python {

[[nodiscard]] inline SampleType working_type(SampleType type) noexcept {
    using enum SampleType;
    return type == float64 || type == int32 || type == uint32 ? float64 : float32;
}

class Scratch {
public:
    [[nodiscard]] AudioView view(SampleType type, int channels, Frames frames) {
        return working_type(type) == SampleType::float32 ? planes(floats_, channels, frames)
                                                         : planes(doubles_, channels, frames);
    }

    /// Some frames of a block that holds `type`: where they lie if they can be, and otherwise
    /// decoded. They have a channel for each row, or one for their mean.
    [[nodiscard]] ConstAudioView floats_of(const PlainArray& block, SampleType type, int channels,
                                           Frames first, Frames count) {
        ArrayView from = block.rows();
        if (type == working_type(type) && from.rows == channels)
            return block.view().slice(first, count);
        from.data = block.frame(first);
        from.type = type;
        from.frames = count;
        const AudioView floats = view(type, channels, count);
        check({.status = decode_samples(from, floats)});
        return floats;
    }

private:
    template <class T>
    static AudioView planes(std::vector<T>& samples, int channels, Frames frames) {
        samples.resize(std::max<std::size_t>(samples.size(), channels * frames));
        return AudioView::strided(samples.data(), channels, frames, frames, 1);
    }

    std::vector<float> floats_;
    std::vector<double> doubles_;
};

}  // namespace sincline::python
