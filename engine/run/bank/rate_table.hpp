// The pairs of rates in a bank: each one's filter and effects on the device, and memory for
// streams.
#pragma once

#include <sincline/stream_bank.hpp>

#include <map>
#include <memory>
#include <vector>

#include "engine/chain/plan.hpp"
#include "engine/run/bank/bank_chain.hpp"
#include "engine/run/bank/bank_kernel.hpp"
#include "engine/run/bank/block_pool.hpp"

namespace sincline::detail {

/// All [control].
class RateTable {
public:
    struct Rate {
        std::shared_ptr<const Plan> plan;  ///< Null in a free entry.
        DeviceMemory taps, effects;
        Timing timing;
        /// With the short ring, and with the long one that a stream gets when it needs it.
        BankFilter filters[2];
        Frames step_frames = 0;    ///< The most input that a step takes into the short ring.
        Frames packet_frames = 0;  ///< The longest packet that a step keeps up with.
        Frames history = 0;        ///< The input before a step's that its outputs may read.
        Frames out_packet = 0;     ///< Outward, the output of a step.
        std::int64_t streams = 0;

        [[nodiscard]] Frames latency() const noexcept {
            return timing.ratio.ceil(timing.lookahead);
        }
    };

    /// With a quarter to spare, so that a stream catches up after a late packet.
    [[nodiscard]] static constexpr Frames with_spare(Frames pace) noexcept {
        return pace + pace / 4;
    }

    /// The configuration must outlive it.
    RateTable(Runtime& runtime, const BankConfig& config);

    [[nodiscard]] BankKernel& kernel() const noexcept { return *kernel_; }
    [[nodiscard]] SampleType ring_type() const noexcept { return ring_type_; }
    [[nodiscard]] bool is_outward() const noexcept { return config_.packet_seconds != 0; }

    /// Null if there is none.
    [[nodiscard]] const BankChain* chain() const noexcept { return chain_.get(); }

    /// Makes the entry if need be. Before it drops unused ones, it waits for `last_step`.
    /// Throws ConfigError if the tables in use would pass their limit.
    [[nodiscard]] std::uint32_t find(std::int64_t in_rate, std::int64_t out_rate,
                                     const FencePointer& last_step);

    /// It holds finite samples, but not silence.
    [[nodiscard]] void* take_ring(std::uint32_t rate, bool long_ring);
    void return_ring(std::uint32_t rate, bool long_ring, void* ring) noexcept;

    /// Null if there is no chain.
    [[nodiscard]] std::byte* take_chain_state();
    void return_chain_state(std::byte* state) noexcept;

    [[nodiscard]] const Rate& operator[](std::uint32_t rate) const noexcept { return rates_[rate]; }
    [[nodiscard]] std::uint32_t size() const noexcept { return rates_.size(); }

private:
    [[nodiscard]] std::shared_ptr<const Plan> plan_for(std::int64_t in_rate,
                                                       std::int64_t out_rate) const;
    void set_sizes(Rate& rate) const;
    void make_room(std::size_t bytes, const FencePointer& last_step);

    std::shared_ptr<Device> device_;
    const BankConfig& config_;
    std::unique_ptr<const BankChain> chain_;
    BankKernel* kernel_;
    SampleType ring_type_;
    std::vector<Rate> rates_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> by_rates_;
    std::map<std::size_t, BlockPool> rings_;  // by size, so that rates share them
    BlockPool chain_states_;
};

}  // namespace sincline::detail
