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
class RigBatch final : public PieceBatch {
public:
    RigBatch(const RigSettings& rig, const AmpModel& model, Location where)
        : model_{model},
          response_{rig.cabinet},
          file_{rig.in_rate, model.rate()},
          inner_{model.rate(), rig.in_rate},
          place_{where},
          resampler_{{.backend = where.backend, .device = where.device}},
          amp_{{.backend = where.backend, .device = where.device}},
          convolver_{{.backend = where.backend, .device = where.device}} {}

    [[nodiscard]] Range input_needed(const Piece& piece) const override {
        const Range read = steps_for(piece.output).read;
        return within_clip({read.first - file_.start, read.frames}, piece);
    }

    [[nodiscard]] Array run(const Piece& piece, Buffer buffer) override {
        const Steps steps = steps_for(piece.output);
        const Clip in =
            file_.to(inner_, padded(piece.input, file_.start + piece.place.first, steps.read),
                     steps.read.first, steps.fed);
        Array audio = resampler_.run({&in, 1}, {.location = place_})[0];

        const AmpClip amp{audio.view(), model_, model_.rate(),
                          Range{steps.played.first - steps.fed.first, steps.played.frames}};
        audio = amp_.run({&amp, 1}, {.location = place_})[0];
        if (response_) {
            const ConvolverClip wet{
                audio.view(), *response_,
                Range{steps.heard.first - steps.played.first, steps.heard.frames}};
            audio = convolver_.run({&wet, 1}, {.location = place_})[0];
        }

        const Clip out = inner_.to(file_, audio.view(), steps.heard.first,
                                   {file_.start + piece.output.first, piece.output.frames});
        return resampler_.run({&out, 1},
                              {.location = Location{}, .interleaved = true, .buffer = buffer})[0];
    }

private:
    /// What each step takes, from the last to the first.
    struct Steps {
        Range heard;
        Range played;
        Range fed;
        Range read;
    };

    [[nodiscard]] Steps steps_for(Range output) const {
        output.first += file_.start;
        const Range heard = resampler_.input_needed(inner_.to(file_, {}, 0, output));
        Range played = heard;
        if (response_) {
            // Before the file's start this is the amp at idle, on which the response settles.
            played = between(heard.first - tail_of(*response_),
                             end_of(heard) + response_->latency_frames());
        }
        const Range fed = between(played.first - model_.receptive_frames() + 1, end_of(played));
        return {heard, played, fed, resampler_.input_needed(file_.to(inner_, {}, 0, fed))};
    }

    /// The wanted frames, with silence wherever `held`, which begins at `first`, has none.
    ArrayView padded(ArrayView held, Frames first, Range wanted) {
        const Frames begin = std::clamp(first, wanted.first, end_of(wanted));
        const Frames end = std::clamp(first + held.frames, begin, end_of(wanted));
        samples_.assign(wanted.frames * held.rows, 0);
        if (end > begin) {
            std::copy_n(static_cast<const double*>(held.data) + (begin - first) * held.rows,
                        (end - begin) * held.rows, &samples_[(begin - wanted.first) * held.rows]);
        }
        held.data = samples_.data();
        held.type = SampleType::float32;
        held.frames = wanted.frames;
        return held;
    }

    AmpModel model_;
    std::optional<Response> response_;
    Side file_;
    Side inner_;
    Location place_;
    BatchResampler resampler_;
    BatchAmp amp_;
    BatchConvolver convolver_;
    std::vector<float> samples_;
};

}  // namespace

void run_amp(const EffectOptions& options, const ModelOptions& model_options) {
    // A model can answer one wild sample with seconds of far wilder ones.
    run_effect(options, model_options.path, loudest_real_sample, [&](const AudioInfo& input) {
        const ModelFile file = read_model(model_options, input.channels, options.backend);
        FileChain chain{.output = input, .least_reaches = 4, .warnings = file.warnings};
        set_output_channels(chain, file.outputs);
        RigSettings rig{.in_rate = input.rate, .model = file.model};
        if (options.response) rig.cabinet = add_response(chain, options, file.model.rate(), 0);
        chain.processors = [rig] { return make_rig(rig).chain; };
        // A recurrent model remembers all its input, so it cannot go by pieces.
        if (file.model.receptive_frames() == 0) return chain;
        chain.open_batch = [rig, model = file.model](Location where) {
            return std::make_unique<RigBatch>(rig, model, where);
        };
        return chain;
    });
}

}  // namespace sincline::host
