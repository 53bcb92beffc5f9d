#include "engine/run/bank/rate_table.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/float_scope.hpp"

namespace sincline::detail {

RateTable::RateTable(Runtime& runtime, const BankConfig& config)
    : device_{runtime.device()}, config_{config} {
    const FloatScope float_scope;
    chain_ = make_bank_chain(config, runtime);
    // Between equal rates there is no filter to design.
    const std::shared_ptr<const Plan> plan = plan_for(config.out_rate, config.out_rate);
    kernel_ = &static_cast<BankKernel&>(runtime.bank_kernel(plan->kind()));
    ring_type_ = plan->type();
    kernel_->prepare(ring_type_);
}

std::shared_ptr<const Plan> RateTable::plan_for(std::int64_t in_rate, std::int64_t out_rate) const {
    return Access::plan(Processor::resampler({in_rate, out_rate, config_.quality, config_.phase}));
}

void RateTable::make_room(std::size_t bytes, const FencePointer& last_step) {
    // A filter takes milliseconds to design, so a rate that comes and goes is kept.
    constexpr int most_unused = 32;
    constexpr std::size_t most_bytes = std::size_t{256} << 20U;
    const auto unused = [](const Rate& rate) { return rate.plan && rate.streams == 0; };
    std::size_t spare_bytes = 0;
    for (const Rate& rate : rates_) {
        if (rate.plan) (unused(rate) ? spare_bytes : bytes) += rate.plan->constants().size();
    }
    if (bytes > most_bytes) {
        throw ConfigError{
            "the bank's streams have too many different rates: their filters would "
            "take over " +
            std::to_string(most_bytes >> 20U) + " MB; round the rates, or use another bank"};
    }
    if (bytes + spare_bytes <= most_bytes && std::ranges::count_if(rates_, unused) < most_unused)
        return;
    if (last_step) last_step->wait();
    for (Rate& rate : rates_) {
        if (!unused(rate)) continue;
        by_rates_.erase({rate.timing.in_rate, rate.timing.out_rate});
        rate.taps = nullptr;  // before the plan that it copies
        rate = {};
    }
}

void RateTable::set_sizes(Rate& rate) const {
    const Timing& timing = rate.timing;
    const Frames one_output = timing.ratio.inverse().ceil(1) + 1;
    // Steady output may trail what the input allows, by one frame.
    rate.history = timing.window + (config_.steady && !is_outward() ? one_output : 0);
    if (is_outward()) {
        const double exact = config_.packet_seconds * static_cast<double>(timing.out_rate);
        rate.out_packet = std::llround(exact);
        if (std::abs(exact - static_cast<double>(rate.out_packet)) > 1e-6 * exact) {
            throw ConfigError{"at " + std::to_string(timing.out_rate) +
                              " Hz, packet_seconds is not a whole number of frames"};
        }
        rate.step_frames = rate.packet_frames = timing.input_end(rate.out_packet + 1) + one_output;
        return;
    }
    // Less a trifle, so that 0.07 s at 48 kHz is 3,360 frames and not one more.
    const auto frames = [&](double seconds) {
        return static_cast<Frames>(
            std::ceil(seconds * static_cast<double>(timing.in_rate) * (1 - 1e-12)));
    };
    const bool automatic = config_.step_seconds == 0;
    rate.step_frames = frames(automatic ? 0.06 : config_.step_seconds);
    rate.packet_frames = automatic ? frames(0.25) : rate.step_frames;
}

std::uint32_t RateTable::find(std::int64_t in_rate, std::int64_t out_rate,
                              const FencePointer& last_step) {
    if (const auto found = by_rates_.find({in_rate, out_rate}); found != by_rates_.end())
        return found->second;
    const FloatScope float_scope;
    Rate rate;
    rate.plan = plan_for(in_rate, out_rate);
    rate.timing = rate.plan->timing();
    set_sizes(rate);
    if (chain_) rate.effects = chain_->effects_at(out_rate);
    make_room(rate.plan->constants().size(), last_step);
    if (!rate.plan->is_identity()) rate.taps = rate.plan->constants_on(*device_);
    const auto with_ring_for = [&](Frames taken) {
        BankFilter filter = kernel_->describe(*rate.plan, rate.taps.get());
        filter.shape = ring_shape(1, rate.history + taken, ring_type_);
        filter.effects = rate.effects.get();
        return filter;
    };
    rate.filters[0] = with_ring_for(rate.step_frames);
    rate.filters[1] = rate.packet_frames > rate.step_frames
                          ? with_ring_for(with_spare(rate.packet_frames))
                          : rate.filters[0];

    const auto index = static_cast<std::uint32_t>(
        std::ranges::find_if(rates_, [](const Rate& entry) { return !entry.plan; }) -
        rates_.begin());
    if (index == rates_.size()) rates_.emplace_back();
    by_rates_[{in_rate, out_rate}] = index;
    rates_[index] = std::move(rate);
    return index;
}

void* RateTable::take_ring(std::uint32_t rate, bool long_ring) {
    const std::size_t bytes = rates_[rate].filters[long_ring].shape.bytes();
    void* ring = rings_[bytes].take(*device_, bytes);
    ++rates_[rate].streams;
    return ring;
}

void RateTable::return_ring(std::uint32_t rate, bool long_ring, void* ring) noexcept {
    rings_.find(rates_[rate].filters[long_ring].shape.bytes())->second.give_back(ring);
    --rates_[rate].streams;
}

std::byte* RateTable::take_chain_state() {
    if (!chain_) return nullptr;
    const std::size_t bytes = round_up(chain_->state_bytes() + 1, 16);
    return static_cast<std::byte*>(chain_states_.take(*device_, bytes));
}

void RateTable::return_chain_state(std::byte* state) noexcept {
    if (state != nullptr) chain_states_.give_back(state);
}

}  // namespace sincline::detail
