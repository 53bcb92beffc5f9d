#include "gpu/opencl/amp/kernels.hpp"

#include "engine/processors/amp/amp_plan.hpp"
#include "gpu/opencl/amp/amps.hpp"

namespace sincline::detail::opencl {
namespace {

std::shared_ptr<Block> upload(Context& context, SampleType, const HostMemory& network) {
    const bool halves = context.weights() == Numbers::halves;
    std::shared_ptr<Block> copy =
        context.filled(network.size(), halves ? Texels::none : Texels::floats, network.data());
    if (halves)
        copy->halves =
            context.filled(network.size() / 2, Texels::halves, halves_of(network).data());
    return copy;
}

void prepare(Context& context, SampleType) {
    context.prepare(Family::amp, context.weights());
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

constinit const LiveKernel amp_live{upload, prepare, run};

std::unique_ptr<BatchKernel> amp_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

}  // namespace sincline::detail::opencl
