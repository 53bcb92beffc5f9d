// The input rates in a bank: each one's filter on the device, and rings for its streams.
#pragma once

#include <sincline/stream_bank.hpp>

#include <map>
#include <memory>
#include <vector>

#include "engine/backend/bulk.hpp"
#include "engine/resample/resample_plan.hpp"

namespace sincline::detail {

/// All [control].
class RateTable {
public:
    struct Rate {
        std::shared_ptr<const ResamplePlan> plan;  ///< Null in a free entry.
        DeviceMemory taps;
        Timing timing;
        BankFilter filter;
        Frames step_frames = 0;  ///< The most input that a step takes.
        std::int64_t streams = 0;
    };

    RateTable(std::shared_ptr<Device> device, const BankConfig& config);

    /// Makes the entry if need be. Before it drops unused ones, it waits for `last_step`.
    [[nodiscard]] std::uint32_t find(std::int64_t in_rate, const FencePointer& last_step);

    /// It holds finite samples, but not silence.
    [[nodiscard]] void* take_ring(std::uint32_t rate);
    void return_ring(std::uint32_t rate, void* ring) noexcept;

    [[nodiscard]] const Rate& operator[](std::uint32_t rate) const noexcept { return rates_[rate]; }
    [[nodiscard]] std::uint32_t size() const noexcept { return rates_.size(); }

private:
    struct Rings {
        std::vector<DeviceMemory> slabs;
        std::vector<void*> free;
        std::size_t made = 0;
    };

    void drop_unused(const FencePointer& last_step);

    std::shared_ptr<Device> device_;
    BankConfig config_;
    std::vector<Rate> rates_;
    std::map<std::int64_t, std::uint32_t> by_rate_;
    std::map<std::size_t, Rings> rings_;  // by size, so that rates share them
};

}  // namespace sincline::detail
