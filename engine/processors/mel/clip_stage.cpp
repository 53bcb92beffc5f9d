// Mel features of whole clips.
#include <algorithm>
#include <vector>

#include "engine/core/float_scope.hpp"
#include "engine/processors/mel/kernels.hpp"

namespace sincline::detail {
namespace {

class MelStage final : public ClipStage {
public:
    MelStage(const MelRecipe& recipe, FrameRange audio)
        : ClipStage{{.kind = &mel_kind,
                     .always_falls_back = true,
                     .whole_rows = true,
                     .suits_graphs = true}},
          design_{mel::Design::of(recipe)},
          audio_{audio} {}

    void run(std::span<const StageJob> jobs, const ClipContext& context) const override {
        const auto design_of = [](const StageJob& job) -> const auto& {
            return static_cast<const MelStage&>(*job.stage).design_;
        };
        std::vector<mel::Job> list;
        list.reserve(jobs.size());
        for (auto job = jobs.begin(); job != jobs.end(); list.clear()) {
            const auto& design = design_of(*job);
            for (; job != jobs.end() && design_of(*job) == design; ++job) {
                list.push_back({.audio = static_cast<const float*>(job->in.data),
                                .audio_stride = job->in.row_stride,
                                .features = job->out.data,
                                .feature_stride = job->out.row_stride,
                                .rows = job->instances,
                                .width = job->out.frames.size() / design->recipe().bands,
                                .clip_samples = job->in.frames.size()});
            }
            context.runtime->clip_kernel<MelKernel>().run(design, list, context);
        }
    }

    [[nodiscard]] const char* unsupported_on(const Runtime& gpu) const noexcept override {
        return mel_unsupported_on(gpu, design_->recipe());
    }
    [[nodiscard]] FrameRange input_heard(FrameRange) const override { return audio_; }

private:
    std::shared_ptr<const mel::Design> design_;
    FrameRange audio_;
};

class CpuMel final : public MelKernel {
public:
    void run(const std::shared_ptr<const mel::Design>& design, std::span<const mel::Job> jobs,
             const ClipContext& context) override {
        mel_on_cpu(design->tables(), jobs, context.threads);
    }
};

}  // namespace

const char* mel_unsupported_on(const Runtime& gpu, const MelRecipe& recipe) noexcept {
    if (!gpu.has_clip_kernel(mel_kind)) return "it has no kernel for mel features";
    return recipe.fft_size > MelKernel::most_gpu_fft_size ? "a mel FFT's size is over 8192"
                                                          : nullptr;
}

std::unique_ptr<ClipStage> make_mel_stage(const MelRecipe& recipe, FrameRange audio) {
    const FloatScope float_scope;
    return std::make_unique<MelStage>(recipe, audio);
}

std::unique_ptr<BatchKernel> cpu_mel(Runtime&) {
    return std::make_unique<CpuMel>();
}

}  // namespace sincline::detail

std::vector<float> sincline::mel_features(const MelRecipe& recipe, std::span<const float> audio) {
    using namespace detail;
    const FloatScope float_scope;
    const Frames frames = mel_frames(recipe, std::ssize(audio));
    std::vector<float> features(frames * recipe.bands);
    const mel::Job job{.audio = audio.data(),
                       .features = features.data(),
                       .rows = 1,
                       .width = frames,
                       .clip_samples = std::ssize(audio)};
    if (frames > 0) mel_on_cpu(mel::Design::of(recipe)->tables(), {&job, 1}, 1);
    return features;
}
