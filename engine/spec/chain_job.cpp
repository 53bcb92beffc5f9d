#include <sincline/chain.hpp>

#include <sincline/loudness.hpp>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "engine/chain/idle.hpp"
#include "engine/core/access.hpp"
#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/ratio.hpp"
#include "engine/run/clips/layout.hpp"
#include "engine/spec/chain_builder.hpp"
#include "engine/spec/text.hpp"

namespace sincline::detail::spec {

struct BuiltClip {
    SpecClip given;  ///< With its `channels` made plain.
    std::shared_ptr<const BuiltChain> built;
    std::vector<std::size_t> loudness_steps{};  ///< None if the clip is empty.

    [[nodiscard]] std::int64_t recordings() const noexcept {
        return given.input.rows / given.channels;
    }

    /// Through a chain that ends at the same rate or at another. `input` is at the clip's own.
    [[nodiscard]] ChainClip through(const ArrayView& input,
                                    std::span<const Processor> chain) const {
        if (given.tail) return {input, chain};
        const Ratio ratio = Ratio::of_rates(given.rate, chain.back().out_rate());
        return {input, chain, Range{0, ratio.ceil(input.frames)}};
    }

    [[nodiscard]] ChainClip with_features(ChainClip whole) const {
        whole.features = given.chain.features();
        return whole;
    }

    /// Whether the audio that reaches this step is worth keeping. If later steps looked at other
    /// frames, they would miss what lies outside it, such as a resampler's ringing.
    [[nodiscard]] bool can_keep_input_of(std::size_t step) const {
        const auto is_memoryless = [](const fx::Step& other) {
            return std::holds_alternative<fx::Gain>(other) ||
                   std::holds_alternative<fx::Mix>(other) ||
                   std::holds_alternative<fx::Loudness>(other);
        };
        const std::span<const fx::Step> steps = given.chain.steps();
        return std::ranges::all_of(steps.subspan(step), is_memoryless) &&
               !std::ranges::all_of(steps.first(step), is_memoryless) && !has_offset_at(step);
    }

    /// Kept audio begins from zero, so a meter would hear an amp's idle offset as a step.
    [[nodiscard]] bool has_offset_at(std::size_t step) const {
        const FloatScope float_scope;
        const Chain chain{std::span{built->processors}.first(step), false};
        Plans plans{};
        for (std::size_t i = 0; i < chain.size(); ++i) plans[i] = &chain.plan(i);
        const Idle idle = idle_of(chain, plans, given.channels);
        return std::ranges::any_of(idle.gains, [&](float gain) { return idle.offset * gain != 0; });
    }
};

namespace {

BuiltClip build_clip(SpecClip clip) {
    const std::int64_t rows = ClipInput{clip.input}.rows;
    if (clip.channels == 0) {
        require_range("the number of channels", rows, 0, std::numeric_limits<int>::max());
        clip.channels = std::max(static_cast<int>(rows), 1);
    }
    BuiltClip made{clip, ChainBuilder::build(clip.chain, clip.rate, clip.channels)};
    if (rows % clip.channels != 0) {
        throw ConfigError{"its " + std::to_string(rows) + " rows are not whole recordings of " +
                          std::to_string(clip.channels) + " channels"};
    }
    const std::span<const fx::Step> steps = clip.chain.steps();
    for (std::size_t i = 0; i < steps.size() && rows > 0 && clip.input.frames > 0; ++i) {
        if (std::holds_alternative<fx::Loudness>(steps[i])) made.loudness_steps.push_back(i);
    }
    return made;
}

/// One run of clips that have loudness steps. Each round measures the next such step of them all.
class LoudnessRun {
public:
    LoudnessRun(std::span<const BuiltClip> clips, const BatchChain& batch,
                const BatchOptions& options)
        : clips_{clips}, batch_{batch}, options_{options} {
        parts_.reserve(clips.size());
        for (const BuiltClip& clip : clips)
            parts_.push_back({&clip, clip.given.input, clip.recordings(), clip.built->processors});
    }

    std::vector<Array> run(std::size_t rounds) {
        for (round_ = 0; round_ < rounds; ++round_) {
            // All clips of one call must lie in one place, and the host is no place for a GPU's
            // work.
            if (const Location input = clips_.front().given.input.location;
                input != Location{} || options_.location.value_or(input) == input) {
                keep_inputs();
            }
            measure();
        }
        if (!options_.interleaved || parts_.size() == clips_.size()) return finish(options_);
        // Recordings that were run apart can only follow each other in planar order.
        const std::vector<Array> planar =
            finish({.location = options_.location, .stream = options_.stream});
        std::vector<ChainClip> copies;
        copies.reserve(planar.size());
        for (const Array& result : planar) copies.push_back({result.view()});
        return batch_.run(copies, options_);
    }

private:
    /// Recordings of a clip that have had the same gains so far.
    struct Part {
        const BuiltClip* clip;
        ArrayView input;
        std::int64_t recordings;
        std::vector<Processor> processors;
        std::size_t done = 0;  ///< The steps that `input` has been through.

        [[nodiscard]] std::span<const Processor> chain_to(std::size_t step) const {
            return std::span{processors}.first(step).subspan(done);
        }
        [[nodiscard]] ChainClip clip_to(std::size_t step) const {
            return done > 0 ? ChainClip{input, chain_to(step)}
                            : clip->through(input, chain_to(step));
        }
    };

    [[nodiscard]] bool is_measured(const Part& part) const noexcept {
        return round_ < part.clip->loudness_steps.size();
    }
    [[nodiscard]] std::size_t step_of(const Part& part) const noexcept {
        return part.clip->loudness_steps[round_];
    }

    void keep_inputs() {
        std::vector<Part*> chosen;
        std::vector<ChainClip> clips;
        for (Part& part : parts_) {
            if (!is_measured(part) || part.done > 0 || !part.clip->can_keep_input_of(step_of(part)))
                continue;
            chosen.push_back(&part);
            clips.push_back(part.clip_to(step_of(part)));
        }
        auto part = chosen.begin();
        for (const Array& result : batch_.run(clips, {.stream = options_.stream})) {
            (*part)->input = kept_.emplace_back(result).view();
            (*part)->done = step_of(**part);
            ++part;
        }
    }

    void measure() {
        std::vector<LoudnessClip> clips;
        for (const Part& part : parts_) {
            if (!is_measured(part)) continue;
            const std::span<const Processor> chain = part.chain_to(step_of(part));
            const std::int64_t rows = BatchChain::output_shape({part.input, chain}).rows;
            clips.push_back({.input = part.input,
                             .rate = part.processors[part.done].in_rate(),
                             .chain = chain,
                             .channels = static_cast<int>(rows / part.recordings),
                             .tail = part.clip->given.tail});
        }
        const auto measured = measure_loudness(batch_, clips, {.stream = options_.stream});
        auto next = measured.begin();
        for (Part& part : std::exchange(parts_, {})) {
            if (is_measured(part)) {
                add_recordings(part, *next++);
            } else {
                parts_.push_back(std::move(part));
            }
        }
    }

    void add_recordings(Part& part, const std::vector<double>& loudnesses) {
        const std::size_t step = step_of(part);
        const auto wanted = std::get<fx::Loudness>(part.clip->given.chain.steps()[step]);
        Processor& gain = part.processors[step];
        const auto* first = static_cast<const std::byte*>(part.input.data);
        part.input.rows /= std::exchange(part.recordings, 1);
        const auto stride = part.input.rows * part.input.row_stride *
                            static_cast<std::ptrdiff_t>(sample_bytes(part.input.type));
        for (std::ptrdiff_t i = 0; i < std::ssize(loudnesses); ++i) {
            gain = Processor::gain(gain.in_rate(), gain_for(wanted, loudnesses[i]));
            part.input.data = first + i * stride;
            parts_.push_back(part);
        }
    }

    /// The results of a clip's parts follow each other, so the first can stand for them all.
    [[nodiscard]] std::vector<Array> finish(const BatchOptions& options) const {
        std::vector<ChainClip> clips;
        clips.reserve(parts_.size());
        for (const Part& part : parts_)
            clips.push_back(part.clip->with_features(part.clip_to(part.processors.size())));
        const std::vector<Array> pieces = batch_.run(clips, options);
        std::vector<Array> results;
        results.reserve(clips_.size());
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            const BuiltClip& clip = *parts_[i].clip;
            if (i > 0 && parts_[i - 1].clip == &clip) continue;
            ArrayView whole = pieces[i].view();
            whole.rows = clip.recordings() * clip.built->outputs;
            results.push_back(Access::array(whole, pieces[i]));
        }
        return results;
    }

    std::span<const BuiltClip> clips_;
    const BatchChain& batch_;
    const BatchOptions& options_;
    std::size_t round_ = 0;
    std::vector<Part> parts_;
    std::vector<Array> kept_;
};

void refuse_mono(const BatchOptions& options) {
    if (options.mono) throw ConfigError{"a chain cannot take the option mono; begin it with a mix"};
}

}  // namespace
}  // namespace sincline::detail::spec

namespace sincline {

using namespace detail;

struct ChainJob::Impl {
    std::vector<spec::BuiltClip> clips;
    std::vector<ChainClip> whole;  ///< With no gain at the loudness steps.
    std::size_t loudness_rounds = 0;
};

ChainJob::ChainJob(std::span<const SpecClip> clips) {
    const auto impl = std::make_shared<Impl>();
    impl->clips.reserve(clips.size());
    impl->whole.reserve(clips.size());
    for (const SpecClip& given : clips) {
        const spec::BuiltClip& clip = impl->clips.emplace_back(
            spec::within_item("clip", impl->clips.size(), [&] { return spec::build_clip(given); }));
        impl->whole.push_back(
            clip.with_features(clip.through(given.input, clip.built->processors)));
        impl->loudness_rounds = std::max(impl->loudness_rounds, clip.loudness_steps.size());
    }
    (void)BatchChain::output_bytes(impl->whole);
    impl_ = impl;
}

SpecShape ChainJob::shape(std::size_t clip) const {
    if (clip >= impl_->clips.size()) throw ConfigError{"there is no clip " + std::to_string(clip)};
    const spec::BuiltClip& built = impl_->clips[clip];
    const ChainClip& whole = impl_->whole[clip];
    const Frames frames =
        whole.range ? whole.range->frames : BatchChain::output_shape(whole).frames;
    return {built.recordings() * built.built->outputs,
            whole.features ? mel_frames(*whole.features, frames) : frames, built.built->out_rate,
            whole.features ? whole.features->bands : 0};
}

std::size_t ChainJob::output_bytes(const BatchOptions& options) const {
    spec::refuse_mono(options);
    return BatchChain::output_bytes(impl_->whole, options);
}

std::vector<Array> ChainJob::run(const BatchChain& batch, const BatchOptions& options) const {
    spec::refuse_mono(options);
    if (impl_->loudness_rounds == 0) return batch.run(impl_->whole, options);
    // With no frames wanted, this only refuses what the back end cannot run, before any measuring.
    std::vector<ChainClip> trial = impl_->whole;
    for (ChainClip& clip : trial) clip.range = Range{};
    (void)batch.run(trial, {.location = options.location, .stream = options.stream});
    return spec::LoudnessRun{impl_->clips, batch, options}.run(impl_->loudness_rounds);
}

}  // namespace sincline
