#include "engine/generate/kernels.hpp"

#include "engine/generate/cpu_network.hpp"

namespace sincline::detail {
namespace {

class CpuGenerator final : public GeneratorKernel {
public:
    std::unique_ptr<generate::Network> load(const generate::Model& model,
                                            Precision precision) override {
        return generate::make_cpu_network(model, precision);
    }
};

}  // namespace

std::unique_ptr<BatchKernel> cpu_generator(Runtime&) {
    return std::make_unique<CpuGenerator>();
}

}  // namespace sincline::detail
