// What the kernels need of a recipe.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/processors/mel/job.hpp"

namespace sincline::detail::mel {

inline constexpr int most_bands = 512, most_hop = 4096, most_fft_size = 1 << 14;
inline constexpr int most_rate = 768'000;

/// No band reaches the first bin or the last.
struct Band {
    int first_bin = 0;
    std::vector<double> weights;
};

/// [control] The recipe has been checked.
[[nodiscard]] std::vector<Band> bands_of(const MelRecipe& recipe);

/// Immutable. All [control], within a FloatScope.
class Design {
public:
    /// Those that were used last are kept. Throws ConfigError.
    [[nodiscard]] static std::shared_ptr<const Design> of(const MelRecipe& recipe);

    explicit Design(const MelRecipe& recipe);

    [[nodiscard]] const MelRecipe& recipe() const noexcept { return recipe_; }
    [[nodiscard]] std::span<const std::byte> constants() const noexcept { return constants_; }

    /// That point into a copy of constants().
    [[nodiscard]] Tables tables_at(const void* copy) const noexcept;
    [[nodiscard]] Tables tables() const noexcept { return tables_at(constants_.data()); }

private:
    MelRecipe recipe_;
    Tables numbers_;
    std::size_t weight_count_ = 0;
    std::vector<std::byte> constants_;
};

}  // namespace sincline::detail::mel
