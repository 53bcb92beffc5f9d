// Plans in series and in branches: what a Processor holds.
#pragma once

#include <sincline/processor.hpp>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/chain/plan.hpp"

namespace sincline::detail {

/// The signals that a stage reads. Signal 0 is the input, and signal i + 1 is the output of stage
/// i.
struct StageInputs {
    int main = 0;
    int side = -1;  ///< Only a stage that joins two branches has one.

    template <class Visit>
    void for_each(Visit visit) const {
        visit(main);
        if (side >= 0) visit(side);
    }

    friend bool operator==(StageInputs, StageInputs) = default;
};

struct Node {
    std::shared_ptr<const Plan> plan;
    StageInputs inputs{};
    /// A copy for branches to read. Only an engine's input needs one, as one stage must fetch that.
    bool splits = false;
};

/// A node reads only earlier signals, and the last signal is the output. All [control], and they
/// throw ConfigError.
struct Graph {
    std::vector<Node> nodes;
    std::vector<Parameter> parameters;  ///< Of all nodes, in order, if there are several.

    [[nodiscard]] int last_signal() const noexcept { return static_cast<int>(nodes.size()); }

    /// Of any signal, once there is a node.
    [[nodiscard]] std::int64_t rate_of(int signal) const noexcept {
        return signal == 0 ? nodes.front().plan->timing().in_rate
                           : nodes[signal - 1].plan->timing().out_rate;
    }

    [[nodiscard]] int channels_of(int signal, int inputs) const;

    // These return the signal that comes out. `prefix` goes before the parameters' names.
    int add(Node node, const std::string& prefix = {});
    int add(const Graph& part, int input, const std::string& prefix = {});
    int add(std::span<const Processor> chain, int input, const std::string& prefix = {});
};

}  // namespace sincline::detail
