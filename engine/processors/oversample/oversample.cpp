// Chains and amps at a multiple of their rate.
#include <sincline/processor.hpp>

#include <string>
#include <utility>

#include "engine/chain/graph.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/processors/oversample/phases.hpp"
#include "engine/processors/resample/kernels.hpp"

namespace sincline {

using namespace detail;

Processor Processor::oversampled_amp(const AmpModel& model, int factor, AmpRoom room) {
    require_range("the factor", factor, 2, max_oversampling);
    require_range("the oversampled rate in Hz", model.rate() * factor, 1, max_rate);
    // Each phase through an instance of its own is the network with every dilation `factor` times
    // as long.
    Graph graph;
    graph.add({make_phases_plan(model.rate(), factor, model.inputs(), true)});
    graph.add(Access::graph(amp(model, room)), 1);
    graph.add({make_phases_plan(model.rate(), factor, model.outputs(), false), {2}});
    return Processor{std::move(graph)};
}

Processor Processor::oversampled(std::int64_t rate, std::span<const Processor> chain,
                                 Quality quality, Phase phase) {
    require_range("the rate in Hz", rate, 1, max_rate);
    const Graph inner = [&] {
        Graph graph;
        graph.add(chain, 0);
        return graph;
    }();
    if (inner.nodes.empty()) throw ConfigError{"the chain has no processors"};
    const std::int64_t raised = inner.rate_of(0), last = inner.rate_of(inner.last_signal());
    if (raised % rate != 0 || raised < 2 * rate || raised > max_oversampling * rate ||
        last != raised) {
        throw ConfigError{"an oversampled chain must take and give 2 to " +
                          std::to_string(max_oversampling) + " times " + std::to_string(rate) +
                          " Hz, but takes " + std::to_string(raised) + " Hz and gives " +
                          std::to_string(last) + " Hz"};
    }
    Graph graph;
    graph.add(Access::graph(resampler({rate, raised, quality, phase})), 0);
    graph.add(inner, 1);
    graph.add(Access::graph(resampler({raised, rate, quality, phase})), graph.last_signal());

    // A conversion at either end, such as an amp's, becomes one with ours. The band is the same.
    const auto converts = [](const Node& node) {
        return &node.plan->kind() == &resample_kind && !node.plan->timing().variable;
    };
    const auto direct = [&](std::int64_t from, std::int64_t to) {
        return Access::plan(resampler({from, to, quality, phase}));
    };
    const std::size_t count = inner.nodes.size();
    std::vector<Node>& nodes = graph.nodes;
    if (const std::int64_t next = graph.rate_of(2); count > 1 && converts(nodes[1])) {
        nodes[0].plan = direct(rate, next);
        nodes[1].plan = direct(next, next);
    }
    if (const std::int64_t before = nodes[count].plan->timing().in_rate;
        count > 1 && converts(nodes[count])) {
        nodes[count].plan = direct(before, before);
        nodes[count + 1].plan = direct(before, rate);
    }
    return Processor{std::move(graph)};
}

}  // namespace sincline
