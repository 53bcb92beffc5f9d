#include "engine/processors/mel/design.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "engine/core/recent_cache.hpp"
#include "engine/fft/fft.hpp"

namespace sincline::detail::mel {
namespace {

/// The first pass gives a bin's lowest digit, and sorts it into the widest blocks.
std::vector<std::int32_t> places_of(const Tables& tables) {
    std::vector<std::int32_t> places(tables.points);
    for (int bin = 0; bin < tables.points; ++bin) {
        for (int pass = 0, rest = bin, span = tables.points; pass < tables.passes; ++pass) {
            const int radix = tables.radices[pass];
            places[bin] += rest % radix * (span /= radix);
            rest /= radix;
        }
    }
    return places;
}

}  // namespace

std::shared_ptr<const Design> Design::of(const MelRecipe& recipe) {
    static constinit RecentCache<std::optional<MelRecipe>, Design, 8> recent;
    check(recipe);
    return recent.get(recipe, [&] { return Design{recipe}; });
}

Design::Design(const MelRecipe& recipe) : recipe_{recipe} {
    const bool whisper = recipe.style == MelStyle::whisper;
    const double log_scale = whisper ? 0.25 / std::numbers::ln10 : 1, log_offset = whisper ? 1 : 0;
    numbers_ = {.framing = Framing{recipe},
                .style = recipe.style,
                .points = recipe.fft_size / 2,
                .bands = recipe.bands,
                .floor = static_cast<float>(recipe.floor),
                .silence = static_cast<float>(std::log(recipe.floor) * log_scale + log_offset),
                .log_scale = static_cast<float>(log_scale),
                .log_offset = static_cast<float>(log_offset)};
    // Here it is the last pass that has no twiddles.
    const std::vector<int> radices = fft_radices(numbers_.points);
    std::ranges::reverse_copy(radices, numbers_.radices);
    numbers_.passes = radices.size();

    std::vector<Root> roots;
    for (int k = 0; k < recipe.fft_size; ++k) {
        const double angle = -2 * std::numbers::pi * k / recipe.fft_size;
        roots.push_back({static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
    }
    // Telling a bin from its mirror image doubles it.
    const double scale = recipe.style == MelStyle::kaldi ? 32'768 / 2.0 : 0.5;
    std::vector<float> window(recipe.fft_size);
    std::ranges::transform(mel_window(recipe), window.begin(),
                           [&](double weight) { return static_cast<float>(weight * scale); });
    const std::vector<std::int32_t> places = places_of(numbers_);
    std::vector<BinWeight> weights;
    std::vector<std::int32_t> band_ends{0};
    for (const Band& band : bands_of(recipe)) {
        for (int bin = band.first_bin; const double weight : band.weights)
            weights.push_back({places[bin++], static_cast<float>(weight)});
        band_ends.push_back(static_cast<std::int32_t>(weights.size()));
    }
    weight_count_ = weights.size();

    for (const std::span<const std::byte> part :
         {std::as_bytes(std::span{roots}), std::as_bytes(std::span{weights}),
          std::as_bytes(std::span{window}), std::as_bytes(std::span{places}),
          std::as_bytes(std::span{band_ends})}) {
        constants_.insert(constants_.end(), part.begin(), part.end());
    }
}

Tables Design::tables_at(const void* copy) const noexcept {
    Tables tables = numbers_;
    tables.roots = static_cast<const Root*>(copy);
    tables.weights = reinterpret_cast<const BinWeight*>(tables.roots + recipe_.fft_size);
    tables.window = reinterpret_cast<const float*>(tables.weights + weight_count_);
    tables.places = reinterpret_cast<const std::int32_t*>(tables.window + recipe_.fft_size);
    tables.band_ends = tables.places + tables.points;
    return tables;
}

}  // namespace sincline::detail::mel
