// What CUDA runs.
#include "gpu/cuda/amp/kernels.hpp"
#include "gpu/cuda/bank_chain/kernels.hpp"
#include "gpu/cuda/branches/kernels.hpp"
#include "gpu/cuda/convolve/kernels.hpp"
#include "gpu/cuda/custom/kernels.hpp"
#include "gpu/cuda/dynamics/kernels.hpp"
#include "gpu/cuda/filter/kernels.hpp"
#include "gpu/cuda/gain/kernels.hpp"
#include "gpu/cuda/generate/kernels.hpp"
#include "gpu/cuda/loudness/kernels.hpp"
#include "gpu/cuda/mel/kernels.hpp"
#include "gpu/cuda/mix/kernels.hpp"
#include "gpu/cuda/oversample/kernels.hpp"
#include "gpu/cuda/resample/kernels.hpp"

namespace sincline::detail::cuda {

std::span<const CudaKernelRow> kernel_table() noexcept {
    static constexpr CudaKernelRow rows[] = {
        {&resample_kind, resample_live, resample_clips, resample_bank},
        {.kind = &device_stream_kind, .clips = device_stream},
        {&convolve_kind, convolve_live, convolve_clips},
        {&amp_kind, amp_live, amp_clips},
        {&gain_kind, gain_live, gain_clips},
        {&filter_kind, filter_live, filter_clips},
        {&dynamics_kind, dynamics_live, dynamics_clips},
        {&join_kind, join_live, join_clips},
        {&mix_kind, mix_live, mix_clips},
        {.kind = &energy_kind, .clips = energy_clips},
        {.kind = &mel_kind, .clips = mel_clips},
        {.kind = &bank_chain_kind, .bank = bank_chain_kernel},
        {&phases_kind, phases_live, phases_clips},
        {&custom_kind, custom_live, custom_clips},
        {.kind = &generator_kind, .clips = generator},
    };
    return rows;
}

}  // namespace sincline::detail::cuda
