// BS.1770's blocks and its two gates.
#pragma once

#include <sincline/audio_view.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace sincline::detail {

/// Takes the energy of K-weighted audio, summed over its channels. All [control].
class GatedMean {
public:
    explicit GatedMean(std::int64_t rate) noexcept : rate_{rate} {}

    /// The frames that are left of the current hop.
    [[nodiscard]] Frames room() const noexcept;

    /// Of the next frames, which must fit in room().
    void add(double energy, Frames frames);

    [[nodiscard]] double lufs() const noexcept;

private:
    static constexpr Frames block_hops = 4;

    /// One block, or in a recording of hours, several that are almost equally loud.
    struct Blocks {
        double power = 0;  ///< The sum of their mean squares.
        double count = 1;
    };

    void merge_similar_blocks();

    std::int64_t rate_;
    Frames frames_ = 0, hops_ = 0;
    double energy_ = 0;                        // of all frames
    std::array<double, block_hops> recent_{};  // of the latest hops
    std::vector<Blocks> blocks_;               // those above the absolute gate
};

}  // namespace sincline::detail
