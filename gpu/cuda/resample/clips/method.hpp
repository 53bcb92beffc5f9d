// Which kernels a ratio goes through. It depends on the ratio, the filter and the card alone.
#pragma once

#include <cstdint>

#include "gpu/cuda/resample/clips/tiling.hpp"

namespace sincline::detail::cuda {

struct Card {
    int capability = 0;    ///< Of the code that it runs, as 90 for 9.0.
    int shared_bytes = 0;  ///< For one tile.

    [[nodiscard]] Arithmetic arithmetic(Quality quality) const noexcept {
        if (quality == Quality::best)
            return capability >= 90 ? Arithmetic::tensor_double : Arithmetic::plain_double;
        return capability >= 80 ? Arithmetic::tensor_float : Arithmetic::plain_float;
    }

    friend bool operator==(const Card&, const Card&) = default;
};

struct Method {
    enum class Kind : std::uint8_t {
        convert,
        periodic,
        bridge_then_halve,   ///< Down, by way of twice the output's rate.
        double_then_bridge,  ///< Up, by way of twice the input's.
    };

    /// [control]
    [[nodiscard]] static Method of(const Fraction& ratio, ClipFilter filter, const Card& card);

    [[nodiscard]] FrameRange input_needed(FrameRange output) const noexcept;

    /// What a job needs at the doubled rate, less what is sure to be silent. Empty in one stage.
    [[nodiscard]] FrameRange middle(const ClipJob& job) const noexcept;

    Kind kind = Kind::convert;
    Tiling tiling;
    // As in BridgeTask.
    Fixed step;
    double scale = 1;
    int reach = 0;
    int lanes = 1;

private:
    [[nodiscard]] FrameRange bridge_input(FrameRange output) const noexcept;
};

}  // namespace sincline::detail::cuda
