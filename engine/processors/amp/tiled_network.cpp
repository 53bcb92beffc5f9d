#include "engine/processors/amp/tiled_network.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "engine/processors/amp/tiles.hpp"

namespace sincline::detail::amp {
namespace {

/// Of weights, and of state. Filling out tiles can make a narrow model 64 times larger.
constexpr std::int64_t most_floats = 1 << 23;

std::int64_t padded(int channels) {
    return std::int64_t{tiles_for(channels)} * tile_size;
}

std::int64_t capacity(const Signal& signal) {
    return std::bit_ceil(static_cast<std::uint32_t>(signal.history + chunk_frames));
}

bool fits(const Program& program) {
    std::int64_t weights = 0, state = 0;
    for (const Op& op : program.ops) {
        if (op.kind != OpKind::conv) continue;
        weights += padded(op.out.channels) *
                   (op.taps * padded(op.in.channels) + padded(op.side.channels) + 1);
    }
    for (const Signal& signal : program.signals)
        state += capacity(signal) * padded(signal.channels);
    return std::max(weights, state) <= most_floats;
}

class Tiler {
public:
    Tiler(const Program& program, const CpuNetwork& settled)
        : program_{program}, settled_{settled}, tracks_(program.signals.size()) {
        const std::vector<Stack> stacks = find_stacks();
        in_stack_.resize(program.signals.size());
        for (const Stack& stack : stacks) {
            for (const Layer& layer : stack) {
                for (const Slice& slice : {conv_of(layer).in, activate_of(layer).add,
                                           activate_of(layer).sum, result_of(layer)}) {
                    if (slice) in_stack_[slice.signal] = true;
                }
            }
        }
        auto stack = stacks.begin();
        for (int op = 0; op < std::ssize(program.ops);) {
            if (stack == stacks.end() || stack->front().first_op != op) {
                add_op(program.ops[op++]);
                continue;
            }
            add_stack(*stack);
            op = stack->back().first_op + stack->back().ops;
            ++stack;
        }
        header_.input = track(program.input);
        header_.output = track(program.output);
    }

    [[nodiscard]] std::size_t state_bytes() const { return state_floats_ * sizeof(float); }

    HostMemory finish() {
        header_.steps = static_cast<std::int32_t>(steps_.size());
        header_.histories = static_cast<std::int32_t>(histories_.size());
        const std::size_t lists =
            sizeof header_ + std::span{steps_}.size_bytes() + std::span{histories_}.size_bytes();
        const auto first = static_cast<std::uint32_t>(round_up(static_cast<int>(lists), 256) / 4);
        for (TiledStep& step : steps_) step.weights += first;
        for (History& history : histories_) history.settled += first;
        HostMemory memory{(first + weights_.size()) * sizeof(float)};
        auto* header = new (memory.data()) TiledHeader{header_};
        std::ranges::copy(steps_, const_cast<TiledStep*>(header->first_step()));
        std::ranges::copy(histories_, const_cast<History*>(header->first_history()));
        std::ranges::copy(weights_, memory.as<float>() + first);
        return memory;
    }

private:
    using Stack = std::span<const Layer>;

    [[nodiscard]] const Op& conv_of(const Layer& layer) const {
        return program_.ops[layer.first_op];
    }
    [[nodiscard]] const Op& activate_of(const Layer& layer) const {
        return program_.ops[layer.first_op + 1];
    }
    [[nodiscard]] Slice result_of(const Layer& layer) const {
        return layer.ops == 3 ? program_.ops[layer.first_op + 2].out : Slice{};
    }
    [[nodiscard]] bool is_whole(const Slice& slice) const {
        return !slice || slice.channels == program_.signals[slice.signal].channels;
    }

    [[nodiscard]] bool can_fuse(const Layer& layer) const {
        if (!layer.plain) return false;
        const Op& conv = conv_of(layer);
        const int tiles = tiles_for(conv.in.channels);
        return tiles <= widest_stack && tiles == tiles_for(conv.out.channels) &&
               conv.side.channels == 1 && is_whole(conv.in) && is_whole(activate_of(layer).add);
    }

    [[nodiscard]] bool follows(const Layer& layer, const Layer& before) const {
        const Slice in = before.ops == 3 ? result_of(before) : conv_of(before).in;
        return layer.first_op == before.first_op + before.ops &&
               conv_of(layer).in.signal == in.signal &&
               conv_of(layer).side.signal == conv_of(before).side.signal &&
               activate_of(layer).add.signal == activate_of(before).sum.signal;
    }

    [[nodiscard]] std::vector<Stack> find_stacks() const {
        std::vector<Stack> stacks;
        for (const Layer& layer : program_.layers) {
            if (!can_fuse(layer)) continue;
            if (!stacks.empty() && follows(layer, stacks.back().back())) {
                stacks.back() = {stacks.back().data(), stacks.back().size() + 1};
            } else {
                stacks.emplace_back(&layer, 1);
            }
        }
        return stacks;
    }

    /// A signal gets its memory when it is first met, so those inside a stack get none.
    Track track(const Slice& slice) {
        if (!slice) return {};
        Track& whole = tracks_[slice.signal];
        if (whole.channels == 0) {
            const Signal& signal = program_.signals[slice.signal];
            const bool narrow = signal.channels == 1 && !in_stack_[slice.signal];
            const auto frames = static_cast<std::uint32_t>(capacity(signal));
            whole = {state_floats_,
                     narrow ? 1 : static_cast<std::uint32_t>(padded(signal.channels)), frames - 1,
                     signal.channels};
            state_floats_ += frames * whole.stride;
            // A stack reads the padding too, so that must be cleared.
            if (signal.history > 0 || in_stack_[slice.signal]) {
                histories_.push_back(
                    {whole, add_row(settled_.settled(slice.signal), whole.channels)});
            }
        }
        return {whole.offset + slice.first, whole.stride, whole.mask, slice.channels};
    }

    std::uint32_t add_row(std::span<const float> values, int channels) {
        const std::size_t first = weights_.size();
        weights_.insert(weights_.end(), values.begin(), values.end());
        weights_.resize(first + padded(channels));
        return static_cast<std::uint32_t>(first);
    }

    /// Some of an operation's rows of weights.
    [[nodiscard]] std::span<const float> rows(const Op& op, int first, int count = 1) const {
        const std::size_t width = op.out.channels;
        return std::span{program_.weights}.subspan(op.weights + first * width, count * width);
    }

    void add_matrix(const Op& op, int first_row, int inputs) {
        const int outputs = op.out.channels;
        const auto values = rows(op, first_row, inputs);
        const std::size_t first = weights_.size();
        weights_.resize(first + padded(inputs) * padded(outputs));
        for (int i = 0; i < inputs; ++i) {
            for (int o = 0; o < outputs; ++o) {
                const int tile = i / tile_size * tiles_for(outputs) + o / tile_size;
                weights_[first + (tile * tile_floats + o % tile_size * tile_size + i % tile_size)] =
                    values[i * outputs + o];
            }
        }
    }

    void add_taps(const Op& conv) {
        for (int tap = conv.taps; tap-- > 0;)
            add_matrix(conv, 1 + tap * conv.in.channels, conv.in.channels);
    }

    void add_slopes(const Op& op) {
        add_row(rows(op, 0, op.activation.curve == Curve::leaky ? 1 : 0), op.out.channels);
    }

    void add_op(const Op& op) {
        TiledStep step{track(op.in),
                       track(op.side),
                       track(op.add),
                       track(op.out),
                       track(op.sum),
                       op.kind,
                       0,
                       op.taps,
                       op.dilation,
                       0,
                       op.activation};
        step.weights = static_cast<std::uint32_t>(weights_.size());
        steps_.push_back(step);
        if (op.kind == OpKind::activate) add_slopes(op);
        if (op.kind != OpKind::conv) return;
        add_row(rows(op, 0), op.out.channels);
        add_taps(op);
        add_matrix(op, 1 + op.taps * op.in.channels, op.side.channels);
    }

    void add_stack(Stack stack) {
        const std::size_t first = steps_.size();
        for (const Layer& layer : stack) {
            const Op &conv = conv_of(layer), &activate = activate_of(layer);
            const Op* last = layer.ops == 3 ? &activate + 1 : nullptr;
            const int width = conv.in.channels;
            TiledStep step{.in = track(conv.in),
                           .out = track(result_of(layer)),
                           .taps = conv.taps,
                           .dilation = conv.dilation,
                           .activation = activate.activation};
            step.weights = add_row(rows(conv, 0), width);
            steps_.push_back(step);
            add_row(rows(conv, 1 + conv.taps * width), width);
            add_slopes(activate);
            add_row(last ? rows(*last, 0) : std::span<const float>{}, width);
            add_taps(conv);
            if (last != nullptr) add_matrix(*last, 1, last->in.channels);
        }
        steps_[first].layers = static_cast<std::int32_t>(stack.size());
        steps_[first].side = track(conv_of(stack.front()).side);
        steps_[first].add = track(activate_of(stack.front()).add);
        steps_[first].sum = track(activate_of(stack.back()).sum);
    }

    const Program& program_;
    const CpuNetwork& settled_;
    std::vector<Track> tracks_;
    std::vector<bool> in_stack_;
    std::uint32_t state_floats_ = 0;
    TiledHeader header_{};
    std::vector<TiledStep> steps_;
    std::vector<History> histories_;
    std::vector<float> weights_;
};

}  // namespace

TiledNetwork::TiledNetwork(const Program& program, const CpuNetwork& settled) {
    if (program.warm_up_frames != 0) {
        unsupported = "an LSTM runs only on the CPU";
    } else if (!fits(program)) {
        unsupported = "a model this long or large runs only on the CPU";
    } else {
        Tiler tiler{program, settled};
        state_bytes = tiler.state_bytes();
        memory = tiler.finish();
    }
}

}  // namespace sincline::detail::amp
