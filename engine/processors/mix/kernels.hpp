// What a back end needs to mix channels.
#pragma once

#include <vector>

#include "engine/device/stage_io.hpp"
#include "engine/device/stage_state.hpp"
#include "engine/processors/mix/job.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind mix_kind{"a mix"};

/// [audio] Its matrix is the parameters' ring, or for a mix that has none, the device's constants.
[[nodiscard]] MixJob live_mix_job(const StageIo& io, const StageState& state) noexcept;

/// Its matrix lies on the host, and lives as long as the stage.
[[nodiscard]] MixJob mix_job(const StageJob& job) noexcept;

/// [control] Gathers the matrices of such jobs, for one copy to a GPU.
inline void append_matrix(const MixJob& job, std::vector<float>& entries) {
    const auto* first = static_cast<const float*>(job.matrix.data);
    entries.insert(entries.end(), first, first + job.entries());
}

/// [audio]
void mix_on_cpu(const MixJob& job) noexcept;

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_mix_clips(Runtime& runtime);

}  // namespace sincline::detail
