// From mel frames to conditioning on the device, as generate::Upsampler describes. All in float.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/generate/jobs.hpp"
#include "engine/generate/model.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda::wavenet {

/// Its weights are [inputs][outputs], and its bias follows.
struct DenseView {
    const float* values = nullptr;
    int outputs = 0, inputs = 0;
};

struct UpsamplerView {
    DenseView frame_layers[generate::limits::frame_layers]{};
    DenseView first_phase{}, projection{};
    int depth = 0, hop = 0, bands = 0, row_width = 0;
    int widest = 0;  ///< Of what lies between two layers.
    int items = 0;   ///< That a block takes at once.
};

/// All [control], with the context current.
class Upsampler {
public:
    Upsampler(const generate::Upsampler& model, const MelRecipe& recipe, Context& context);

    void take_frames(const generate::FrameJob& job, cudaStream_t stream) const;
    void condition(const generate::ConditionJob& job, cudaStream_t stream) const;

private:
    [[nodiscard]] std::size_t shared_bytes() const noexcept;

    UpsamplerView view_;
    DeviceMemory memory_;
    LaunchBudget budget_;
    std::int64_t frame_work_ = 0, step_work_ = 0;  // of one voice
};

}  // namespace sincline::detail::cuda::wavenet
