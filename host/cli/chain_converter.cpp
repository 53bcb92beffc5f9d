#include "host/cli/chain_converter.hpp"

#include "host/audio_file/real_level.hpp"
#include "host/audio_file/wav_markers.hpp"
#include "host/io/console.hpp"

#include <sincline/loudness.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace sincline::host {
namespace {

constexpr double unmeasured = -std::numeric_limits<double>::infinity();

template <class Step>
std::size_t count_of(const ChainSpec& spec) {
    return std::ranges::count_if(
        spec.steps(), [](const fx::Step& step) { return std::holds_alternative<Step>(step); });
}

/// Between conversions from `outer` to `inner` and back.
ChainSpec at_inner_rate(const ChainSpec& spec, std::int64_t outer, std::int64_t inner) {
    if (inner == outer) return spec;
    std::vector<fx::Step> steps{fx::Resample{inner}};
    std::ranges::copy(spec.steps(), std::back_inserter(steps));
    steps.emplace_back(fx::Resample{outer});
    return steps;
}

/// A mono input takes the layout of the response that spreads it, where its file gave one.
void set_channels(AudioInfo& audio, int channels, const AudioInfo* response) {
    if (channels == audio.channels) return;
    const bool spreads = std::exchange(audio.channels, channels) == 1;
    forget_channels(audio);
    if (!spreads || response == nullptr) return;
    audio.layout = response->layout;
    audio.ambisonic = response->ambisonic;
}

Frames tail_of(std::span<const Processor> processors, int channels) {
    const ArrayView one_frame{.type = SampleType::float32, .rows = channels, .frames = 1};
    return BatchChain::output_shape({one_frame, processors}).tail_frames;
}

void require_fit(const ChainSpec& spec, const AudioInfo& input) {
    const SpecClip empty{{.rows = input.channels}, input.rate, spec};
    try {
        std::ignore = ChainJob{{&empty, 1}};
    } catch (const ConfigError& error) {
        const std::string cause = error.what(), clip = "clip 0: ";
        throw ConfigError{cause.substr(cause.starts_with(clip) ? clip.size() : 0)};
    }
}

/// A batch would name only its clip, and only once the output has been opened.
void require_kernels(const BatchChain& gpu, std::span<const Processor> processors, int channels) {
    for (std::size_t step = 0; step < processors.size(); ++step) {
        const ChainClip empty{{.type = SampleType::float32, .rows = channels},
                              processors.subspan(step, 1)};
        try {
            std::ignore = gpu.run({&empty, 1});
        } catch (const BackendError& error) {
            const std::string cause = error.what(), clip = "clip 0";
            if (!cause.starts_with(clip)) throw;
            throw BackendError{"step " + std::to_string(step) + cause.substr(clip.size())};
        }
        channels = processors[step].outputs(channels);
    }
}

std::vector<float> weights_of(const AudioInfo& audio) {
    // Its channels are no loudspeakers, so none counts as a surround.
    if (audio.ambisonic) return std::vector<float>(audio.channels, 1);
    const std::vector<float> weights = loudness_weights(audio.channels, mask_of(audio.layout));
    const std::optional<ChannelOrder> order = find_order(in_wav_order(audio.layout), audio.layout);
    std::vector<float> ordered = weights;
    for (std::size_t i = 0; order && i < order->size(); ++i) ordered[i] = weights[(*order)[i]];
    return ordered;
}

/// What the chain gives for silence, on each channel. None if it has no amp.
std::vector<float> idle_frame(const BatchChain& cpu, const ChainSpec& spec, const FileChain& chain,
                              int channels) {
    bool has_amp = false;
    for_each_step(spec.steps(),
                  [&](const fx::Step& step) { has_amp |= std::holds_alternative<fx::Amp>(step); });
    if (!has_amp || chain.processors.empty()) return {};
    static constexpr float silence = 0;
    const ChainClip clip{
        {.data = &silence, .rows = channels, .frames = 1}, chain.processors, Range{0, 1}};
    std::vector<float> frame(chain.output.channels);
    std::ignore =
        cpu.run({&clip, 1}, {.buffer = Buffer{frame.data(), frame.size() * sizeof(float)}});
    return frame;
}

}  // namespace

ChainConverter::ChainConverter(const ChainFileOptions& options, LoadedChain chain)
    : FileConverter{options, {}, chain.files()},
      chain_{std::move(chain)},
      tail_{options.tail},
      loudness_steps_{count_of<fx::Loudness>(chain_.spec())} {}

std::string ChainConverter::settings() const {
    return "chain " + chain_.spec().save() + (tail_ ? " tail" : "") +
           (chain_.model_rate() ? " at the model's rate" : "");
}

const ChainConverter::Prepared& ChainConverter::prepared_for(const AudioInfo& input) const {
    // Threads that wait here most likely want the same one.
    const std::scoped_lock lock{mutex_};
    const std::pair key{input.rate, input.channels};
    if (const auto found = prepared_.find(key); found != prepared_.end()) return found->second;
    const ChainSpec spec =
        at_inner_rate(chain_.spec(), input.rate, chain_.model_rate().value_or(input.rate));
    ChainSpec unset = spec;
    for (std::size_t i = 0; i < loudness_steps_; ++i) unset = unset.with_loudness(unmeasured);
    BuiltChain built = chain_.build(unset, input.rate, input.channels);
    // Only a job checks the loudness steps themselves.
    if (loudness_steps_ > 0) require_fit(spec, input);
    if (options().names_gpu()) {
        require_kernels(batches().at({options().backend, options().device}, 1), built.processors,
                        input.channels);
    }
    return prepared_.emplace(key, Prepared{spec, std::move(built.processors)}).first->second;
}

FileChain ChainConverter::chain_for(const AudioInfo& input) const {
    return chain_for(input, Measured(loudness_steps_, unmeasured));
}

FileChain ChainConverter::chain_for(const AudioInfo& input, const Measured& measured) const {
    const auto& [spec, processors] = prepared_for(input);
    FileChain chain{.output = input, .damage = other_files().damage};
    AudioInfo& output = chain.output;
    std::int64_t rate = input.rate;
    auto lufs = measured.begin();
    for (const fx::Step& step : spec.steps()) {
        Processor processor = processors[chain.processors.size()];
        if (std::holds_alternative<fx::Loudness>(step)) {
            if (lufs == measured.end()) break;
            const ChainSpec gain = ChainSpec{{step}}.with_loudness(*lufs++);
            processor = gain.build(rate, output.channels).processors.front();
        }
        rate = processor.out_rate();
        set_channels(output, processor.outputs(output.channels), chain_.response_info(step));
        chain.processors.push_back(std::move(processor));
    }
    const std::size_t done = chain.processors.size();
    if (spec.steps().empty()) chain.processors = processors;
    if (chain.processors.empty()) return chain;

    if (rate != input.rate) output = at_rate(std::move(output), rate);
    if (count_of<fx::Resample>(spec) < spec.steps().size()) forget_loudness(output);
    if (tail_) chain.tail_frames = tail_of(chain.processors, input.channels);
    if (output.frames && *output.frames > 0) *output.frames += chain.tail_frames;

    for_each_step(spec.steps().first(done), [&](const fx::Step& step) {
        if (const auto* amp = std::get_if<fx::Amp>(&step)) {
            chain.least_reaches = 4;
            chain.is_cpu_only |= amp->model.unsupported_on(Backend::cuda) != nullptr;
        } else if (taps_of(step) != nullptr) {
            chain.least_reaches = std::max(chain.least_reaches, 2);
        }
    });
    return chain;
}

double ChainConverter::measure(const FileJob& job, CleanReader& reader,
                               const Measured& measured) const {
    const FileChain chain = chain_for(reader.info(), measured);
    LoudnessMeter meter{chain.output.rate, chain.output.channels, weights_of(chain.output)};
    // A meter starts from zero, so it would hear an amp's idle offset as a step.
    const std::vector<float> idle =
        idle_frame(batches().at({}, 1), chain_.spec(), chain, reader.info().channels);
    std::vector<float> centred;
    listen_to_file(options(), batches(), job, reader, chain, [&](ConstAudioView audio) {
        if (idle.empty()) return meter.add(audio);
        centred.resize(audio.frames() * idle.size());
        for (int c = 0; c < audio.channels(); ++c) {
            const float* from = audio.channel<float>(c);
            for (Frames f = 0; f < audio.frames(); ++f)
                centred[c * audio.frames() + f] = from[f * audio.frame_stride()] - idle[c];
        }
        meter.add(ConstAudioView::strided(centred.data(), audio.channels(), audio.frames(),
                                          audio.frames(), 1));
    });
    return meter.lufs();
}

Outcome ChainConverter::pump(const FileJob& job) const {
    // A pipe that must be read again is copied to a scratch file.
    std::optional<InputFile> held;
    if (loudness_steps_ > 0) held.emplace(job.input);
    const auto open_input = [&] {
        const InputOptions& read = options().read;
        // A model can answer one wild sample with seconds of far wilder ones.
        return std::make_unique<CleanReader>(
            open_audio(held ? held->again() : InputFile{job.input}, job.input, read.raw,
                       job.threads),
            read, std::nullopt, chain_.model_rate() ? loudest_real_sample : max_sample);
    };
    Measured measured;
    while (measured.size() < loudness_steps_)
        measured.push_back(measure(job, *open_input(), measured));

    FileJob last = job;
    last.input_is_held = held.has_value();
    Outcome outcome = pump_file(options(), batches(), last, open_input,
                                [&](const AudioInfo& input) { return chain_for(input, measured); });
    warn_of_level(job, measured, outcome);
    return outcome;
}

void ChainConverter::warn_of_level(const FileJob& job, const Measured& measured,
                                   Outcome& outcome) const {
    if (measured.empty()) return;
    if (std::ranges::count(measured, unmeasured) > 0) {
        outcome.warnings.push_back(InputFile::name_of(job.input) +
                                   ": is too quiet to measure, so the loudness step does nothing");
    } else if (outcome.excess_db > 0 && !options().write.level.clip) {
        outcome.warnings.push_back(
            OutputFile::name_of(job.output) + ": is therefore up to " +
            decimal(outcome.excess_db, 2) +
            " dB below the loudness that was asked for; end the chain with limit=-1, or give "
            "--format float32");
    }
}

}  // namespace sincline::host
