// The generator on an NVIDIA GPU.
#pragma once

#include <memory>

#include "engine/backend/bulk.hpp"
#include "engine/generate/network.hpp"
#include "gpu/cuda/context.hpp"

namespace sincline::detail::cuda {

/// [control] `bulk` must outlive it.
[[nodiscard]] std::unique_ptr<generate::Network> make_network(const generate::Model& model,
                                                              Precision precision, Bulk& bulk,
                                                              std::shared_ptr<Context> context,
                                                              bool as_oldest);

}  // namespace sincline::detail::cuda
