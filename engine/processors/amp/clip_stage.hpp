// An amp as a stage of a clip's chain. A bad sample gives NaN in every output that it touches.
#pragma once

#include "engine/processors/amp/network.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail::amp {

class AmpStage final : public ClipStage {
public:
    explicit AmpStage(const Amp& amp);

    void run(std::span<const StageJob> jobs, const ClipContext& context) const override;
    [[nodiscard]] const char* unsupported_on(const Runtime& gpu) const noexcept override;

private:
    Amp amp_;
};

}  // namespace sincline::detail::amp
