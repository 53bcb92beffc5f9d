// What a back end supplies to compute mel features.
#pragma once

#include <span>

#include "engine/processors/mel/design.hpp"
#include "engine/run/clips/clip_stage.hpp"

namespace sincline::detail {

inline constexpr Kind mel_kind{"mel features"};

class MelKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = mel_kind;

    /// A GPU keeps a frame in shared memory.
    static constexpr int most_gpu_fft_size = 8192;

    /// [control] The jobs lie on the host, and what they point to on the device. None is empty.
    virtual void run(const std::shared_ptr<const mel::Design>& design,
                     std::span<const mel::Job> jobs, const ClipContext& context) = 0;
};

/// Why that GPU cannot compute these, in static storage, or null.
[[nodiscard]] const char* mel_unsupported_on(const Runtime& gpu, const MelRecipe& recipe) noexcept;

/// [control]
void mel_on_cpu(const mel::Tables& tables, std::span<const mel::Job> jobs, int threads);

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_mel(Runtime& runtime);

}  // namespace sincline::detail
