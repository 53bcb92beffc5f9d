#include <sincline/batch_chain.hpp>

#include <algorithm>
#include <string>

#include "engine/chain/chain.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/run/clips/clip_runner.hpp"
#include "engine/run/clips/conversion.hpp"

namespace sincline {

using namespace detail;
using PlanList = std::vector<std::shared_ptr<const Plan>>;

struct ChainState::Impl {
    /// What the checkpoint belongs to. Stages with no state count too, as they set its positions.
    Fraction conversion;
    PlanList plans;
    std::vector<std::int64_t> rows;
    ChainCheckpoint checkpoint;
};

Frames ChainState::position() const noexcept {
    return impl_ ? impl_->checkpoint.position : 0;
}

namespace {

const ClipStage& stage_of(const Chain& chain, std::size_t stage) {
    const Plan& plan = chain.plan(stage);
    if (const ClipStage* clips = plan.clip_stage(); clips && !plan.timing().variable) return *clips;
    throw ConfigError{"processor " + std::to_string(chain.processor_of(stage)) +
                      (plan.timing().variable ? " has a variable ratio, which a batch cannot have"
                                              : " cannot run in a batch")};
}

}  // namespace

struct BatchChain::Impl : ClipRunner {
    using ClipRunner::ClipRunner;
    class Described;
};

/// A call's layout, with all that it points to.
class BatchChain::Impl::Described {
public:
    Described(std::span<const ChainClip> clips, const BatchOptions& options, ClipFilter filter = {})
        : layout{clips, options, [&](const ChainClip& clip, BatchLayout& into) {
                     return describe(clip, options, filter, into);
                 }} {}

    void move_states_on(std::span<const ChainClip> clips) noexcept {
        auto next = next_states_.begin();
        for (std::size_t i = 0; i < clips.size(); ++i) {
            if (clips[i].state == nullptr) continue;
            const auto& made = *next++;
            if (layout.clips[i].empty()) continue;
            made->checkpoint.position = layout.clips[i].out.frames.end;
            clips[i].state->impl_ = made;
        }
    }

    Frames tail_frames = 0;  ///< Of the last clip.

private:
    ClipSpec describe(const ChainClip& clip, const BatchOptions& options, ClipFilter filter,
                      BatchLayout& into) {
        require_input_type(clip.input.type);
        ClipSpec spec{.input = ClipInput{clip.input, clip.excerpt},
                      .range = clip.range,
                      .type = float_type_for(clip.input.type)};
        const Resolved converted = clip.conversion
                                       ? resolve(*clip.conversion, spec.input.clip_frames)
                                       : Resolved{{}, spec.input.clip_frames};
        spec.output_frames = converted.output_frames;
        if (!clip.chain.empty() &&
            (!chain_ || clip.chain.data() != given_.data() || clip.chain.size() != given_.size())) {
            chain_ = std::make_unique<const Chain>(given_ = clip.chain, false);
        }
        std::int64_t rows = spec.input.rows;
        const std::int64_t mixed_rows = options.mono && rows > 1 ? rows : 1;
        const bool has_stages = clip.features || (!clip.chain.empty() && !chain_->empty());
        const bool converts = converted.ratio != Fraction{} || mixed_rows > 1 || !has_stages;
        if (converts) {
            into.add_stage(*own_stages_.emplace_back(
                make_conversion_stage(converted.ratio, filter, mixed_rows, spec.output_frames)));
            rows /= mixed_rows;
        }

        ChainState::Impl* const next =
            clip.state ? next_states_.emplace_back(std::make_shared<ChainState::Impl>()).get()
                       : nullptr;
        tail_frames = clip.chain.empty() ? 0 : add_stages(rows, converts ? 1 : 0, next, into);
        if (!clip.chain.empty() && spec.output_frames > 0) {
            spec.output_frames = chain_->ratio().ceil(spec.output_frames) + tail_frames;
            require_range("the output length", spec.output_frames, 0, max_clip_frames);
        }
        if (next != nullptr) {
            next->conversion = converted.ratio;
            attach_state(clip, *next, spec);
        }
        if (clip.features) add_features(clip, *clip.features, options, spec, into);
        return spec;
    }

    void add_features(const ChainClip& clip, const MelRecipe& recipe, const BatchOptions& options,
                      ClipSpec& spec, BatchLayout& into) {
        const FrameRange audio = wanted_frames(std::exchange(spec.range, {}), spec.output_frames);
        into.add_stage(*own_stages_.emplace_back(make_mel_stage(recipe, audio)));
        if (!clip.chain.empty() && chain_->out_rate() != recipe.sample_rate) {
            throw ConfigError{"the chain ends at " + std::to_string(chain_->out_rate()) +
                              " Hz, but the features take " + std::to_string(recipe.sample_rate)};
        }
        if (clip.state != nullptr) throw ConfigError{"features are of a whole clip, with no state"};
        if (options.interleaved) throw ConfigError{"features cannot be interleaved"};
        spec.type = options.type.value_or(SampleType::float32);
        require_feature_type(spec.type);
        spec.output_frames = mel_frames(recipe, audio.size()) * recipe.bands;
        require_range("the number of values", spec.output_frames, 0, max_clip_frames);
    }

    /// The chain reads signal `first`, which has so many rows. Returns its tail.
    Frames add_stages(std::int64_t first_rows, int first, ChainState::Impl* next,
                      BatchLayout& into) const {
        const Chain& chain = *chain_;
        Chain::Positions rows, tails;
        rows[0] = first_rows;
        for (std::size_t i = 0; i < chain.size(); ++i) {
            const ClipStage& stage = stage_of(chain, i);
            const StageTraits& traits = stage.traits();
            const auto [main, side] = chain.inputs(i);
            if (rows[main] % traits.inputs != 0) {
                throw ConfigError{"processor " + std::to_string(chain.processor_of(i)) + " takes " +
                                  std::to_string(traits.inputs) +
                                  " channels at a time, but is given " +
                                  std::to_string(rows[main])};
            }
            if (next != nullptr) {
                next->plans.push_back(chain.shared_plan(i));
                next->rows.push_back(rows[main]);
            }
            require_samples(Wide{rows[main] / traits.inputs} * traits.outputs, 1);
            rows[i + 1] = rows[main] / traits.inputs * traits.outputs;
            tails[i] = Ratio{chain.out_rate(), chain.timing(i).out_rate}.ceil(traits.tail);
            into.add_stage(stage, StageInputs{first + main, side < 0 ? -1 : first + side});
        }
        return chain.longest_path(tails);
    }

    static void attach_state(const ChainClip& clip, ChainState::Impl& next, ClipSpec& spec) {
        spec.to = &next.checkpoint;
        const ChainState::Impl* const last = clip.state->impl_.get();
        if (last == nullptr) return;
        if (last->plans != next.plans || last->rows != next.rows)
            throw ConfigError{"the state is of other processors, or another number of channels"};
        if (last->conversion != next.conversion)
            throw ConfigError{"the state is of another conversion"};
        if (const Frames first = clip.range ? clip.range->first : 0;
            first < last->checkpoint.position) {
            throw ConfigError{"the range begins at frame " + std::to_string(first) +
                              ", but the state is at frame " +
                              std::to_string(last->checkpoint.position) + " already"};
        }
        spec.from = &last->checkpoint;
    }

    std::span<const Processor> given_;  // clips often share a chain, which is then checked once
    std::unique_ptr<const Chain> chain_;
    std::vector<std::unique_ptr<ClipStage>> own_stages_;
    std::vector<std::shared_ptr<ChainState::Impl>> next_states_;

public:
    BatchLayout layout;  ///< Last, since making it fills the others.
};

BatchChain::BatchChain(const BatchConfig& config) : impl_{std::make_unique<Impl>(config)} {}
BatchChain::~BatchChain() = default;
BatchChain::BatchChain(BatchChain&&) noexcept = default;
BatchChain& BatchChain::operator=(BatchChain&&) noexcept = default;

BatchChain Access::chain_on(const std::shared_ptr<Runtime>& runtime, BatchConfig config,
                            std::optional<std::int64_t> wave_bytes) {
    const Backend backend = std::exchange(config.backend, Backend::automatic);
    BatchChain batch{config};
    batch.impl_->stand_in(runtime, backend, wave_bytes);
    return batch;
}

std::vector<Array> BatchChain::run(std::span<const ChainClip> clips,
                                   const BatchOptions& options) const {
    if (clips.empty()) return {};
    const FloatScope float_scope;
    Impl::Described described{clips, options, impl_->filter()};
    std::vector<Array> results = impl_->run(described.layout, options);
    described.move_states_on(clips);
    return results;
}

Range BatchChain::input_needed(const ChainClip& clip, const BatchOptions& options) const {
    const FloatScope float_scope;
    return impl_->input_needed(Impl::Described{{&clip, 1}, options, impl_->filter()}.layout);
}

ChainShape BatchChain::output_shape(const ChainClip& clip, const BatchOptions& options) {
    // With no frames wanted, no size can be too large.
    ChainClip whole = clip;
    whole.range = Range{};
    whole.state = nullptr;
    whole.features.reset();
    const Impl::Described described{{&whole, 1}, options};
    const ClipLayout& layout = described.layout.clips.front();
    return {layout.out_rows, layout.output_frames, described.tail_frames};
}

std::size_t BatchChain::output_bytes(std::span<const ChainClip> clips,
                                     const BatchOptions& options) {
    return Impl::Described{clips, options}.layout.bytes;
}

bool BatchChain::has_state(std::span<const Processor> chain) {
    if (chain.empty()) return false;
    const Chain stages{chain, false};
    for (std::size_t i = 0; i < stages.size(); ++i) {
        if (stage_of(stages, i).traits().state_bytes != 0) return true;
    }
    return false;
}

}  // namespace sincline
