// What a back end supplies to run a kind of plan in a bank.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "engine/device/runtime.hpp"
#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail {

/// All [control], as in Runtime.
class BankKernel : public BatchKernel {
public:
    /// All but its shape and effects. `constants` is the device's copy.
    [[nodiscard]] virtual BankFilter describe(const Plan& plan, const void* constants) const = 0;

    /// Does now whatever would hold up the first advance() of rings of this type. It may wait.
    virtual void prepare(SampleType /*ring_type*/) {}

    /// If not, every row of a job is described, and the job has no records.
    [[nodiscard]] virtual bool keeps_records() const noexcept { return true; }

    /// All that the job points to lies on the device.
    virtual void advance(const BankJob& job, int threads, StreamHandle stream) = 0;
};

/// [control] Groups a job's rows on the host. record_of(row) is called once for each.
template <class RecordOf>
[[nodiscard]] std::vector<BankTile> tiles_of(const BankJob& job, RecordOf record_of) {
    std::vector<BankTile> tiles;
    tiles.reserve(job.rows);
    std::array<BankTile*, 256> open{};  // by a hash of their work
    for (std::uint32_t row = 0; row < job.rows; ++row) {
        const BankRecord& record = record_of(row);
        const BankTile::Work work = BankTile::work_of(record, job.out);
        const auto type = static_cast<std::uint32_t>(work.type);
        BankTile*& tile =
            open[(work.filter * 59 + work.row * 7 + work.outputs + type * 23) % open.size()];
        if (tile == nullptr || tile->streams == BankTile::most_streams || tile->work != work)
            tile = &tiles.emplace_back(BankTile{{}, {}, {}, 0, work});
        tile->set(tile->streams++, record, row);
    }
    return tiles;
}

}  // namespace sincline::detail
