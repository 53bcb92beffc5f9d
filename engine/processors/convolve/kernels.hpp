// What a back end supplies to convolve clips.
#pragma once

#include <span>
#include <vector>

#include "engine/device/runtime.hpp"
#include "engine/processors/convolve/wave.hpp"

namespace sincline::detail {

struct ClipContext;
struct ConvolveJob;

inline constexpr Kind convolve_kind{"a convolver"};

/// All [control], as in Runtime.
class ConvolveClipKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = convolve_kind;

    /// Whether it has a quicker way than waves, such as direct sums. No range, cut or layout may
    /// change that.
    [[nodiscard]] virtual bool sums_directly(const ConvolveJob&) const noexcept { return false; }

    /// For such jobs. Their audio lies on the device, and their taps there or on the host.
    virtual void run_directly(std::span<const ConvolveJob>, const ClipContext&) {}

    /// The length of a block, and of a partition, for a response this long.
    [[nodiscard]] virtual int block_frames(Frames taps) const = 0;

    /// The lists lie on the host, and their rows and the scratch on the device.
    virtual void run(const ConvolveWave& wave, float* scratch, int threads,
                     StreamHandle stream) = 0;

    /// Writes a byte for each tile, on the device: 1 if a sample is not finite as a float, else 0.
    /// There is at least one row, and each begins at frame 0.
    virtual void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int threads,
                                 StreamHandle stream) = 0;
};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_convolve_clips(Runtime& runtime);

}  // namespace sincline::detail
