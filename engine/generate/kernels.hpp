// What a back end supplies to load a generator.
#pragma once

#include <memory>

#include "engine/device/runtime.hpp"
#include "engine/generate/network.hpp"

namespace sincline {
enum class Precision : std::uint8_t;
}  // namespace sincline

namespace sincline::detail {

namespace generate {
struct Model;
}  // namespace generate

inline constexpr Kind generator_kind{"the generator"};

class GeneratorKernel : public BatchKernel {
public:
    static constexpr const Kind& kind = generator_kind;

    /// [control] It may wait. The model and the runtime outlive the network.
    [[nodiscard]] virtual std::unique_ptr<generate::Network> load(const generate::Model& model,
                                                                  Precision precision) = 0;
};

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_generator(Runtime& runtime);

}  // namespace sincline::detail
