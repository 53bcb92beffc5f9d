// Runs a wave of convolutions in three steps: spectra, their products, and outputs.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/device/pinned_pool.hpp"
#include "engine/processors/convolve/wave.hpp"
#include "gpu/cuda/convolve/batch/fft4096.hpp"
#include "gpu/cuda/driver/context.hpp"

namespace sincline::detail::cuda {

/// All [control], from any thread, with the context current. The calls are as in
/// ConvolveClipKernel.
class WaveKernels {
public:
    static constexpr int block_frames = 4096;

    WaveKernels(Runtime& runtime, Context& context);

    void convolve(const ConvolveWave& wave, float* scratch, cudaStream_t stream);
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, cudaStream_t stream);

    [[nodiscard]] const fft4096::Twiddles* twiddles() const noexcept {
        return static_cast<const fft4096::Twiddles*>(twiddles_.get());
    }

private:
    Runtime& runtime_;
    LaunchBudget budget_;
    PinnedPool pinned_;
    DeviceMemory twiddles_;
};

}  // namespace sincline::detail::cuda
