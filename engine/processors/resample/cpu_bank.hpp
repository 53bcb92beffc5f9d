// A bank's step on the CPU, by the same kernels as any other stream.
#pragma once

#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail {

/// [control]
void advance_bank_on_cpu(const BankJob& job, int threads);

}  // namespace sincline::detail
