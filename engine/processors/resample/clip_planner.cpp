#include "engine/processors/resample/clip_planner.hpp"

#include "engine/processors/resample/clip_matrix.hpp"

namespace sincline::detail {
namespace {

// In the time of one point of a transform.
constexpr double block_cost = 200;
constexpr double interpolated_output_cost = 2.5;
/// A lone row takes about twice this, and one of many two thirds.
constexpr double matrix_product_cost = 1.0 / 36;

double cost_of(const BlockLayout& layout, double outputs) {
    const BlockShape& shape = layout.shape();
    return block_cost + shape.in_size + shape.out_size +
           (shape.interpolated ? outputs * interpolated_output_cost : 0);
}

/// A large matrix takes as long to make as a hundred rows take. A clip of whole periods may well
/// have been given a Length, and then the next clip has another ratio.
bool is_worth_a_matrix(const Fraction& ratio, Frames clip_frames) {
    constexpr int most_small_term = 16;
    return (ratio.up <= most_small_term && ratio.down <= most_small_term) ||
           clip_frames % static_cast<int>(ratio.down) != 0;
}

}  // namespace

ClipMethod ClipPlanner::choose(const Fraction& ratio, Frames clip_frames) {
    if (!usual_ || ratio != ratio_) {
        ratio_ = ratio;
        usual_.emplace(ratio, filter_);
        interpolating_.reset();
    }
    if (clip_frames >= usual_->block_frames()) return {*usual_};
    BlockLayout best = usual_->shrunk_to(clip_frames);
    // At an uncommon ratio a matrix would take far longer to make than to use.
    if (best.shape().interpolated) return {best};

    const double outputs = static_cast<double>(clip_frames) * static_cast<int>(ratio.up) /
                           static_cast<int>(ratio.down);
    if (!interpolating_) interpolating_ = BlockLayout::interpolating(ratio, filter_);
    if (const BlockLayout other = interpolating_->shrunk_to(clip_frames);
        clip_frames <= other.block_frames() && cost_of(other, outputs) < cost_of(best, outputs)) {
        best = other;
    }
    return {best, is_worth_a_matrix(ratio, clip_frames) &&
                      matrix_products(ratio, filter_, clip_frames) * matrix_product_cost <
                          cost_of(best, outputs)};
}

}  // namespace sincline::detail
