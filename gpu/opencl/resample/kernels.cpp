#include "gpu/opencl/resample/kernels.hpp"

#include "engine/processors/resample/resample_plan.hpp"
#include "gpu/opencl/driver/move.hpp"
#include "gpu/opencl/resample/clips.hpp"
#include "gpu/opencl/resample/live.hpp"
#include "gpu/opencl/resample/programs.hpp"

namespace sincline::detail::opencl {
namespace {

void run(Context& context, cl_command_queue queue, const StageIo& io, const StageState& state) {
    resample(context, queue, ResamplePlan::job(io, state));
}

class Clips final : public ResampleClipKernel {
public:
    explicit Clips(const BatchSetup& setup) : setup_{setup} {}

    [[nodiscard]] FrameRange input_needed(const Fraction& ratio, FrameRange output,
                                          ClipFilter filter) const override {
        return ratio == Fraction{} ? output : ClipMethod{ratio, filter}.input_needed(output);
    }
    void run(std::span<const ClipJob> jobs, ClipFilter filter, int, StreamHandle stream) override {
        resample(setup_.on(stream), setup_.runtime, tables_, jobs, filter);
    }

private:
    const BatchSetup& setup_;
    ClipTables tables_;
};

class Bank final : public ResampleBankKernel {
public:
    explicit Bank(const BatchSetup& setup) : setup_{setup} {}

    void prepare(SampleType ring_type) override {
        for (const ProgramSpec* program : {&move_program, &filter_program})
            setup_.context.prepare(*program, precision_of(ring_type));
    }
    [[nodiscard]] bool keeps_records() const noexcept override { return false; }
    void advance(const BankJob& job, int, StreamHandle stream) override {
        opencl::advance(setup_.on(stream), job);
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

constinit const LiveKernel resample_live{filter_program, run};

std::unique_ptr<BatchKernel> resample_clips(const BatchSetup& setup) {
    return std::make_unique<Clips>(setup);
}

std::unique_ptr<BatchKernel> resample_bank(const BatchSetup& setup) {
    return std::make_unique<Bank>(setup);
}

}  // namespace sincline::detail::opencl
