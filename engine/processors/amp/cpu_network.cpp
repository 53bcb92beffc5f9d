#include "engine/processors/amp/cpu_network.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "engine/core/float_scope.hpp"
#include "engine/processors/amp/lstm_kernel.hpp"

namespace sincline::detail::amp {
namespace {

/// Appends an operation's weights in the order in which its kernel reads them.
void pack(const Op& op, const LstmKernel& lstm, const float* from, std::vector<float>& to) {
    const int outputs = op.out.channels;
    if (op.kind == OpKind::conv) {
        const int rows = 1 + op.taps * op.in.channels + op.side.channels;
        for (int first = 0; first < outputs; first += strip_outputs) {
            for (int row = 0; row < rows; ++row) {
                const float* part = from + row * outputs + first;
                to.insert(to.end(), part, part + std::min(strip_outputs, outputs - first));
            }
        }
    } else if (op.kind == OpKind::lstm) {
        lstm.pack(op, from, to);
    } else if (op.activation.curve == Curve::leaky) {
        to.insert(to.end(), from, from + outputs);
    }
    to.resize(round_up(static_cast<int>(to.size()), widest));
}

}  // namespace

CpuNetwork::CpuNetwork(const Program& program) {
    const std::vector<Place> places = lay_out(program);
    const auto place = [&](const Slice& slice) {
        if (!slice) return Place{};
        const Place& whole = places[slice.signal];
        return Place{whole.offset + slice.first * whole.stride, whole.stride, slice.channels,
                     whole.cursor};
    };
    input_ = place(program.input);
    output_ = place(program.output);

    first_cell_ = floats_;
    const LstmKernel& lstm = lstm_kernel();
    std::vector<float> packed;
    for (const Op& op : program.ops) {
        const int cells =
            op.kind == OpKind::lstm ? reserve(3 * round_up(op.out.channels, widest)) : 0;
        steps_.push_back({op.kind, place(op.in), place(op.side), place(op.add), place(op.out),
                          place(op.sum), op.taps, op.dilation, op.activation,
                          static_cast<int>(packed.size()), cells, &lstm});
        pack(op, lstm, program.weights.data() + op.weights, packed);
    }
    idle_output_ = reserve(outputs());
    weights_ = HostMemory{packed.size() * sizeof(float)};
    std::ranges::copy(packed, weights_.as<float>());
    settle(program);
}

int CpuNetwork::reserve(int floats) {
    return std::exchange(floats_, floats_ + round_up(floats, widest));
}

/// The cursors come first. Signals with no history take over the rows of those that are no longer
/// needed, which keeps them in the nearest cache.
std::vector<Place> CpuNetwork::lay_out(const Program& program) {
    const auto& signals = program.signals;
    const auto tracks = std::ranges::count_if(signals, [](auto s) { return s.history != 0; });
    reserve(static_cast<int>((1 + tracks) * sizeof(Cursor) / sizeof(float)));

    std::vector<const Op*> last_use(signals.size());
    for (const Op& op : program.ops) {
        for (const Slice& slice : {op.in, op.side, op.add, op.out, op.sum}) {
            if (slice) last_use[slice.signal] = &op;
        }
    }
    last_use[program.output.signal] = nullptr;

    std::vector<Place> places(signals.size());
    std::map<int, std::vector<Place>> spare;  // by channels
    const auto open = [&](const Slice& slice) {
        if (!slice) return;
        const auto [channels, history] = signals[slice.signal];
        Place& place = places[slice.signal];
        if (auto& free = spare[channels]; history == 0 && !free.empty()) {
            place = free.back();
            free.pop_back();
            return;
        }
        // A long history is read from the last lap, which may have ended a chunk early, and must
        // lie clear of the chunk being written.
        const int repeated = std::min(round_up(history, widest), chunk_frames);
        const int capacity = history <= chunk_frames
                                 ? chunk_frames
                                 : round_up(history + 2 * chunk_frames + widest, chunk_frames);
        // An odd number of cache lines, so that the rows do not meet in the same sets.
        const int stride = (repeated + capacity + widest) | widest;
        place = {reserve(channels * stride) + repeated, stride, channels, 0};
        if (history == 0) return;
        place.cursor = static_cast<int>(tracks_.size()) + 1;
        tracks_.push_back({place, capacity, repeated, slice.signal});
    };
    open(program.input);
    for (const Op& op : program.ops) {
        open(op.out);
        open(op.sum);
        for (const Slice& slice : {op.in, op.side, op.add, op.out, op.sum}) {
            if (!slice || last_use[slice.signal] != &op) continue;
            last_use[slice.signal] = nullptr;
            const Place& place = places[slice.signal];
            if (place.cursor == 0) spare[place.channels].push_back(place);
        }
    }
    return places;
}

/// Silence makes each signal constant, so one frame tells its whole history. Only a recurrent
/// program has to be run for longer.
void CpuNetwork::settle(const Program& program) {
    const FloatScope scope;
    settled_ = HostMemory{state_bytes()};
    auto* state = settled_.as<float>();
    auto* cursors = settled_.as<Cursor>();
    cursors[0].lap = chunk_frames;
    for (const Track& track : tracks_) cursors[track.place.cursor].lap = track.capacity;

    const Chunk chunk{weights_.as<float>(), state, cursors, 1};
    for (std::size_t i = 0; i < steps_.size(); ++i) {
        const Step& step = steps_[i];
        if (step.kind == OpKind::lstm) {
            const int hidden = step.out.channels;
            const float* h = program.weights.data() + program.ops[i].weights +
                             4 * hidden * (1 + step.in.channels + hidden);
            std::copy_n(h, hidden, state + step.cells);
            std::copy_n(h + hidden, hidden, state + step.cells + round_up(hidden, widest));
        }
        run_steps({&step, 1}, {&chunk, 1});
        for (const Place& place : {step.out, step.sum}) {
            for (int c = 0; c < place.channels && place.cursor != 0; ++c) {
                float* row = state + place.offset + c * place.stride;
                std::fill_n(row - tracks_[place.cursor - 1].repeated, place.stride, float{*row});
            }
        }
    }

    keep_idle_output(chunk);
    settle_on(state, std::vector<float>(inputs()), program.warm_up_frames - 1);
}

void CpuNetwork::settle_on(void* state, std::span<const float> frame,
                           Frames frames) const noexcept {
    for (Frames left = frames; left > 0; left -= chunk_frames) {
        const Chunk chunk = open(state, static_cast<int>(std::min<Frames>(left, chunk_frames)));
        for (int c = 0; c < inputs(); ++c) std::fill_n(input(chunk, c), chunk.frames, frame[c]);
        run({&chunk, 1});
        keep_idle_output(chunk);
    }
}

void CpuNetwork::repeat_idle_output(const Chunk& chunk) const noexcept {
    for (int c = 0; c < outputs(); ++c)
        std::fill_n(chunk.at(output_) + c * output_.stride, chunk.frames,
                    idle_output(chunk.state, c));
}

void CpuNetwork::keep_idle_output(const Chunk& chunk) const noexcept {
    for (int c = 0; c < outputs(); ++c)
        chunk.state[idle_output_ + c] = output(chunk, c)[chunk.frames - 1];
}

std::vector<float> CpuNetwork::settled(int signal) const {
    // The tracks were opened in the order of their signals.
    const auto track = std::ranges::lower_bound(tracks_, signal, {}, &Track::signal);
    if (track == tracks_.end() || track->signal != signal) return {};
    std::vector<float> frame(track->place.channels);
    for (int c = 0; c < track->place.channels; ++c)
        frame[c] = settled_.as<float>()[track->place.offset + c * track->place.stride];
    return frame;
}

void CpuNetwork::reset(void* state) const noexcept {
    std::memcpy(state, settled_.data(), state_bytes());
}

void CpuNetwork::save(const void* state, std::byte* checkpoint) const noexcept {
    std::memcpy(checkpoint, static_cast<const std::byte*>(state) + checkpoint_offset(),
                checkpoint_bytes());
}

void CpuNetwork::resume(void* state, const std::byte* checkpoint) const noexcept {
    std::memcpy(static_cast<std::byte*>(state) + checkpoint_offset(), checkpoint,
                checkpoint_bytes());
}

Chunk CpuNetwork::open(void* memory, int frames) const noexcept {
    auto* state = static_cast<float*>(memory);
    auto* cursors = static_cast<Cursor*>(memory);
    for (const auto& [place, capacity, repeated, signal] : tracks_) {
        Cursor& cursor = cursors[place.cursor];
        if (cursor.frame + frames <= capacity) continue;
        for (int c = 0; c < place.channels; ++c) {
            float* before = state + place.offset + c * place.stride - repeated;
            std::memmove(before, before + cursor.frame, repeated * sizeof(float));
        }
        cursor = {.frame = 0, .lap = cursor.frame};
    }
    return {weights_.as<float>(), state, cursors, frames};
}

void CpuNetwork::run(std::span<const Chunk> chunks) const noexcept {
    run_steps(steps_, chunks);
    for (const Chunk& chunk : chunks) {
        for (const Track& track : tracks_) chunk.cursors[track.place.cursor].frame += chunk.frames;
    }
}

}  // namespace sincline::detail::amp
