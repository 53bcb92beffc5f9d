// What is the same for every kind of processor. Each kind's maker lies beside its plan.
#include <sincline/processor.hpp>

#include <utility>

#include "engine/chain/graph.hpp"
#include "engine/core/access.hpp"

namespace sincline {

using detail::Access;
using detail::Graph;

const Graph& Access::graph(const Processor& processor) {
    if (!processor.graph_) throw ConfigError{"a processor was moved from"};
    return *processor.graph_;
}

const std::shared_ptr<const detail::Plan>& Access::plan(const Processor& processor) {
    return graph(processor).nodes.front().plan;
}

Processor Access::processor(Graph graph) {
    return Processor{std::move(graph)};
}

Processor::Processor(std::shared_ptr<const detail::Plan> plan)
    : Processor{Graph{{{std::move(plan)}}, {}}} {}

Processor::Processor(Graph graph) : graph_{std::make_shared<const Graph>(std::move(graph))} {}

Processor Processor::series(std::span<const Processor> chain) {
    if (chain.empty()) throw ConfigError{"the chain has no processors"};
    Graph graph;
    graph.add(chain, 0);
    return Processor{std::move(graph)};
}

std::vector<Processor> Processor::at_rate(std::int64_t rate, std::vector<Processor> chain,
                                          Quality quality, Phase phase) {
    if (chain.empty()) throw ConfigError{"the chain has no processors"};
    const std::int64_t first = Access::graph(chain.front()).rate_of(0);
    const Graph& last = Access::graph(chain.back());
    chain.push_back(resampler({last.rate_of(last.last_signal()), rate, quality, phase}));
    chain.insert(chain.begin(), resampler({rate, first, quality, phase}));
    return chain;
}

std::int64_t Processor::in_rate() const noexcept {
    return graph_ ? graph_->rate_of(0) : 0;
}

std::int64_t Processor::out_rate() const noexcept {
    return graph_ ? graph_->rate_of(graph_->last_signal()) : 0;
}

int Processor::outputs(int inputs) const {
    const Graph& graph = Access::graph(*this);
    return graph.channels_of(graph.last_signal(), inputs);
}

std::span<const Parameter> Processor::parameters() const noexcept {
    if (!graph_) return {};
    return graph_->parameters.empty() ? graph_->nodes.front().plan->parameters()
                                      : graph_->parameters;
}

}  // namespace sincline
