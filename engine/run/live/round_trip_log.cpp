#include "engine/run/live/round_trip_log.hpp"

#include <algorithm>
#include <bit>

#include "engine/core/float_scope.hpp"

namespace sincline::detail {

void RoundTripLog::record(std::int64_t nanoseconds) noexcept {
    const auto time = static_cast<std::uint64_t>(nanoseconds);
    const int shift = static_cast<int>(std::bit_width(time / (std::uint64_t{2} * steps)));
    counts_[std::min(shift * steps + static_cast<int>(time >> shift), buckets - 1)].add();
    longest_.set(std::max(longest_.get(), nanoseconds));
}

RoundTrips RoundTripLog::summary() const noexcept {
    const FloatScope float_scope;
    std::int64_t total = 0;
    for (const Counter& count : counts_) total += count.get();
    const auto percentile = [&](std::int64_t per_mille) {
        int bucket = 0;
        for (std::int64_t seen = 0; bucket + 1 < buckets; ++bucket) {
            seen += counts_[bucket].get();
            if (seen * 1000 >= total * per_mille) break;
        }
        const int shift = std::max(bucket / steps - 1, 0);
        const std::int64_t top = std::int64_t{bucket - shift * steps + 1} << shift;
        return static_cast<double>(std::min(top, longest_.get())) / 1000;
    };
    return {.count = total,
            .median_us = percentile(500),
            .p99_us = percentile(990),
            .p999_us = percentile(999),
            .max_us = static_cast<double>(longest_.get()) / 1000};
}

}  // namespace sincline::detail
