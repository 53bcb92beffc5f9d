#include "gpu/cuda/generate/network.hpp"

#include <sincline/generator.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include "gpu/cuda/generate/upsampler.hpp"
#include "gpu/cuda/generate/weights.hpp"

namespace sincline::detail::cuda {
namespace {

class CudaNetwork final : public generate::Network {
public:
    CudaNetwork(const generate::Model& model, Precision precision, Bulk& bulk,
                std::shared_ptr<Context> context, bool as_oldest)
        : context_{std::move(context)},
          kernel_{bulk, as_oldest},
          model_{model, precision == Precision::fp16, kernel_, *context_} {
        if (model.info.mel) upsampler_.emplace(model.upsampler, *model.info.mel, *context_);
    }

    [[nodiscard]] std::size_t state_bytes() const noexcept override {
        return model_.layout().ring(model_.layout().layers);
    }

    /// Enough steps to hide a launch, which begins by loading shared memory.
    [[nodiscard]] std::size_t conditioning_bytes(int voices) const noexcept override {
        return std::size_t{16 << 20} * std::min(voices, 32);
    }

    void take_frames(const generate::FrameJob& job, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        if (upsampler_) upsampler_->take_frames(job, static_cast<cudaStream_t>(stream));
    }

    void condition(const generate::ConditionJob& job, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        if (upsampler_) upsampler_->condition(job, static_cast<cudaStream_t>(stream));
    }

    void generate(const generate::GenerateJob& job, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        kernel_.launch(model_.layout(), job, static_cast<cudaStream_t>(stream));
    }

private:
    std::shared_ptr<Context> context_;
    wavenet::Kernel kernel_;
    wavenet::DeviceModel model_;
    std::optional<wavenet::Upsampler> upsampler_;
};

}  // namespace

std::unique_ptr<generate::Network> make_network(const generate::Model& model, Precision precision,
                                                Bulk& bulk, std::shared_ptr<Context> context,
                                                bool as_oldest) {
    const auto scope = enter(*context);
    return std::make_unique<CudaNetwork>(model, precision, bulk, std::move(context), as_oldest);
}

}  // namespace sincline::detail::cuda
