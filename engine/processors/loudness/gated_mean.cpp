#include "engine/processors/loudness/gated_mean.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/processors/loudness/job.hpp"

namespace sincline::detail {
namespace {

// The standard's -0.691, and the gain of its high-pass, which the cookbook's does not have.
constexpr double offset_db = -0.691 + 0.04328;
constexpr double absolute_gate = 1.16084e-7;  // the mean square at -70 LUFS
constexpr double relative_gate = 0.1;

/// 3.6 hours. Merging frees over half, even if the blocks span all the range of floats.
constexpr std::size_t most_blocks = 1 << 17;
constexpr double similar_power = 1.0025;  // 0.01 LU

}  // namespace

Frames GatedMean::room() const noexcept {
    return hop_begin(hops_ + 1, rate_) - frames_;
}

void GatedMean::add(double energy, Frames frames) {
    energy_ += energy;
    recent_[hops_ % block_hops] += energy;
    frames_ += frames;
    if (room() > 0) return;
    if (++hops_ >= block_hops) {
        const double power = std::accumulate(recent_.begin(), recent_.end(), 0.0) /
                             static_cast<double>(frames_ - hop_begin(hops_ - block_hops, rate_));
        if (blocks_.size() == most_blocks) merge_similar_blocks();
        if (power > absolute_gate) blocks_.push_back({power});
    }
    recent_[hops_ % block_hops] = 0;
}

/// Sums stay exact, so only blocks right at the relative gate can end up on its wrong side.
void GatedMean::merge_similar_blocks() {
    const auto mean = [](const Blocks& blocks) { return blocks.power / blocks.count; };
    std::ranges::sort(blocks_, {}, mean);
    std::size_t kept = 0;
    double limit = 0;
    for (const Blocks blocks : blocks_) {
        if (mean(blocks) > limit) {
            limit = mean(blocks) * similar_power;
            blocks_[kept++] = blocks;
        } else {
            blocks_[kept - 1].power += blocks.power;
            blocks_[kept - 1].count += blocks.count;
        }
    }
    blocks_.resize(kept);
}

double GatedMean::lufs() const noexcept {
    if (!std::isfinite(energy_)) return std::numeric_limits<double>::quiet_NaN();
    const auto mean_above = [&](double gate) {
        Blocks sum{0, 0};
        for (const auto [power, count] : blocks_) {
            if (power > gate * count) sum = {sum.power + power, sum.count + count};
        }
        return sum.power / std::max(sum.count, 1.0);
    };
    const double power = hops_ < block_hops
                             ? energy_ / static_cast<double>(std::max<Frames>(frames_, 1))
                             : mean_above(relative_gate * mean_above(0));
    return power > absolute_gate ? offset_db + 10 * std::log10(power)
                                 : -std::numeric_limits<double>::infinity();
}

}  // namespace sincline::detail
