#include "engine/run/bank/rate_table.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/float_scope.hpp"

namespace sincline::detail {

RateTable::RateTable(const Runtime& runtime, const BankConfig& config)
    : device_{runtime.device()}, config_{config} {
    // Between equal rates there is no filter to design.
    const std::shared_ptr<const Plan> plan = plan_for(config.out_rate);
    kernel_ = &static_cast<BankKernel&>(runtime.bank_kernel(plan->kind()));
    ring_type_ = plan->type();
    kernel_->prepare(ring_type_);
}

std::shared_ptr<const Plan> RateTable::plan_for(std::int64_t in_rate) const {
    return Access::plan(
        Processor::resampler({in_rate, config_.out_rate, config_.quality, config_.phase}));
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
        by_rate_.erase(rate.timing.in_rate);
        rate.taps = nullptr;  // before the plan that it copies
        rate = {};
    }
}

std::uint32_t RateTable::find(std::int64_t in_rate, const FencePointer& last_step) {
    if (const auto found = by_rate_.find(in_rate); found != by_rate_.end()) return found->second;
    const FloatScope float_scope;
    Rate rate;
    rate.plan = plan_for(in_rate);
    rate.timing = rate.plan->timing();
    make_room(rate.plan->constants().size(), last_step);
    // Less a trifle, so that 0.07 s at 48 kHz is 3,360 frames and not one more.
    const auto frames = [&](double seconds) {
        return static_cast<Frames>(std::ceil(seconds * static_cast<double>(in_rate) * (1 - 1e-12)));
    };
    const bool automatic = config_.step_seconds == 0;
    rate.step_frames = frames(automatic ? 0.06 : config_.step_seconds);
    rate.packet_frames = automatic ? frames(0.25) : rate.step_frames;
    if (!rate.plan->is_identity()) rate.taps = rate.plan->constants_on(*device_);
    const auto with_ring_for = [&](Frames taken) {
        BankFilter filter = kernel_->describe(*rate.plan, rate.taps.get());
        filter.shape = ring_shape(1, rate.timing.window + taken, ring_type_);
        return filter;
    };
    rate.filters[0] = with_ring_for(rate.step_frames);
    rate.filters[1] = automatic ? with_ring_for(with_spare(rate.packet_frames)) : rate.filters[0];

    const auto index = static_cast<std::uint32_t>(
        std::ranges::find_if(rates_, [](const Rate& entry) { return !entry.plan; }) -
        rates_.begin());
    if (index == rates_.size()) rates_.emplace_back();
    by_rate_[in_rate] = index;
    rates_[index] = std::move(rate);
    return index;
}

void* RateTable::take_ring(std::uint32_t rate, bool long_ring) {
    const std::size_t bytes = rates_[rate].filters[long_ring].shape.bytes();
    Rings& rings = rings_[bytes];
    if (rings.free.empty()) {
        // Slabs grow with the bank, but stay small enough not to hold up a step.
        const std::size_t slab = std::clamp<std::size_t>(rings.made * bytes / 4, 1 << 18, 1 << 24);
        const std::size_t count = std::max<std::size_t>(slab / bytes, 1);
        if (rings.free.capacity() < rings.made + count) rings.free.reserve(2 * rings.made + count);
        rings.slabs.push_back(device_->allocate(count * bytes));
        auto* first = static_cast<std::byte*>(rings.slabs.back().get());
        for (std::size_t i = count; i > 0; --i) rings.free.push_back(first + (i - 1) * bytes);
        rings.made += count;
    }
    void* ring = rings.free.back();
    rings.free.pop_back();
    ++rates_[rate].streams;
    return ring;
}

void RateTable::return_ring(std::uint32_t rate, bool long_ring, void* ring) noexcept {
    rings_.find(rates_[rate].filters[long_ring].shape.bytes())->second.free.push_back(ring);
    --rates_[rate].streams;
}

}  // namespace sincline::detail
