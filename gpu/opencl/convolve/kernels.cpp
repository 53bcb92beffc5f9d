#include "gpu/opencl/convolve/kernels.hpp"

#include "gpu/opencl/convolve/convolve.hpp"

namespace sincline::detail::opencl {
namespace {

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    convolve(context, queue, {io, state});
}

class Clips final : public ConvolveClipKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    [[nodiscard]] int block_frames(Frames taps) const override { return convolution_block(taps); }
    void run(const ConvolveWave& wave, float* scratch, int, StreamHandle stream) override {
        convolve(setup_.on(stream), wave, scratch);
    }
    void flag_non_finite(const std::vector<RowTask>& rows, std::byte* flags, int,
                         StreamHandle stream) override {
        opencl::flag_non_finite(setup_.on(stream), rows, flags);
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel convolve_live{convolve_program, run};

std::unique_ptr<BatchKernel> convolve_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
