#include <algorithm>

#include "engine/core/parallel.hpp"
#include "engine/processors/bank_chain/kernels.hpp"
#include "engine/run/bank/cpu_rows.hpp"

namespace sincline::detail {
namespace {

void finish_row(const bank_chain::Job& job, std::uint32_t row) {
    const BankRecord& record = job.bank.record_of(row);
    float* const audio = job.audio(row);
    if (job.ranges == nullptr) {
        write_frames(job.result, row, record.type, {0, record.given()}, audio);
        write_silence(job.result, row, record.type,
                      {record.given(), job.result.width(record.type, 0)});
        return;
    }
    job.ranges[row] = job.range_of(record);
    if (record.idle) return;
    float* const past = audio - job.history;
    const float* const old = job.old_history(record);
    old != nullptr ? std::copy_n(old, job.history, past) : std::fill_n(past, job.history, 0.0F);
    std::copy_n(past + record.outputs, job.history, job.history_in(record.state));
}

class CpuBankChain final : public BankChainKernel {
public:
    void run(const bank_chain::Job& job, int threads, StreamHandle) override {
        bank_chain_on_cpu(job, threads);
    }
};

}  // namespace

void bank_chain_on_cpu(const bank_chain::Job& job, int threads) {
    const std::int64_t work = (std::int64_t{job.bank.most_frames} + 64) * (job.effects + 1);
    in_batches(job.bank.rows, (1 << 16) / work + 1, threads, [&](std::uint32_t row) {
        bank_chain::run_effects(job, row);
        finish_row(job, row);
    });
}

std::unique_ptr<BatchKernel> cpu_bank_chain(Runtime&) {
    return std::make_unique<CpuBankChain>();
}

}  // namespace sincline::detail
