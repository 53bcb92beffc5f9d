// What the CPU runs in batches and banks.
#include "engine/generate/kernels.hpp"
#include "engine/cpu/driver/kernel_table.hpp"
#include "engine/processors/amp/kernels.hpp"
#include "engine/processors/bank_chain/kernels.hpp"
#include "engine/processors/branches/kernels.hpp"
#include "engine/processors/convolve/kernels.hpp"
#include "engine/processors/custom/kernels.hpp"
#include "engine/processors/dynamics/kernels.hpp"
#include "engine/processors/filter/filter_plan.hpp"
#include "engine/processors/gain/kernels.hpp"
#include "engine/processors/loudness/kernels.hpp"
#include "engine/processors/mel/kernels.hpp"
#include "engine/processors/mix/kernels.hpp"
#include "engine/processors/oversample/kernels.hpp"
#include "engine/processors/resample/kernels.hpp"

namespace sincline::detail {

std::span<const CpuKernelRow> cpu_kernel_table() noexcept {
    static constexpr CpuKernelRow rows[] = {
        {.kind = &resample_kind, .clips = cpu_resample_clips, .bank = cpu_resample_bank},
        {.kind = &convolve_kind, .clips = cpu_convolve_clips},
        {.kind = &amp_kind, .clips = cpu_amp_clips},
        {.kind = &gain_kind, .clips = cpu_gain_clips},
        {.kind = &filter_kind, .clips = cpu_stateful_clips},
        {.kind = &dynamics_kind, .clips = cpu_stateful_clips},
        {.kind = &join_kind, .clips = cpu_join_clips},
        {.kind = &mix_kind, .clips = cpu_mix_clips},
        {.kind = &energy_kind, .clips = cpu_energy_clips},
        {.kind = &mel_kind, .clips = cpu_mel},
        {.kind = &bank_chain_kind, .bank = cpu_bank_chain},
        {.kind = &phases_kind, .clips = cpu_phases_clips},
        {.kind = &custom_kind, .clips = cpu_custom_clips},
        {.kind = &generator_kind, .clips = cpu_generator},
    };
    return rows;
}

}  // namespace sincline::detail
