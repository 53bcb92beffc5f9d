// What OpenCL runs.
#include "gpu/opencl/amp/kernels.hpp"
#include "gpu/opencl/branches/kernels.hpp"
#include "gpu/opencl/convolve/kernels.hpp"
#include "gpu/opencl/filter/kernels.hpp"
#include "gpu/opencl/gain/kernels.hpp"
#include "gpu/opencl/loudness/kernels.hpp"
#include "gpu/opencl/mix/kernels.hpp"
#include "gpu/opencl/resample/kernels.hpp"

namespace sincline::detail::opencl {

std::span<const ClKernelRow> kernel_table() noexcept {
    static constexpr ClKernelRow rows[] = {
        {&resample_kind, &resample_live, resample_clips, resample_bank},
        {&convolve_kind, &convolve_live, convolve_clips},
        {&amp_kind, &amp_live, amp_clips},
        {&gain_kind, &gain_live, gain_clips},
        {&filter_kind, &filter_live, filter_clips},
        {&join_kind, &join_live, join_clips},
        {&mix_kind, &mix_live, mix_clips},
        {&energy_kind, nullptr, energy_clips},
    };
    return rows;
}

}  // namespace sincline::detail::opencl
