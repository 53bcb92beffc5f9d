// Cuts jobs to fit some memory. Their results stay the same to the bit.
#pragma once

#include <cstdint>
#include <functional>

#include "engine/device/runtime.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

/// [control] The part of `range` inside `bounds`. If there is none, it is empty but still inside.
[[nodiscard]] FrameRange within(FrameRange range, FrameRange bounds) noexcept;

/// [control] Calls take() with parts that cover the job's output, each with only the input that it
/// needs. A part costs more than `budget` only if cutting it would not help.
void split(const ClipJob& job, const Runtime& runtime, ClipFilter filter, std::int64_t budget,
           const std::function<std::int64_t(const ClipJob&)>& cost,
           const std::function<void(const ClipJob&)>& take);

}  // namespace sincline::detail
