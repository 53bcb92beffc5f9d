// What a back end supplies to play clips through amps.
#pragma once

#include <span>

#include "engine/device/runtime.hpp"
#include "engine/processors/amp/clip_job.hpp"

namespace sincline::detail {

inline constexpr Kind amp_kind{"an amp"};

class AmpClipKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = amp_kind;

    /// [control] The jobs lie on the host, and their audio on the device. Each network must be one
    /// that this back end supports.
    virtual void run(std::span<const amp::ClipJob> jobs, int threads, StreamHandle stream) = 0;
};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_amp_clips(Runtime& runtime);

}  // namespace sincline::detail
