// Clips and banks.
#include "engine/device/temporary.hpp"
#include "gpu/cuda/resample/bank_kernels.hpp"
#include "gpu/cuda/resample/clips/clip_launcher.hpp"
#include "gpu/cuda/resample/kernels.hpp"

namespace sincline::detail::cuda {
namespace {

class Clips final : public ResampleClipKernel {
public:
    explicit Clips(const BatchSetup& setup)
        : context_{setup.context}, launcher_{setup.runtime, *context_, setup.as_oldest} {}

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return Method::of(ratio, filter, launcher_.card()).input_needed(output);
    }
    void run(std::span<const ClipJob> jobs, ClipFilter filter, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        launcher_.run(jobs, filter, native(stream));
    }

private:
    std::shared_ptr<Context> context_;
    ClipLauncher launcher_;
};

class Bank final : public ResampleBankKernel {
public:
    explicit Bank(const BatchSetup& setup) : runtime_{setup.runtime}, context_{setup.context} {
        load_bank_kernels();
    }

    void advance(const BankJob& job, int, StreamHandle stream) override {
        const auto scope = enter(*context_);
        const Temporary tiles{runtime_, job.rows * sizeof(BankTile), stream};
        launch(job, reinterpret_cast<BankTile*>(tiles.data()), context_->budget(), native(stream));
    }

private:
    Runtime& runtime_;
    std::shared_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<BatchKernel> resample_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

std::unique_ptr<BatchKernel> resample_bank(const BatchSetup& setup) {
    return std::make_unique<Bank>(setup);
}

}  // namespace sincline::detail::cuda
