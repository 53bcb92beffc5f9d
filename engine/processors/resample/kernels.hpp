// What a back end supplies to resample clips and banks.
#pragma once

#include <functional>
#include <span>

#include "engine/device/runtime.hpp"
#include "engine/run/bank/bank_kernel.hpp"
#include "engine/run/clips/clip_job.hpp"

namespace sincline::detail {

inline constexpr Kind resample_kind{"a resampler"};

/// All [control], as in Runtime.
class ResampleClipKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = resample_kind;

    /// All input that these outputs' bits depend on. It may reach outside the clip.
    [[nodiscard]] virtual FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                                  ClipFilter filter) const = 0;

    /// The jobs lie on the host, and their audio on the device.
    virtual void run(std::span<const ClipJob> jobs, ClipFilter filter, int threads,
                     StreamHandle stream) = 0;
};

/// [control] Calls take() with parts that cover the job's output, each with only the input that it
/// needs on that device. A part costs more than `budget` only if cutting it would not help.
void split(const ClipJob& job, const Runtime& runtime, ClipFilter filter, std::int64_t budget,
           const std::function<std::int64_t(const ClipJob&)>& cost,
           const std::function<void(const ClipJob&)>& take);

class ResampleBankKernel : public BankKernel {
public:
    [[nodiscard]] BankFilter describe(const Plan& plan, const void* constants) const final;
};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_resample_clips(Runtime& runtime);
[[nodiscard]] std::unique_ptr<BatchKernel> cpu_resample_bank(Runtime& runtime);

}  // namespace sincline::detail
