// A stream at a fixed ratio on the CPU, by way of the stages that a StreamLayout names.
#pragma once

#include <sincline/audio_view.hpp>

#include <cstdint>
#include <memory>

#include "engine/processors/resample/stream_layout.hpp"

namespace sincline::detail {

/// Its counts follow from the ratio and the layout's lookahead, as in Timing. Its calls need
/// no FloatScope.
class CpuStream {
public:
    /// [control] Null for the layout that stands for a ResamplePlan's own filter.
    [[nodiscard]] static std::unique_ptr<CpuStream> of(const ResampleSpec& spec,
                                                       const StreamLayout& layout, int channels);

    CpuStream() = default;
    CpuStream(const CpuStream&) = delete;
    CpuStream& operator=(const CpuStream&) = delete;
    virtual ~CpuStream() = default;

    /// [audio] Begins at this input position, with silence before it.
    virtual void restart(Frames position) noexcept = 0;

    /// [audio] Takes `frames` from `in`, or of silence if it is null, and writes `outputs`, which
    /// they must allow. Returns how many samples were bad.
    virtual std::int64_t run(const ConstAudioView* in, Frames frames, const AudioView& out,
                             Frames outputs) noexcept = 0;
};

}  // namespace sincline::detail
