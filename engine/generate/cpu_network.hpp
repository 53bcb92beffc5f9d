// The generator on the CPU, for any sizes.
#pragma once

#include <sincline/generator.hpp>

#include <memory>

#include "engine/generate/model.hpp"
#include "engine/generate/network.hpp"

namespace sincline::detail::generate {

[[nodiscard]] std::unique_ptr<Network> make_cpu_network(const Model& model, Precision precision);

}  // namespace sincline::detail::generate
