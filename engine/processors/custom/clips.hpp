// A user's own processor, as a stage of clips.
#pragma once

#include <sincline/custom.hpp>

#include <functional>

#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail::custom {

class CustomPlan;

class CustomStage final : public ClipStage {
public:
    /// The plan holds it.
    explicit CustomStage(const CustomPlan& plan);

    [[nodiscard]] const char* unsupported_on(const Runtime& gpu) const noexcept override;
    void write_initial_state(std::byte* state) const override;

    [[nodiscard]] static const CustomPlan& plan_of(const StageJob& job) noexcept {
        return static_cast<const CustomStage&>(*job.stage).plan_;
    }

    /// Gives each of a job's blocks, in order. `constants` is the device's copy of the plan's.
    static void for_each_block(const StageJob& job, const void* constants,
                               const std::function<void(const CustomBlock&)>& call);

private:
    const CustomPlan& plan_;
};

}  // namespace sincline::detail::custom
