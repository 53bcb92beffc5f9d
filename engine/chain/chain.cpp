#include "engine/chain/chain.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"

namespace sincline::detail {
namespace {

const char* why_not(const Plan& plan, Backend backend) noexcept {
    if (const char* why = plan.unsupported_on(backend)) return why;
    return has_live_kernel(backend, plan.kind()) ? nullptr
                                                 : "a processor has no kernel for that GPU";
}

}  // namespace

Chain::Chain(const std::shared_ptr<const Plan>& plan)
    : Chain{std::array{Access::processor({{{plan}}, {}})}} {}

Chain::Chain(std::span<const Processor> processors, bool staged) {
    require_range("the number of processors", std::ssize(processors), 1, max_stages);
    const Timing& first = Access::plan(processors.front())->timing();
    in_rate_ = out_rate_ = first.in_rate;
    first_ratio_ = first.ratio;
    stages_.reserve(processors.size());
    for (int i = 0; i < std::ssize(processors); ++i) add(Access::graph(processors[i]), i, staged);
    require_range("the number of processors, with those within others,", std::ssize(stages_), 0,
                  max_stages);
    ratio_ = Ratio::of_rates(in_rate_, out_rate_);
    variable_ = !empty() && timing(0).variable;
    find_run_ins();
    find_readers();
    find_offsets();
    const Positions lookaheads = ends(0);
    brief_.reserve(size());
    for (std::size_t i = 0; i < size(); ++i)
        brief_.push_back({plan(i).checkpoint_interval(), lookaheads[i]});
    one_rate_ = !empty() && std::ranges::all_of(stages_, [](const Stage& stage) {
        return stage.timing.in_rate == stage.timing.out_rate && !stage.timing.variable;
    });
}

void Chain::add(const Graph& graph, int processor, bool staged) {
    const auto refuse = [&](const std::string& why) {
        throw ConfigError{"processor " + std::to_string(processor) + why};
    };
    if (graph.rate_of(0) != out_rate_) {
        refuse(" takes " + std::to_string(graph.rate_of(0)) + " Hz, but the one before gives " +
               std::to_string(out_rate_) + " Hz");
    }
    std::array<int, max_stages + 1> signals;  // ours, for each of the graph's
    signals[0] = static_cast<int>(size());
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
        const auto& [plan, inputs, splits] = graph.nodes[i];
        const Timing& timing = plan->timing();
        if (timing.variable && (processor > 0 || i > 0))
            refuse(" has a variable ratio, which only the first may have");
        out_rate_ = timing.out_rate;
        if (std::max(in_rate_, out_rate_) > max_ratio * std::min(in_rate_, out_rate_)) {
            refuse(" gives " + std::to_string(out_rate_) +
                   " Hz, but the ratio to the chain's input may be at most " +
                   std::to_string(max_ratio));
        }
        signals[i + 1] = signals[inputs.main];
        if (plan->is_identity() || (splits && !(staged && empty()))) continue;
        stages_.push_back(
            {.timing = timing,
             .inputs = {signals[inputs.main], inputs.side < 0 ? -1 : signals[inputs.side]},
             .processor = processor,
             .plan = plan});
        signals[i + 1] = static_cast<int>(size());
    }
}

void Chain::find_run_ins() noexcept {
    const Silences reached = idle_ends(0);
    for (std::size_t i = 0; i < size(); ++i) {
        Stage& stage = stages_[i];
        if (stage.plan->checkpoint_interval() == 0) continue;
        stage.run_in = -stage.timing.output_end(reached[i]);
        stage.timing.window += stage.run_in;
        stage.timing.parameter_history += stage.run_in;
    }
}

void Chain::find_readers() noexcept {
    std::array<bool, max_stages + 1> read{}, shared{};
    for (auto i = size(); i-- > 0;) {
        Stage& stage = stages_[i];
        stage.reads_main_last = !std::exchange(read[stage.inputs.main], true);
        if (stage.inputs.side >= 0)
            stage.reads_side_last = !std::exchange(read[stage.inputs.side], true);
        if (!stage.reads_main_last) shared[stage.inputs.main] = true;
        if (!stage.reads_side_last) shared[stage.inputs.side] = true;
    }
    for (Stage& stage : stages_) {
        stage.inputs.for_each([&](int signal) {
            if (!shared[signal]) return;
            const Frames jitter = Ratio{stage.timing.in_rate, out_rate_}.ceil(output_jitter());
            stage.others_lead = std::max(stage.others_lead, input_end(1, signal) + jitter);
        });
    }
}

void Chain::find_offsets() noexcept {
    std::array<bool, max_stages + 1> has_offset{};
    bool alike = true, any = false;
    for (std::size_t i = 0; i < size(); ++i) {
        Stage& stage = stages_[i];
        stage.inputs.for_each([&](int signal) {
            stage.hears_offset |= has_offset[signal];
            if (offset_stage_ >= static_cast<std::size_t>(signal)) offset_stage_.reset();
        });
        has_offset[i + 1] = stage.hears_offset || stage.plan->has_offset();
        any = any || has_offset[i + 1];
        // Until then, all channels are silent.
        alike = !any || (alike && stage.plan->keeps_channels_alike());
        if (!stage.plan->is_linear()) offset_stage_.reset();
        if (stage.plan->has_offset())
            offset_stage_ = alike && i + 1 < size() ? std::optional{i} : std::nullopt;
    }
    for (auto i = offset_stage_.value_or(size()) + 1; i < size(); ++i)
        stages_[i].hears_offset = false;
}

/// As walk_back(), from a signal that all paths pass through. It gives the output's position.
template <class Pick, class Step>
Frames Chain::walk_on(Frames position, Pick pick, Step step, std::size_t signal) const noexcept {
    Positions at;
    at[signal] = position;
    for (auto i = signal; i < size(); ++i) {
        const auto [main, side] = stages_[i].inputs;
        at[i + 1] = position = step(i, side < 0 ? at[main] : pick(at[main], at[side]));
    }
    return position;
}

Frames Chain::output_end(Frames input_end, std::size_t signal) const noexcept {
    if (one_rate_ && signal == 0) return input_end - brief_.front().lookahead;
    const auto step = [&](std::size_t i, Frames end) { return timing(i).output_end(end); };
    return walk_on(input_end, earliest, step, signal);
}

Chain::Positions Chain::ends(Frames output_end) const noexcept {
    if (!one_rate_) {
        return walk_back(output_end, latest,
                         [&](std::size_t i, Frames end) { return timing(i).input_end(end); });
    }
    Positions at;
    for (std::size_t i = 0; i < brief_.size(); ++i) at[i] = output_end + brief_[i].lookahead;
    at[brief_.size()] = output_end;
    return at;
}

Frames Chain::input_end(Frames output_end, std::size_t signal) const noexcept {
    const auto step = [&](std::size_t i, Frames end) { return timing(i).input_end(end); };
    return walk_back(output_end, latest, step, signal)[signal];
}

Frames Chain::input_begin(Frames output, std::size_t signal) const noexcept {
    const auto step = [&](std::size_t i, Frames first) { return timing(i).input_begin(first); };
    return walk_back(output, earliest, step, signal)[signal];
}

Frames Chain::input_without_past(Frames output) const noexcept {
    return walk_back(output, earliest, [&](std::size_t i, Frames first) {
        const Timing& each = timing(i);
        return each.heard_from(each.input_begin(first), each.ratio.inverse().floor(first));
    })[0];
}

Frames Chain::longest_path(std::span<const Frames> lengths) const noexcept {
    return walk_on(0, latest, [&](std::size_t i, Frames sum) { return sum + lengths[i]; });
}

bool Chain::skips_silence() const noexcept {
    return std::ranges::any_of(stages_,
                               [](const Stage& each) { return each.timing.skips_silence; });
}

Chain::Silences Chain::silences(Frames silence) const noexcept {
    Silences each = idle_ends(silence);
    for (std::size_t i = 0; i < size(); ++i) {
        if (stages_[i].hears_offset) each[i] = long_ago;
    }
    return each;
}

Chain::Silences Chain::idle_ends(Frames silence) const noexcept {
    Silences each{};
    static_cast<void>(walk_on(silence, earliest, [&](std::size_t i, Frames end) {
        each[i] = end;
        return end == long_ago ? end : timing(i).output_end(end);
    }));
    return each;
}

Frames Chain::input_read(Frames output, const Silences& silences,
                         std::size_t signal) const noexcept {
    const auto step = [&](std::size_t i, Frames first) {
        return timing(i).heard_from(timing(i).input_begin(first), silences[i]);
    };
    return walk_back(output, earliest, step, signal)[signal];
}

Frames Chain::parameters_read(Frames output, const Silences& silences,
                              std::size_t stage) const noexcept {
    const Timing& each = timing(stage);
    const Frames first = input_read(output, silences, stage + 1);
    const Frames heard = each.heard_from(each.input_begin(first), silences[stage]);
    return std::min(first - each.parameter_history, heard - each.lookahead);
}

int Chain::outputs(int inputs) const {
    if (empty()) require_range("channels", inputs, 1, max_channels);
    // A side is not on the way to the output, and must take its channels too.
    for (const Stage& stage : stages_) {
        if (stage.inputs.side >= 0) static_cast<void>(channels_of(stage.inputs.side, inputs));
    }
    return channels_of(size(), inputs);
}

int Chain::channels_of(std::size_t signal, int inputs) const {
    return signal == 0 ? inputs : plan(signal - 1).outputs(channels_at(signal - 1, inputs));
}

const char* Chain::unsupported_on(Backend backend) const noexcept {
    for (const Stage& stage : stages_) {
        if (const char* why = why_not(*stage.plan, backend)) return why;
    }
    return nullptr;
}

void Chain::require_kernels(Backend backend) const {
    for (const Stage& stage : stages_) {
        if (!stage.plan->kernels_are_optional())
            require_support(backend, why_not(*stage.plan, backend));
    }
}

std::optional<std::size_t> Chain::stage_of(int processor, const Kind& kind) const noexcept {
    const auto matches = [&](const Stage& stage) {
        return stage.processor == processor && &stage.plan->kind() == &kind;
    };
    if (std::ranges::count_if(stages_, matches) != 1) return std::nullopt;
    return std::ranges::find_if(stages_, matches) - stages_.begin();
}

std::optional<StageParameter> Chain::find_parameter(int processor, int parameter) const noexcept {
    for (std::size_t i = 0; i < size() && parameter >= 0; ++i) {
        if (stages_[i].processor != processor) continue;
        const auto count = static_cast<int>(plan(i).parameters().size());
        if (parameter < count) return StageParameter{i, parameter};
        parameter -= count;
    }
    return std::nullopt;
}

Frames Chain::most_output(Frames input_frames) const noexcept {
    input_frames = std::clamp<Frames>(input_frames, 0, longest_query());
    if (!variable()) return ratio_.ceil(input_frames);
    return Ratio{out_rate_, timing(0).out_rate}.ceil(timing(0).most.ceil(input_frames));
}

Frames Chain::most_input(Frames output_frames) const noexcept {
    output_frames = std::clamp<Frames>(output_frames, 0, longest_query());
    if (!variable()) return ratio_.inverse().ceil(output_frames);
    return timing(0).least.inverse().ceil(Ratio{timing(0).out_rate, out_rate_}.ceil(output_frames));
}

Frames Chain::frames_needed(std::size_t stage, Frames output) const noexcept {
    const Stage& each = stages_[stage];
    return each.timing.least.inverse().ceil(output) + each.timing.window + each.others_lead;
}

Frames Chain::filling_input() const noexcept {
    return walk_back(0, latest,
                     [&](std::size_t i, Frames frames) { return frames_needed(i, frames + 1); })[0];
}

Frames Chain::latency(Frames buffered_input) const noexcept {
    return walk_on(0, latest, [&](std::size_t i, Frames total) {
        const Frames buffered = inputs(i).main == 0 ? buffered_input : 0;
        return total + Ratio{out_rate_, timing(i).in_rate}.ceil(timing(i).lookahead + buffered);
    });
}

Frames Chain::output_jitter() const noexcept {
    return walk_on(1, latest, [&](std::size_t i, Frames total) {
        return total + Ratio{out_rate_, timing(i).out_rate}.ceil(timing(i).most.ceil(1)) + 1;
    });
}

std::vector<Ring> Chain::ring_shapes(int channels, Frames output_frames) const {
    // One more, for input that has come but does not complete an output yet.
    const Positions frames =
        walk_back(output_frames + 1, latest,
                  [&](std::size_t i, Frames output) { return frames_needed(i, output); });
    std::vector<Ring> shapes(size() + 1);
    for (std::size_t i = 0; i < size(); ++i) {
        // All readers of a signal have one type.
        inputs(i).for_each([&](int signal) {
            shapes[signal] =
                ring_shape(channels_of(signal, channels), frames[signal], plan(i).type());
        });
    }
    shapes.back() =
        ring_shape(channels_of(size(), channels), output_frames, stages_.back().plan->type());
    return shapes;
}

Frames Chain::tick_capacity(int channels, Frames output_frames) const {
    if (!variable()) return 0;
    // A stream starts with ticks for the silence that its filter reaches back into.
    const Frames ticks = ring_shapes(channels, output_frames)[1].capacity() +
                         timing(0).ratio.ceil(timing(0).lookahead + 1) + 2;
    return ring_shape(1, ticks, SampleType::float32).capacity();
}

}  // namespace sincline::detail
