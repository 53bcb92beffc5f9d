#include "gpu/cuda/generate/kernels.hpp"

#include <sincline/generator.hpp>

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/core/ratio.hpp"
#include "gpu/cuda/generate/upsampler.hpp"
#include "gpu/cuda/generate/weights.hpp"

namespace sincline::detail::cuda {
namespace {

class CudaNetwork final : public generate::Network {
public:
    CudaNetwork(const generate::Model& model, Precision precision, Runtime& runtime,
                std::shared_ptr<Context> context, bool as_oldest)
        : context_{std::move(context)},
          kernel_{runtime, as_oldest},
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
        const wavenet::Layout& net = model_.layout();
        const LaunchBudget& budget = context_->budget();
        // A block reads every weight in each step, and each layer has some microseconds of waits.
        const auto step_work =
            static_cast<std::int64_t>(2 * net.weight_bytes()) + (net.layers << 15);
        const std::int64_t round = std::int64_t{context_->multiprocessors()} * wavenet::pack_voices;
        in_runs_of(2 * round, job.run.count, [&](int first_voice, int voices) {
            const generate::GenerateJob some = job.for_voices(first_voice, voices);
            const std::int64_t most = budget.per_unit / (divide_up(voices, round) * step_work);
            in_runs_of(std::max<std::int64_t>(most, 1), job.run.steps, [&](int first, int steps) {
                kernel_.launch(net,
                               some.for_steps(first, steps, net.classes, net.layers * net.residual),
                               static_cast<cudaStream_t>(stream));
            });
        });
    }

private:
    std::shared_ptr<Context> context_;
    wavenet::Kernel kernel_;
    wavenet::DeviceModel model_;
    std::optional<wavenet::Upsampler> upsampler_;
};

class Loader final : public GeneratorKernel {
public:
    explicit Loader(BatchSetup setup) : setup_{std::move(setup)} {}

    std::unique_ptr<generate::Network> load(const generate::Model& model,
                                            Precision precision) override {
        const auto scope = enter(*setup_.context);
        return std::make_unique<CudaNetwork>(model, precision, setup_.runtime, setup_.context,
                                             setup_.as_oldest);
    }

private:
    BatchSetup setup_;
};

}  // namespace

std::unique_ptr<BatchKernel> generator(const BatchSetup& setup) {
    return std::make_unique<Loader>(setup);
}

}  // namespace sincline::detail::cuda
