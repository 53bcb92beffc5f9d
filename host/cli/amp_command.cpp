#include "host/cli/amp_command.hpp"

#include "host/audio_file/real_level.hpp"

#include <sincline/batch_amp.hpp>
#include <sincline/batch_convolver.hpp>
#include <sincline/rig.hpp>

#include <algorithm>
#include <numeric>
#include <utility>

namespace sincline::host {
namespace {

/// The batches of one device.
struct Batches {
    explicit Batches(Location where)
        : place{where},
          resampler{{.backend = where.backend, .device = where.device}},
          amp{{.backend = where.backend, .device = where.device}},
          convolver{{.backend = where.backend, .device = where.device}} {}

    Location place;
    BatchResampler resampler;
    BatchAmp amp;
    BatchConvolver convolver;
};

Range between(Frames first, Frames end) {
    return {first, end - first};
}

/// The audio at one of the two rates. The model and the filters reach before the file's start, and
/// a clip has no negative positions, so the file lies far inside a longer one.
struct Side {
    Side(std::int64_t own_rate, std::int64_t other_rate) : rate{static_cast<double>(own_rate)} {
        const std::int64_t common = std::gcd(own_rate, other_rate);
        const Frames periods = (Frames{1} << 34) / (std::max(own_rate, other_rate) / common);
        start = periods * (own_rate / common);
    }

    [[nodiscard]] Clip to(const Side& other, const ArrayView& input, Frames first,
                          Range output) const {
        return {input, Rates{rate, other.rate}, output, Excerpt{first, 64 * start}};
    }

    double rate;
    Frames start = 0;
};

/// To the model's rate, through the model and the response, and back.
class Rig final : public ClipEffect {
public:
    Rig(const EffectOptions& options, const AudioInfo& input, const ModelFile& model,
        const std::optional<Response>& response)
        : model_{model.model},
          response_{response},
          file_{input.rate, model_.rate()},
          inner_{model_.rate(), input.rate},
          channels_{std::max({input.channels, model.outputs, response ? response->outputs() : 0})},
          device_{options.device},
          may_try_gpu_{options.backend == Backend::automatic &&
                       !model_.unsupported_on(Backend::cuda)} {
        if (options.backend != Backend::automatic && options.backend != Backend::cpu)
            gpu_.emplace(Location{options.backend, device_});
    }

    /// Each piece warms the model up and transforms the response again, so it is longer than those.
    [[nodiscard]] Frames piece_frames() const override {
        const double ratio = file_.rate / inner_.rate;
        const Frames again = model_.receptive_frames() + (response_ ? response_->frames() : 0);
        return static_cast<Frames>(std::max((1 << 21) * std::min(ratio, 1.0) / channels_,
                                            4 * ratio * static_cast<double>(again)) +
                                   1);
    }

    [[nodiscard]] Range input_needed(Range output) const override {
        const Range cpu = steps_for(cpu_, output).read;
        const Range gpu = gpu_ ? steps_for(*gpu_, output).read : cpu;
        return between(std::min(cpu.first, gpu.first) - file_.start,
                       std::max(end_of(cpu), end_of(gpu)) - file_.start);
    }

    [[nodiscard]] Array run(const ArrayView& held, Frames base, Range output) override {
        const Batches& on = gpu_ ? *gpu_ : cpu_;
        const Steps steps = steps_for(on, output);
        const Clip in = file_.to(inner_, padded(held, file_.start + base, steps.read),
                                 steps.read.first, steps.fed);
        Array audio = on.resampler.run({&in, 1}, {.location = on.place})[0];

        const AmpClip amp{audio.view(), model_, model_.rate(),
                          Range{steps.played.first - steps.fed.first, steps.played.frames}};
        audio = on.amp.run({&amp, 1}, {.location = on.place})[0];
        if (response_) {
            const ConvolverClip wet{
                audio.view(), *response_,
                Range{steps.heard.first - steps.played.first, steps.heard.frames}};
            audio = on.convolver.run({&wet, 1}, {.location = on.place})[0];
        }

        const Clip out = inner_.to(file_, audio.view(), steps.heard.first,
                                   {file_.start + output.first, output.frames});
        return on.resampler.run({&out, 1}, {.location = Location{}, .interleaved = true})[0];
    }

    void leave_gpu() override { gpu_.reset(); }

    /// A GPU takes a second or two to start, so it is judged by its second piece.
    void timed(double seconds, double pieces_left) override {
        if (trial_pieces_ == 1 && seconds > cpu_seconds_) leave_gpu();
        if (trial_pieces_ > 0) --trial_pieces_;
        if (seconds * pieces_left < 2 || !std::exchange(may_try_gpu_, false)) return;
        cpu_seconds_ = seconds;
        trial_pieces_ = 2;
        try {
            if (const auto backend = automatic_gpu(device_))
                gpu_.emplace(Location{*backend, device_});
        } catch (const BackendError&) {
            return;
        }
    }

private:
    /// What each step takes, from the last to the first.
    struct Steps {
        Range heard;
        Range played;
        Range fed;
        Range read;
    };

    [[nodiscard]] Steps steps_for(const Batches& on, Range output) const {
        output.first += file_.start;
        const Range heard = on.resampler.input_needed(inner_.to(file_, {}, 0, output));
        Range played = heard;
        if (response_) {
            // Before the file's start this is the amp at idle, on which the response settles.
            played = between(heard.first - tail_of(*response_),
                             end_of(heard) + response_->latency_frames());
        }
        const Range fed = between(played.first - model_.receptive_frames() + 1, end_of(played));
        return {heard, played, fed, on.resampler.input_needed(file_.to(inner_, {}, 0, fed))};
    }

    /// The wanted frames, with silence wherever `held`, which begins at `first`, has none.
    ArrayView padded(ArrayView held, Frames first, Range wanted) {
        const Frames begin = std::clamp(first, wanted.first, end_of(wanted));
        const Frames end = std::clamp(first + held.frames, begin, end_of(wanted));
        samples_.assign(wanted.frames * held.rows, 0);
        if (end > begin) {
            std::copy_n(static_cast<const float*>(held.data) + (begin - first) * held.rows,
                        (end - begin) * held.rows, &samples_[(begin - wanted.first) * held.rows]);
        }
        held.data = samples_.data();
        held.frames = wanted.frames;
        return held;
    }

    const AmpModel& model_;
    const std::optional<Response>& response_;
    Side file_;
    Side inner_;
    int channels_;
    Batches cpu_{Location{}};
    std::optional<Batches> gpu_;
    int device_;
    bool may_try_gpu_;
    int trial_pieces_ = 0;
    double cpu_seconds_ = 0;
    std::vector<float> samples_;
};

}  // namespace

void run_amp(EffectOptions options, const ModelOptions& model_options) {
    // A model can answer one wild sample with seconds of far wilder ones.
    options.largest_input = loudest_real_sample;
    EffectRun::perform(options, model_options.path, [&](EffectRun& run) {
        const ModelFile file = read_model(model_options, run.input().channels, options.backend);
        const AmpModel& model = file.model;
        run.add_warnings(file.warnings);
        run.set_channels(file.outputs);
        std::optional<Response> response;
        if (options.response) response = run.read_response(*options.response, model.rate(), 0);

        // A recurrent model remembers all its input, so it cannot go by pieces.
        if (run.needs_engine() || model.receptive_frames() == 0) {
            return run.play(
                make_rig({.in_rate = run.input().rate, .model = model, .cabinet = response}).chain);
        }
        Rig rig{options, run.input(), file, response};
        run.apply(rig);
    });
}

}  // namespace sincline::host
