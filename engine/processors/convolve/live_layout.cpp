#include "engine/processors/convolve/live_layout.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace sincline::detail::live {
namespace {

// Nanoseconds for each frame, on one core. Only their proportions matter.
constexpr double term_cost = 0.5;
double transform_cost(int size) {
    return 0.5 + 0.09 * std::log2(size);
}

struct Cut {
    int size;
    int partitions;
    double terms;
};

Frames partitions_of(Frames taps, int size) {
    return (std::max<Frames>(taps - Level::first_tap_of(size), 0) + size - 1) / size;
}

/// Bit i of `sizes` chooses the size that is 2^(i + 1) units.
std::vector<Cut> cut(unsigned sizes, Frames frames, double paths) {
    std::vector<Cut> cuts;
    Frames end = frames;
    for (int size = largest_partition; size >= unit; size /= 2) {
        if (size > unit && (sizes & size / unit / 2) == 0) continue;
        const auto partitions = static_cast<int>(partitions_of(end, size));
        if (partitions > 0) cuts.insert(cuts.begin(), {size, partitions, paths * partitions});
        end = std::min(end, Level::first_tap_of(size));
    }
    return cuts;
}

/// For a response of `frames`. The levels beyond it still transform their input.
double cost_of(const std::vector<Cut>& cuts, const Response& response, Frames frames) {
    double cost = 0;
    for (const Cut& each : cuts) {
        const Frames used = std::min<Frames>(partitions_of(frames, each.size), each.partitions);
        cost +=
            (response.inputs() + (used > 0 ? response.outputs() : 0)) * transform_cost(each.size) +
            static_cast<double>(used * std::ssize(response.paths())) * term_cost;
    }
    return cost;
}

/// The cheapest for the usual length, of those that do not double the cost of a full room.
std::vector<Cut> cheapest_cut(const Response& response, Frames frames, Frames usual_frames) {
    std::vector<std::vector<Cut>> choices;
    double least = std::numeric_limits<double>::infinity();
    for (unsigned sizes = 0; sizes < largest_partition / unit; ++sizes) {
        choices.push_back(cut(sizes, frames, static_cast<double>(response.paths().size())));
        least = std::min(least, cost_of(choices.back(), response, frames));
    }
    std::erase_if(choices,
                  [&](const auto& cuts) { return cost_of(cuts, response, frames) > 2 * least; });
    return std::ranges::min(
        choices, {}, [&](const auto& cuts) { return cost_of(cuts, response, usual_frames); });
}

/// Gives each tick an equal share of the cost, in the order that the work must be done.
std::vector<Level::Done> spread(const Level& level, double terms, int inputs, int outputs) {
    const double transform = transform_cost(level.size);
    const int items = level.pieces() * outputs;
    const double forward = inputs * transform, multiply = terms * term_cost;
    const double total = forward + multiply + outputs * transform;
    const auto count = [](double share, int of) {
        return static_cast<std::uint32_t>(std::lround(std::clamp(share, 0.0, 1.0) * of));
    };
    std::vector<Level::Done> done;
    for (int tick = 0; tick <= level.ticks(); ++tick) {
        const double cost = total * tick / level.ticks();
        done.push_back({count(cost / forward, inputs), count((cost - forward) / multiply, items),
                        count((cost - forward - multiply) / (outputs * transform), outputs)});
    }
    return done;
}

}  // namespace

Layout::Layout(const Response& response, Frames room_frames, std::optional<Frames> usual_frames)
    : inputs{response.inputs()}, outputs{response.outputs()}, frames{room_frames} {
    const std::vector<Cut> cuts = cheapest_cut(response, frames, usual_frames.value_or(frames));
    const std::size_t largest = cuts.empty() ? 0 : cuts.back().size;
    state_floats = std::max(4 * largest, std::size_t{2} * unit * inputs);
    const auto take = [&](std::size_t floats) {
        return std::exchange(state_floats, state_floats + floats);
    };
    for (const Cut& each : cuts) {
        Level& level = levels.emplace_back(each.size);
        const std::size_t spectrum = std::size_t{2} * each.size;
        level.partitions = each.partitions;
        level.done = spread(level, each.terms, inputs, outputs);
        level.spectra = take(spectrum * inputs * each.partitions);
        for (int slot = 0; slot < 2; ++slot) {
            level.sums[slot] = take(spectrum * outputs);
            level.results[slot] = take(spectrum * outputs);
        }
        window = std::max(window, Frames{each.partitions + 3} * each.size);
    }
}

}  // namespace sincline::detail::live
