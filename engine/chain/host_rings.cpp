#include "engine/chain/host_rings.hpp"

#include <algorithm>
#include <utility>

namespace sincline::detail {

HostRings::HostRings(const Chain& chain, int channels, Frames span)
    : steady_from_(chain.size()), span_{span} {
    const std::vector<Ring> shapes = chain.ring_shapes(channels, span);
    const Frames ticks = chain.tick_capacity(channels, span);
    std::size_t bytes = shapes.front().bytes() + shapes.back().bytes() + ticks * sizeof(Tick);
    parameters_.reserve(chain.size());
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const auto count = static_cast<int>(chain.plan(i).parameters().size());
        parameters_.push_back(
            ring_shape(count, shapes[chain.inputs(i).main].capacity(), SampleType::float32));
        steady_from_[i] = long_ago;
        bytes += parameters_.back().bytes();
        has_parameters_ = has_parameters_ || count > 0;
    }
    memory_ = HostMemory{bytes};

    std::byte* next = memory_.data();
    const auto place = [&](const Ring& shape) {
        return shape.at(std::exchange(next, next + shape.bytes()));
    };
    input_ = place(shapes.front());
    output_ = place(shapes.back());
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Plan& plan = chain.plan(i);
        const Ring& ring = parameters_[i] = place(parameters_[i]);
        for (int p = 0; p < ring.channels; ++p)
            std::fill_n(ring.channel<float>(p), ring.stride,
                        plan.kernel_value(p, plan.parameters()[p].initial));
    }
    if (ticks > 0) ticks_ = {reinterpret_cast<Tick*>(next), static_cast<std::uint32_t>(ticks - 1)};
}

}  // namespace sincline::detail
