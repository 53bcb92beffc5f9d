#include "gpu/opencl/amp/kernels.hpp"

#include "engine/processors/amp/amp_plan.hpp"
#include "gpu/opencl/amp/amps.hpp"

namespace sincline::detail::opencl {
namespace {

std::shared_ptr<DeviceBuffer> upload(Context& context, const HostMemory& network) {
    const bool halves = matrix_precision(context) == Precision::halves;
    std::shared_ptr<DeviceBuffer> copy =
        context.filled(network.size(), halves ? Texels::none : Texels::floats, network.data());
    if (halves)
        copy->converted =
            context.filled(network.size() / 2, Texels::halves, halves_of(network).data());
    return copy;
}

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    amplify(context, queue, amp::AmpPlan::job(io, state), io.history, io.output);
}

class Clips final : public AmpClipKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const amp::ClipJob> jobs, int, StreamHandle stream) override {
        amplify(setup_.on(stream), jobs);
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel amp_live{amp_program, run, matrix_precision, upload};

std::unique_ptr<BatchKernel> amp_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
