// What a back end supplies to run a kind of plan in a bank.
#pragma once

#include "engine/device/runtime.hpp"
#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail {

/// All [control], as in Runtime.
class BankKernel : public BatchKernel {
public:
    /// All but its shape. `constants` is the device's copy.
    [[nodiscard]] virtual BankFilter describe(const Plan& plan, const void* constants) const = 0;

    /// Does now whatever would hold up the first advance() of rings of this type. It may wait.
    virtual void prepare(SampleType /*ring_type*/) {}

    /// All that the job points to lies on the device.
    virtual void advance(const BankJob& job, int threads, StreamHandle stream) = 0;
};

}  // namespace sincline::detail
