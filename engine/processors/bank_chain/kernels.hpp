// What a back end supplies to run a bank's chain.
#pragma once

#include "engine/device/runtime.hpp"
#include "engine/processors/bank_chain/job.hpp"

namespace sincline::detail {

inline constexpr Kind bank_chain_kind{"a chain in a bank"};

class BankChainKernel : public BatchKernel {
public:
    /// [control] Runs the effects. Then it writes the result, or for features puts each row's
    /// history before it, keeps the new one, and writes its range.
    virtual void run(const bank_chain::Job& job, int threads, StreamHandle stream) = 0;
};

/// [control]
void bank_chain_on_cpu(const bank_chain::Job& job, int threads);

[[nodiscard]] std::unique_ptr<BatchKernel> cpu_bank_chain(Runtime& runtime);

}  // namespace sincline::detail
