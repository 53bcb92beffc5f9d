// A bank's step on a GPU, usually in two launches. The context must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "engine/device/launch_budget.hpp"
#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail::cuda {

/// [control] A lazy load may wait for the whole device.
void load_bank_kernels();

/// [control]
void launch(const BankJob& job, BankTile* tiles, const LaunchBudget& budget, cudaStream_t stream);

}  // namespace sincline::detail::cuda
