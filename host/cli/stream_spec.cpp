#include "host/cli/stream_spec.hpp"

#include <cmath>
#include <numeric>

namespace sincline::host {
namespace {

struct Terms {
    double in = 0;
    double out = 0;

    [[nodiscard]] bool fit() const { return in <= max_rate && out <= max_rate; }
};

/// By continued fractions. Two with terms that fit never round to the same double, so one that
/// rounds to `scale` is the one that a batch takes it for.
Terms terms_of(double scale) {
    Terms before{1, 0};
    Terms terms{0, 1};
    for (long double rest = scale; terms.fit();) {
        const auto whole = static_cast<double>(std::floor(rest));
        before =
            std::exchange(terms, {whole * terms.in + before.in, whole * terms.out + before.out});
        if (terms.out / terms.in == scale) break;
        rest = 1 / (rest - whole);
    }
    return terms;
}

}  // namespace

std::optional<ResampleSpec> stream_spec(const ResampleOptions& options, const AudioInfo& input) {
    ResampleSpec spec{input.rate, options.rate, options.quality, options.phase};
    if (options.scale > 0) {
        const Terms terms = terms_of(options.scale);
        if (!terms.fit()) return std::nullopt;
        spec.in_rate = static_cast<std::int64_t>(terms.in);
        spec.out_rate = static_cast<std::int64_t>(terms.out);
    } else if (options.length > 0) {
        const Frames frames = input.frames.value_or(0);
        const Frames common = std::gcd(frames, options.length);
        spec.in_rate = frames / common;
        spec.out_rate = options.length / common;
        if (spec.in_rate > max_rate || spec.out_rate > max_rate) return std::nullopt;
    }
    return spec;
}

}  // namespace sincline::host
