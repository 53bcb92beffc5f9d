// Plans in series and in branches, and the exact positions that follow from them.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/chain/graph.hpp"

namespace sincline::detail {

/// How a stream began. Every pipeline that computes it must go by the same.
struct StreamStart {
    Frames silence = long_ago;  ///< The chain's input is silent before this.
    Frames first = long_ago;    ///< The first of the chain's output that is computed.
};

/// A parameter's stage, and its place among that stage's.
struct StageParameter {
    std::size_t stage = 0;
    int index = 0;
};

/// Its signals are numbered as in StageInputs. All have one time, so branches line up by position.
class Chain {
public:
    static constexpr int max_stages = max_processors;

    /// One for each signal.
    using Positions = std::array<Frames, max_stages + 1>;

    /// [control] Throws ConfigError if the rates do not meet. It may end up with no stages.
    /// Where nothing is `staged` from the host, branches need no copy of the input.
    explicit Chain(std::span<const Processor> processors, bool staged = true);
    explicit Chain(const std::shared_ptr<const Plan>& plan);

    [[nodiscard]] std::size_t size() const noexcept { return stages_.size(); }
    [[nodiscard]] bool empty() const noexcept { return stages_.empty(); }
    [[nodiscard]] const Plan& plan(std::size_t stage) const noexcept {
        return *stages_[stage].plan;
    }
    [[nodiscard]] const std::shared_ptr<const Plan>& shared_plan(std::size_t stage) const noexcept {
        return stages_[stage].plan;
    }
    [[nodiscard]] const Timing& timing(std::size_t stage) const noexcept {
        return stages_[stage].timing;
    }
    [[nodiscard]] StageInputs inputs(std::size_t stage) const noexcept {
        return stages_[stage].inputs;
    }
    /// Its number among those given.
    [[nodiscard]] int processor_of(std::size_t stage) const noexcept {
        return stages_[stage].processor;
    }
    [[nodiscard]] std::int64_t in_rate() const noexcept { return in_rate_; }
    [[nodiscard]] std::int64_t out_rate() const noexcept { return out_rate_; }
    [[nodiscard]] Ratio ratio() const noexcept { return ratio_; }

    /// Of the first processor, even if that has been left out.
    [[nodiscard]] Ratio first_ratio() const noexcept { return first_ratio_; }

    /// Whether the first stage's ratio can vary. The positions here hold until it does.
    [[nodiscard]] bool variable() const noexcept { return variable_; }

    // As in Timing, from a signal to the chain's output. For output_end(), all paths must
    // pass through it.
    [[nodiscard]] Frames output_end(Frames input_end, std::size_t signal = 0) const noexcept;
    [[nodiscard]] Frames input_end(Frames output_end, std::size_t signal = 0) const noexcept;
    [[nodiscard]] Frames input_begin(Frames output, std::size_t signal = 0) const noexcept;

    /// As input_end(), for every signal.
    [[nodiscard]] Positions ends(Frames output_end) const noexcept;

    /// Walks from a position in the output back as far as `signal`. step(stage, position) gives the
    /// one in a stage's inputs. A signal with several readers takes the one that `pick` chooses.
    template <class Pick, class Step>
    [[nodiscard]] Positions walk_back(Frames position, Pick pick, Step step,
                                      std::size_t signal = 0) const noexcept {
        Positions at;
        at[size()] = position;
        for (auto i = size(); i-- > signal;) {
            const Stage& stage = stages_[i];
            position = step(i, at[i + 1]);
            Frames& main = at[stage.inputs.main];
            main = stage.reads_main_last ? position : pick(main, position);
            if (stage.inputs.side < 0) continue;
            Frames& side = at[stage.inputs.side];
            side = stage.reads_side_last ? position : pick(side, position);
        }
        return at;
    }

    static constexpr auto earliest = [](Frames a, Frames b) { return std::min(a, b); };
    static constexpr auto latest = [](Frames a, Frames b) { return std::max(a, b); };

    /// As the plan's, from memory that is at hand.
    [[nodiscard]] Frames checkpoint_interval(std::size_t stage) const noexcept {
        return brief_[stage].checkpoint_interval;
    }

    /// How long before its time a stream's first frame can reach a stage with a state that never
    /// ends. Its window is longer by that, so the state misses nothing if the output begins there.
    [[nodiscard]] Frames run_in(std::size_t stage) const noexcept { return stages_[stage].run_in; }

    /// The largest sum along any path, of one number for each stage.
    [[nodiscard]] Frames longest_path(std::span<const Frames> lengths) const noexcept;

    /// As input_begin(), if the stages that can skip silence need nothing before the output's time.
    [[nodiscard]] Frames input_without_past(Frames output) const noexcept;

    /// Whether any stage can.
    [[nodiscard]] bool skips_silence() const noexcept;

    /// The stage whose idle offset is taken off its output, and added to the chain's by the host.
    /// The linear stages between are then settled by silence, so a start costs them nothing. That
    /// takes one offset for all channels, no path around it, and none but linear stages after it.
    /// Otherwise the stages after an amp settle by hearing it.
    [[nodiscard]] std::optional<std::size_t> offset_stage() const noexcept { return offset_stage_; }

    /// For each stage, where its input stops being silent if the chain's does so at `silence`.
    using Silences = std::array<Frames, max_stages>;
    [[nodiscard]] Silences silences(Frames silence) const noexcept;

    /// The same, if an idle offset counts as silence.
    [[nodiscard]] Silences idle_ends(Frames silence) const noexcept;

    /// As input_begin(), without the silence that stages can skip.
    [[nodiscard]] Frames input_read(Frames output, const Silences& silences,
                                    std::size_t signal = 0) const noexcept;

    /// The first frame of a stage's parameters that a start at this output reads.
    [[nodiscard]] Frames parameters_read(Frames output, const Silences& silences,
                                         std::size_t stage) const noexcept;

    /// [control] Throws ConfigError if a processor cannot take the channels that reach it.
    [[nodiscard]] int outputs(int inputs) const;

    /// [control] The channels of a signal, and those that reach a stage.
    [[nodiscard]] int channels_of(std::size_t signal, int inputs) const;
    [[nodiscard]] int channels_at(std::size_t stage, int inputs) const {
        return channels_of(stages_[stage].inputs.main, inputs);
    }

    /// Why that back end cannot run it, in static storage, or null if it can.
    [[nodiscard]] const char* unsupported_on(Backend backend) const noexcept;

    /// [control] Throws BackendError if that is so of a plan whose kernels are not optional.
    void require_kernels(Backend backend) const;

    /// The stage of this kind in a processor, if it has just one.
    [[nodiscard]] std::optional<std::size_t> stage_of(int processor,
                                                      const Kind& kind) const noexcept;

    [[nodiscard]] std::optional<StageParameter> find_parameter(int processor,
                                                               int parameter) const noexcept;

    /// What so many frames come to on the other side, at whichever ratio makes most of them.
    [[nodiscard]] Frames most_output(Frames input_frames) const noexcept;
    [[nodiscard]] Frames most_input(Frames output_frames) const noexcept;

    /// The most frames that can be asked about. A range multiplies the largest ratio by 2^20.
    [[nodiscard]] Frames longest_query() const noexcept {
        return max_position >> (variable() ? 12 : 0);
    }

    /// The most input that output can need beyond most_input(), to fill the filters.
    [[nodiscard]] Frames filling_input() const noexcept;

    /// How far output must trail, in output frames, so that it never needs the last
    /// `buffered_input` frames.
    [[nodiscard]] Frames latency(Frames buffered_input) const noexcept;

    /// The most by which output_end() can run ahead of its average: it moves in jumps.
    [[nodiscard]] Frames output_jitter() const noexcept;

    /// The rings that let `output_frames` be computed from cold, one for each signal.
    /// They have no memory yet.
    [[nodiscard]] std::vector<Ring> ring_shapes(int channels, Frames output_frames) const;

    /// And the ticks that go with them: a power of two, or 0 if the ratio is fixed.
    [[nodiscard]] Frames tick_capacity(int channels, Frames output_frames) const;

private:
    struct Stage {
        Timing timing;
        StageInputs inputs;
        bool reads_main_last = true, reads_side_last = true;  // no later stage reads that signal
        bool hears_offset = false;                            // so its input has never been silent
        int processor = 0;
        Frames run_in = 0;
        Frames others_lead = 0;  // the most by which another branch reads further ahead
        std::shared_ptr<const Plan> plan;
    };

    template <class Pick, class Step>
    [[nodiscard]] Frames walk_on(Frames position, Pick pick, Step step,
                                 std::size_t signal = 0) const noexcept;
    [[nodiscard]] Frames frames_needed(std::size_t stage, Frames output) const noexcept;
    void add(const Graph& graph, int processor, bool staged);
    void find_run_ins() noexcept;
    void find_readers() noexcept;
    void find_offsets() noexcept;

    /// What every block asks about a stage, in few cache lines, as a host may have hundreds of
    /// chains.
    struct Brief {
        Frames checkpoint_interval = 0;
        Frames lookahead =
            0;  // from the signal of that number to the output, if the rate never changes
    };

    std::vector<Stage> stages_;
    std::vector<Brief> brief_;
    bool one_rate_ = false, variable_ = false;
    std::int64_t in_rate_ = 1;
    std::int64_t out_rate_ = 1;
    Ratio ratio_;
    Ratio first_ratio_;
    std::optional<std::size_t> offset_stage_;
};

}  // namespace sincline::detail
