#include "engine/processors/branches/branches.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/processors/branches/kernels.hpp"

namespace sincline::detail {
namespace {

struct JoinStage final : ClipStage {
    JoinStage(int share, bool product)
        : ClipStage{{.kind = &join_kind,
                     .inputs = share,
                     .outputs = share,
                     .side_inputs = 1,
                     .pads_floats = true}},
          multiplies{product} {}

    bool multiplies;
};

class JoinPlan : public Plan {
public:
    JoinPlan(std::int64_t rate, int share, bool multiplies)
        : timing_{.in_rate = rate, .out_rate = rate, .ratio = {}}, clip_stage_{share, multiplies} {}

    [[nodiscard]] const Kind& kind() const noexcept override { return join_kind; }
    [[nodiscard]] const Timing& timing() const noexcept override { return timing_; }
    [[nodiscard]] const ClipStage* clip_stage() const noexcept override { return &clip_stage_; }
    [[nodiscard]] bool is_linear() const noexcept override { return !clip_stage_.multiplies; }
    [[nodiscard]] int outputs(int inputs) const override {
        return outputs_of_instances(join_kind.name, inputs, share(), share());
    }

    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override {
        const std::size_t rows = frame.size() / (share() + 1) * share();
        for (std::size_t row = 0; row < rows; ++row) {
            const float side = frame[rows + row / share()];
            frame[row] = sanitized(clip_stage_.multiplies ? frame[row] * side : frame[row] + side);
        }
        frame.resize(rows);
        return frame;
    }

    void run_on_cpu(const StageIo& io, const StageState& state) const noexcept override {
        join_on_cpu(live_join_job(io, state));
    }

private:
    [[nodiscard]] int share() const noexcept {
        return static_cast<int>(clip_stage_.traits().inputs);
    }

    Timing timing_;
    JoinStage clip_stage_;
};

/// A sum with no side.
struct CopyPlan final : JoinPlan {
    explicit CopyPlan(std::int64_t rate) : JoinPlan{rate, 1, false} {}

    [[nodiscard]] std::vector<float> settle(std::vector<float> frame) const override {
        return frame;
    }
};

std::shared_ptr<const Plan> copy_at(std::int64_t rate) {
    return std::make_shared<const CopyPlan>(rate);
}

/// Begins with the copy that its branches read.
Graph split_at(std::int64_t rate, int channels) {
    require_range("the rate in Hz", rate, 1, max_rate);
    require_range("channels", channels, 1, max_amp_channels);
    Graph graph;
    graph.add({copy_at(rate), {}, true});
    return graph;
}

/// All who read a signal must take one type, so a branch with doubles gets its own copy.
int add_branch(Graph& graph, std::span<const Processor> chain, const std::string& prefix) {
    const auto in_doubles = [](const Processor& processor) {
        return std::ranges::any_of(Access::graph(processor).nodes, [](const Node& node) {
            return node.plan->type() == SampleType::float64;
        });
    };
    const bool copies = std::ranges::any_of(chain, in_doubles);
    return graph.add(chain, copies ? graph.add({copy_at(graph.rate_of(0)), {1}}) : 1, prefix);
}

}  // namespace

JoinJob live_join_job(const StageIo& io, const StageState& state) noexcept {
    const auto& stage = static_cast<const JoinStage&>(*state.now.plan->clip_stage());
    return {.in = Rows::of(io.history),
            .side = Rows::of(io.side),
            .out = Rows::of(io.output),
            .in_heard = io.output_range,
            .side_heard = io.side.data != nullptr ? io.output_range : FrameRange{},
            .frames = io.output_range,
            .rows = io.history.channels,
            .share = static_cast<int>(stage.traits().inputs),
            .multiplies = stage.multiplies,
            .live = true};
}

JoinJob join_job(const StageJob& job) noexcept {
    const auto& stage = static_cast<const JoinStage&>(*job.stage);
    return {.in = Rows::of(job.in),
            .side = Rows::of(job.side),
            .out = Rows::of(job.out),
            .in_heard = job.in.frames,
            .side_heard = job.side.frames,
            .frames = job.out.frames,
            .rows = job.instances * stage.traits().inputs,
            .share = static_cast<int>(stage.traits().inputs),
            .multiplies = stage.multiplies};
}

Processor keyed(std::int64_t rate, int channels, const Graph& key,
                std::span<const Processor> chain) {
    Graph graph = split_at(rate, channels);
    const int gain = graph.add(key, 1);
    const int sound = add_branch(graph, chain, "around.");
    graph.add({std::make_shared<const JoinPlan>(graph.rate_of(sound),
                                                graph.channels_of(sound, channels), true),
               {sound, gain}});
    return Access::processor(std::move(graph));
}

}  // namespace sincline::detail

sincline::Processor sincline::Processor::parallel(
    std::int64_t rate, int channels, std::span<const std::vector<Processor>> branches) {
    using namespace detail;
    using std::to_string;
    require_range("the number of branches", std::ssize(branches), 1, max_branches);
    Graph graph = split_at(rate, channels);
    int sum = add_branch(graph, branches.front(), "0.");
    for (std::size_t i = 1; i < branches.size(); ++i) {
        int next = add_branch(graph, branches[i], to_string(i) + ".");
        if (graph.rate_of(next) != graph.rate_of(sum)) {
            throw ConfigError{"branch " + to_string(i) + " ends at " +
                              to_string(graph.rate_of(next)) + " Hz, but those before it at " +
                              to_string(graph.rate_of(sum)) + " Hz"};
        }
        const int before = graph.channels_of(sum, channels),
                  its = graph.channels_of(next, channels);
        if (before != its && before != 1 && its != 1) {
            throw ConfigError{"branch " + to_string(i) + " gives " + to_string(its) +
                              " channels, but those before it give " + to_string(before)};
        }
        if (its > before) std::swap(sum, next);
        const int share = std::max(before, its) / std::min(before, its);
        sum = graph.add(
            {std::make_shared<const JoinPlan>(graph.rate_of(sum), share, false), {sum, next}});
    }
    return Processor{std::move(graph)};
}
