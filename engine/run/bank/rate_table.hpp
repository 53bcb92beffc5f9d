// The input rates in a bank: each one's filter on the device, and rings for its streams.
#pragma once

#include <sincline/stream_bank.hpp>

#include <map>
#include <memory>
#include <vector>

#include "engine/chain/plan.hpp"
#include "engine/run/bank/bank_kernel.hpp"

namespace sincline::detail {

/// All [control].
class RateTable {
public:
    struct Rate {
        std::shared_ptr<const Plan> plan;  ///< Null in a free entry.
        DeviceMemory taps;
        Timing timing;
        /// With the short ring, and with the long one that a stream gets when it needs it.
        BankFilter filters[2];
        Frames step_frames = 0;    ///< The most input that a step takes into the short ring.
        Frames packet_frames = 0;  ///< The longest packet that a step keeps up with.
        std::int64_t streams = 0;
    };

    /// With a quarter to spare, so that a stream catches up after a late packet.
    [[nodiscard]] static constexpr Frames with_spare(Frames pace) noexcept {
        return pace + pace / 4;
    }

    RateTable(const Runtime& runtime, const BankConfig& config);

    [[nodiscard]] BankKernel& kernel() const noexcept { return *kernel_; }
    [[nodiscard]] SampleType ring_type() const noexcept { return ring_type_; }

    /// Makes the entry if need be. Before it drops unused ones, it waits for `last_step`.
    /// Throws ConfigError if the tables in use would pass their limit.
    [[nodiscard]] std::uint32_t find(std::int64_t in_rate, const FencePointer& last_step);

    /// It holds finite samples, but not silence.
    [[nodiscard]] void* take_ring(std::uint32_t rate, bool long_ring);
    void return_ring(std::uint32_t rate, bool long_ring, void* ring) noexcept;

    [[nodiscard]] const Rate& operator[](std::uint32_t rate) const noexcept { return rates_[rate]; }
    [[nodiscard]] std::uint32_t size() const noexcept { return rates_.size(); }

private:
    struct Rings {
        std::vector<DeviceMemory> slabs;
        std::vector<void*> free;
        std::size_t made = 0;
    };

    [[nodiscard]] std::shared_ptr<const Plan> plan_for(std::int64_t in_rate) const;
    void make_room(std::size_t bytes, const FencePointer& last_step);

    std::shared_ptr<Device> device_;
    BankConfig config_;
    BankKernel* kernel_;
    SampleType ring_type_;
    std::vector<Rate> rates_;
    std::map<std::int64_t, std::uint32_t> by_rate_;
    std::map<std::size_t, Rings> rings_;  // by size, so that rates share them
};

}  // namespace sincline::detail
