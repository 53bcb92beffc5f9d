#include "engine/chain/chain.hpp"

#include <sincline/resample_spec.hpp>

#include <algorithm>
#include <span>
#include <string>

#include "engine/core/checks.hpp"

namespace sincline::detail {
namespace {

const char* why_not(const Plan& plan, Backend backend) noexcept {
    if (const char* why = plan.unsupported_on(backend)) return why;
    return has_live_kernel(backend, plan.kind()) ? nullptr
                                                 : "a processor has no kernel for that GPU";
}

}  // namespace

Chain::Chain(const std::vector<std::shared_ptr<const Plan>>& plans) {
    require_range("the number of processors", std::ssize(plans), 1, max_stages);
    if (std::ranges::count(plans, nullptr) != 0) throw ConfigError{"a processor was moved from"};
    in_rate_ = out_rate_ = plans.front()->timing().in_rate;
    for (std::size_t i = 0; i < plans.size(); ++i) {
        const Timing& timing = plans[i]->timing();
        const std::string which = "processor " + std::to_string(i);
        if (timing.in_rate != out_rate_) {
            throw ConfigError{which + " takes " + std::to_string(timing.in_rate) +
                              " Hz, but the one before gives " + std::to_string(out_rate_) + " Hz"};
        }
        if (i > 0 && timing.variable) {
            throw ConfigError{which + " has a variable ratio, which only the first may have"};
        }
        out_rate_ = timing.out_rate;
        if (std::max(in_rate_, out_rate_) > max_ratio * std::min(in_rate_, out_rate_)) {
            throw ConfigError{which + " gives " + std::to_string(out_rate_) +
                              " Hz, but the ratio to the chain's input may be at most " +
                              std::to_string(max_ratio)};
        }
        if (plans[i]->is_identity()) continue;
        plans_.push_back(plans[i]);
        timings_.push_back(timing);
        processors_.push_back(static_cast<int>(i));
    }
    ratio_ = Ratio::of_rates(in_rate_, out_rate_);
    first_ratio_ = plans.front()->timing().ratio;
    find_offsets();
}

void Chain::find_offsets() noexcept {
    bool offset = false, alike = true;
    for (std::size_t i = 0; i < size(); ++i) {
        hears_offset_[i] = offset;
        alike = alike && plans_[i]->keeps_channels_alike();
        if (!plans_[i]->is_linear()) offset_stage_.reset();
        if (!plans_[i]->has_offset()) continue;
        offset = true;
        offset_stage_ = alike && i + 1 < size() ? std::optional{i} : std::nullopt;
    }
    if (offset_stage_)
        std::ranges::fill(std::span{hears_offset_}.subspan(*offset_stage_ + 1), false);
}

Frames Chain::output_end(Frames input_end, std::size_t stage) const noexcept {
    for (auto i = stage; i < size(); ++i) input_end = timings_[i].output_end(input_end);
    return input_end;
}

Frames Chain::input_end(Frames output_end, std::size_t stage) const noexcept {
    for (auto i = size(); i-- > stage;) output_end = timings_[i].input_end(output_end);
    return output_end;
}

Frames Chain::input_begin(Frames output, std::size_t stage) const noexcept {
    for (auto i = size(); i-- > stage;) output = timings_[i].input_begin(output);
    return output;
}

Frames Chain::input_without_past(Frames output) const noexcept {
    for (auto i = size(); i-- > 0;) {
        const Timing& timing = timings_[i];
        output =
            timing.heard_from(timing.input_begin(output), timing.ratio.inverse().floor(output));
    }
    return output;
}

bool Chain::skips_silence() const noexcept {
    return std::ranges::any_of(timings_, &Timing::skips_silence);
}

Chain::Silences Chain::silences(Frames silence) const noexcept {
    Silences each = idle_ends(silence);
    for (std::size_t i = 0; i < size(); ++i) {
        if (hears_offset_[i]) each[i] = long_ago;
    }
    return each;
}

Chain::Silences Chain::idle_ends(Frames silence) const noexcept {
    Silences each{};
    for (std::size_t i = 0; i < size(); ++i) {
        each[i] = silence;
        if (silence != long_ago) silence = timings_[i].output_end(silence);
    }
    return each;
}

Frames Chain::input_read(Frames output, const Silences& silences,
                         std::size_t stage) const noexcept {
    for (auto i = size(); i-- > stage;)
        output = timings_[i].heard_from(timings_[i].input_begin(output), silences[i]);
    return output;
}

Frames Chain::parameters_read(Frames output, const Silences& silences,
                              std::size_t stage) const noexcept {
    const Timing& timing = timings_[stage];
    const Frames first = input_read(output, silences, stage + 1);
    const Frames heard = timing.heard_from(timing.input_begin(first), silences[stage]);
    return std::min(first, heard - timing.lookahead);
}

int Chain::outputs(int inputs) const {
    if (empty()) require_range("channels", inputs, 1, max_channels);
    return channels_at(size(), inputs);
}

int Chain::channels_at(std::size_t stage, int inputs) const {
    for (std::size_t i = 0; i < stage; ++i) inputs = plans_[i]->outputs(inputs);
    return inputs;
}

const char* Chain::unsupported_on(Backend backend) const noexcept {
    for (const auto& plan : plans_) {
        if (const char* why = why_not(*plan, backend)) return why;
    }
    return nullptr;
}

void Chain::require_kernels(Backend backend) const {
    for (const auto& plan : plans_) {
        if (!plan->kernels_are_optional()) require_support(backend, why_not(*plan, backend));
    }
}

std::optional<std::size_t> Chain::stage_of(int processor) const noexcept {
    const auto found = std::ranges::find(processors_, processor);
    if (found == processors_.end()) return std::nullopt;
    return found - processors_.begin();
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

Frames Chain::filling_input() const noexcept {
    Frames frames = 0;
    for (auto i = size(); i-- > 0;) {
        frames = timings_[i].least.inverse().ceil(frames + 1) + timings_[i].window;
    }
    return frames;
}

Frames Chain::latency(Frames buffered_input) const noexcept {
    Frames total = 0;
    for (const Timing& timing : timings_) {
        total += Ratio{out_rate_, timing.in_rate}.ceil(timing.lookahead + buffered_input);
        buffered_input = 0;
    }
    return total;
}

Frames Chain::output_jitter() const noexcept {
    Frames total = 1;
    for (const Timing& timing : timings_) {
        total += Ratio{out_rate_, timing.out_rate}.ceil(timing.most.ceil(1)) + 1;
    }
    return total;
}

std::vector<Ring> Chain::ring_shapes(int channels, Frames output_frames) const {
    std::vector<Ring> shapes(size() + 1);
    for (std::size_t i = 0; i < size(); ++i) {
        shapes[i].channels = channels;
        channels = plans_[i]->outputs(channels);
    }
    shapes.back() = ring_shape(channels, output_frames, plans_.back()->type());
    // One more, for input that has come but does not complete an output yet.
    Frames frames = output_frames + 1;
    for (auto i = size(); i-- > 0;) {
        frames = timings_[i].least.inverse().ceil(frames) + timings_[i].window;
        shapes[i] = ring_shape(shapes[i].channels, frames, plans_[i]->type());
    }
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
