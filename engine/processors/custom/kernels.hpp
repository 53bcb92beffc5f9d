// What a back end supplies to run users' own processors on clips.
#pragma once

#include <span>

#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind custom_kind{"a custom processor"};

class CustomClipKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = custom_kind;

    /// [control] As ClipStage::run().
    virtual void run(std::span<const StageJob> jobs, const ClipContext& context) = 0;
};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_custom_clips(Runtime& runtime);

}  // namespace sincline::detail
