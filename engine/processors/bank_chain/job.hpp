// The steps that follow a bank's conversion, for one part of a step. Plain data, for every back
// end.
//
// A bank has far more streams than a packet has frames. So each stream goes frame by frame, with no
// scan, and its state is the same few numbers wherever its packets end.
#pragma once

#include "engine/processors/dynamics/gate.hpp"
#include "engine/processors/dynamics/scalar_formulas.hpp"
#include "engine/processors/filter/design.hpp"
#include "engine/processors/mel/job.hpp"
#include "engine/run/bank/bank_job.hpp"

namespace sincline::detail::bank_chain {

/// At one rate. It uses the member that its kind names.
struct Effect {
    enum class Kind : std::uint8_t { gain, filter, gate, compressor };

    Kind kind = Kind::gain;
    float gain = 1;
    filter::Section filter{};
    dynamics::GateSettings gate{};
    dynamics::scalar::CompressorSettings compressor{};
};

/// A filter's integrators, or a compressor's released and smoothed reductions.
struct TwoValues {
    double first, second;
};

inline constexpr std::size_t effect_state_bytes = sizeof(TwoValues);
static_assert(sizeof(dynamics::GateState) == effect_state_bytes);

/// A stream's state is that of each effect, and then the audio that its features still need.
struct Job {
    BankJob bank;  ///< Its `out` holds the audio, with room for that history before each row.
    BankRows result;
    std::uint32_t effects = 0;
    std::uint32_t history = 0;
    mel::Framing framing{};
    mel::RowRange* ranges = nullptr;  ///< With features, it is to get one for each row.

    [[nodiscard]] SINCLINE_FORMULA float* audio(std::uint32_t row) const {
        return reinterpret_cast<float*>(bank.out.data + row * bank.out.stride);
    }

    /// Null is silence.
    [[nodiscard]] SINCLINE_FORMULA const float* old_history(const BankRecord& record) const {
        return record.state_from == nullptr ? nullptr : history_in(record.state_from);
    }
    [[nodiscard]] SINCLINE_FORMULA float* history_in(const std::byte* state) const {
        return reinterpret_cast<float*>(const_cast<std::byte*>(state) +
                                        effects * effect_state_bytes);
    }

    [[nodiscard]] constexpr mel::RowRange range_of(const BankRecord& record) const {
        if (record.idle) return {};
        const Frames end = record.produced + record.outputs;
        const Frames first = framing.frames_so_far(record.produced);
        return {record.produced - history, end, first,
                framing.frames_after(end, record.ends) - first};
    }
};

/// Moves one effect's state on by step(state, sample), which gives the output.
template <class State, class Step>
SINCLINE_FORMULA void run_effect(const BankRecord& record, std::uint32_t effect, float* audio,
                                 Step step) {
    const auto* from = reinterpret_cast<const State*>(record.state_from);
    State state = from != nullptr ? from[effect] : State{};
    // A GPU then waits for memory once for each run.
    constexpr std::uint32_t run = 8;
    const std::uint32_t frames = record.given();
    for (std::uint32_t first = 0; first < frames; first += run) {
        struct alignas(16) Run {
            float at[run];
        } samples = *reinterpret_cast<const Run*>(audio + first);
        for (std::uint32_t i = 0; i < run; ++i) {
            if (first + i < frames) samples.at[i] = sanitized(step(state, samples.at[i]));
        }
        *reinterpret_cast<Run*>(audio + first) = samples;
    }
    reinterpret_cast<State*>(record.state)[effect] = state;
}

/// In place.
SINCLINE_FORMULA void run_effects(const Job& job, std::uint32_t row) {
    using namespace dynamics;
    using namespace dynamics::scalar;
    const BankRecord& record = job.bank.record_of(row);
    if (record.idle) return;
    const auto* const effects = static_cast<const Effect*>(job.bank.filters[record.filter].effects);
    float* const audio = job.audio(row);
    for (std::uint32_t i = 0; i < job.effects; ++i) {
        const Effect& effect = effects[i];
        if (effect.kind == Effect::Kind::gain) {
            run_effect<TwoValues>(record, i, audio,
                                  [gain = effect.gain](TwoValues&, float x) { return x * gain; });
        } else if (effect.kind == Effect::Kind::filter) {
            run_effect<TwoValues>(
                record, i, audio, [section = effect.filter](TwoValues& s, float x) {
                    return static_cast<float>(filter::step(section, s.first, s.second, x));
                });
        } else if (effect.kind == Effect::Kind::gate) {
            run_effect<GateState>(record, i, audio, [gate = effect.gate](GateState& s, float x) {
                s.hold = gate.hold_step(magnitude(x))(s.hold);
                s.open = gate.open_step(magnitude(x), s.hold)(s.open);
                s.fade = gate.fade_step(s.open)(s.fade);
                return x * gate_gain(s.fade);
            });
        } else {
            run_effect<TwoValues>(
                record, i, audio, [with = effect.compressor](TwoValues& s, float x) {
                    const auto exactly = [](Approach step, double value) {
                        return ExactApproach::of(step.share, step.pull, step.floor)(value);
                    };
                    s.first = exactly(with.release_step(magnitude(x)), s.first);
                    s.second = exactly(with.attack_step(static_cast<float>(s.first)), s.second);
                    return x * gain_of(static_cast<float>(s.second));
                });
        }
    }
}

}  // namespace sincline::detail::bank_chain
