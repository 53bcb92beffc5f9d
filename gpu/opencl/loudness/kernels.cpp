#include "gpu/opencl/loudness/kernels.hpp"

#include "gpu/opencl/loudness/sources.hpp"

namespace sincline::detail::opencl {
namespace {

#include "gpu/opencl/loudness/tasks.h"

extern const ProgramSpec energy_program;
constexpr Kernel<EnergyTask> energy_kernel{energy_program, "sum_energy"};
constinit const ProgramSpec energy_program{
    .texts = {loudness_sources::tasks_h, loudness_sources::energy_cl},
    .kernels = {&energy_kernel},
    .macros = [](Macros& macros) {
        macros.define("hops_per_second", hops_per_second);
        macros.define("partial_sums", 128);
    }};

class EnergyClips final : public StageKernel {
public:
    explicit EnergyClips(const BatchSetup& setup) : setup_{setup} {}

    void run(std::span<const StageJob> jobs, const ClipContext& where) override {
        TaskList list{energy_kernel};
        for (const StageJob& each : jobs) {
            const EnergyJob job = energy_job(each);
            const Located in = locate(each.in, job.rows), out = locate(each.out, job.rows);
            list.add({.rows = static_cast<u32>(job.rows),
                      .in = in.audio,
                      .out = out.audio,
                      .heard = span_of(job.heard),
                      .hops = span_of(job.hops),
                      .rate = job.rate},
                     job.rows * job.hops.size(), work_to_load(hop_begin(1, job.rate), 1),
                     {.w = in.buffer, .x = out.buffer});
        }
        list.launch(setup_.on(where.stream));
    }

private:
    const BatchSetup& setup_;
};

}  // namespace

std::unique_ptr<BatchKernel> energy_clips(const BatchSetup& setup) {
    return std::make_unique<EnergyClips>(setup);
}

}  // namespace sincline::detail::opencl
