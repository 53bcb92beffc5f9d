#include "engine/processors/filter/scan.hpp"

#include <algorithm>
#include <array>

namespace sincline::detail::filter {

ScanFilter scan_filter_of(const Section& section) noexcept {
    ScanFilter filter{in_floats(section), {}};
    // By rows, over 2^bits frames.
    std::array m{1 + section.band_band, -section.band_input, section.low_band,
                 1 - section.low_input};
    for (int level = 0, bits = 0; level < scan_levels - 1; ++level) {
        for (; bits < scan_tile_bits + level * scan_unit_bits; ++bits) {
            m = {m[0] * m[0] + m[1] * m[2], m[1] * (m[0] + m[3]), m[2] * (m[0] + m[3]),
                 m[1] * m[2] + m[3] * m[3]};
        }
        filter.decays[level] = {weights_of(m[0], m[1]), weights_of(m[2], m[3])};
    }
    return filter;
}

std::vector<ScanPass> scan_passes(std::span<const StageJob> jobs) {
    // A thread is through so few units sooner than two more launches would be.
    constexpr i64 few = 2;
    int upper = 1;
    for (const StageJob& job : jobs) {
        while (units_in(scan_span_of(job), upper) > few) ++upper;
    }
    std::vector<ScanPass> passes;
    for (int pass = -upper; pass <= upper; ++pass)
        passes.push_back({upper - std::abs(pass), pass > 0, pass == 0});
    return passes;
}

}  // namespace sincline::detail::filter
