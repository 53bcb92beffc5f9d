#include "engine/bank/rate_table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/float_scope.hpp"

namespace sincline::detail {

RateTable::RateTable(std::shared_ptr<Device> device, const BankConfig& config)
    : device_{std::move(device)}, config_{config} {}

void RateTable::drop_unused(const FencePointer& last_step) {
    // A filter takes milliseconds to design, so a rate that comes and goes is kept.
    constexpr int most_unused = 32;
    const auto unused = [](const Rate& rate) { return rate.plan && rate.streams == 0; };
    if (std::ranges::count_if(rates_, unused) < most_unused) return;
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
    rate.plan = ResamplePlan::of({in_rate, config_.out_rate, config_.quality, config_.phase});
    rate.timing = rate.plan->timing();
    // Less a trifle, so that 0.07 s at 48 kHz is 3,360 frames and not one more.
    const double frames = config_.step_seconds * static_cast<double>(in_rate) * (1 - 1e-12);
    rate.step_frames = static_cast<Frames>(std::ceil(frames));
    rate.filter = {rate.plan->filter(),
                   ring_shape(1, rate.timing.window + rate.step_frames, rate.plan->type())};
    if (!rate.plan->is_identity()) rate.taps = rate.plan->constants_on(*device_);
    rate.filter.table.rows = rate.taps.get();

    drop_unused(last_step);
    const auto index = static_cast<std::uint32_t>(
        std::ranges::find_if(rates_, [](const Rate& entry) { return !entry.plan; }) -
        rates_.begin());
    if (index == rates_.size()) rates_.emplace_back();
    by_rate_[in_rate] = index;
    rates_[index] = std::move(rate);
    return index;
}

void* RateTable::take_ring(std::uint32_t rate) {
    const std::size_t bytes = rates_[rate].filter.shape.bytes();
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

void RateTable::return_ring(std::uint32_t rate, void* ring) noexcept {
    rings_.find(rates_[rate].filter.shape.bytes())->second.free.push_back(ring);
    --rates_[rate].streams;
}

}  // namespace sincline::detail
