// What a back end supplies to run users' own processors on clips.
#pragma once

#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind custom_kind{"a custom processor"};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_custom_clips(Runtime& runtime);

}  // namespace sincline::detail
