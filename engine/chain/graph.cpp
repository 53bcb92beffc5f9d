#include "engine/chain/graph.hpp"

#include <utility>

#include "engine/core/access.hpp"

namespace sincline::detail {

int Graph::channels_of(int signal, int inputs) const {
    if (signal == 0) return inputs;
    const Node& node = nodes[signal - 1];
    return node.plan->outputs(channels_of(node.inputs.main, inputs));
}

int Graph::add(Node node, const std::string& prefix) {
    if (nodes.size() == max_processors) {
        throw ConfigError{"a chain may have at most " + std::to_string(max_processors) +
                          " processors, with those within others"};
    }
    for (const Parameter& parameter : node.plan->parameters())
        parameters.emplace_back(parameter).name.insert(0, prefix);
    nodes.push_back(std::move(node));
    return last_signal();
}

int Graph::add(const Graph& part, int input, const std::string& prefix) {
    const int first = last_signal();
    const auto moved = [&](int signal) { return signal == 0 ? input : first + signal; };
    auto named = part.parameters.begin();
    for (Node node : part.nodes) {
        node.inputs = {moved(node.inputs.main),
                       node.inputs.side < 0 ? -1 : moved(node.inputs.side)};
        const std::size_t before = parameters.size();
        add(std::move(node), prefix);
        for (auto i = before; i < parameters.size() && named != part.parameters.end(); ++i)
            parameters[i].name = prefix + named++->name;
    }
    return last_signal();
}

int Graph::add(std::span<const Processor> chain, int input, const std::string& prefix) {
    for (std::size_t i = 0; i < chain.size(); ++i) {
        const Graph& part = Access::graph(chain[i]);
        const std::string place = prefix + std::to_string(i);
        if (!nodes.empty() && part.rate_of(0) != rate_of(input)) {
            throw ConfigError{"processor " + place + " takes " + std::to_string(part.rate_of(0)) +
                              " Hz, but is given " + std::to_string(rate_of(input)) + " Hz"};
        }
        input = add(part, input, place + ".");
    }
    return input;
}

}  // namespace sincline::detail
