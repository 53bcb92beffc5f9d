#include "tests/support/random_chain.hpp"

#include <functional>
#include <map>
#include <optional>

#include "tests/support/amp_models.hpp"
#include "tests/support/dynamics_reference.hpp"
#include "tests/support/filter_reference.hpp"
#include "tests/support/reference.hpp"

namespace sincline::test {
namespace {

using dynamics::Channels;
using dynamics::Curves;
using dynamics::Row;

constexpr std::int64_t base_rate = RandomChain::rate;
constexpr Frames input_frames = 4'800;
/// Every signal of the reference begins so early, and ends so late: longer than any lookahead.
constexpr Frames margin = 1'920;

/// In frames of the chain's input.
struct Change {
    float value;
    Frames frame;
    std::optional<Frames> glide;
};

/// The unit that a parameter glides in, and the way back from it.
struct Scale {
    double (*to)(double) = [](double value) { return value; };
    double (*from)(double) = [](double value) { return value; };
};

struct Setting {
    float initial;
    std::vector<Change> changes;
    Scale scale;

    [[nodiscard]] Row curve(std::int64_t rate, std::size_t frames, bool automated) const {
        const Frames origin = margin * rate / base_rate;
        const auto at_rate = [&](Frames frame) {
            return (frame * rate + base_rate - 1) / base_rate;
        };
        Row values(frames, scale.to(initial));
        for (const auto& [value, frame, glide] : automated ? changes : std::vector<Change>{}) {
            const Frames begin = origin + at_rate(frame), length = at_rate(glide.value_or(960));
            const double from = values[begin], to = scale.to(value);
            for (Frames f = begin; f < std::ssize(values); ++f) {
                const auto done = static_cast<double>(f - begin);
                values[f] = f - begin < length
                                ? from + (to - from) * done / static_cast<double>(length)
                                : to;
            }
        }
        for (double& value : values) value = scale.from(value);
        return values;
    }
};

/// A processor, and all that is needed to say what it should do.
struct Step {
    Processor processor;
    std::string text;
    std::function<Channels(const Channels&, bool automated)> reference;
    std::vector<Setting> settings{};  ///< One for each of its parameters.
};

using Steps = std::vector<Step>;

Channels through(const Steps& steps, Channels signal, bool automated) {
    for (const Step& step : steps) signal = step.reference(signal, automated);
    return signal;
}

std::vector<Processor> processors_of(const Steps& steps) {
    std::vector<Processor> processors;
    for (const Step& step : steps) processors.push_back(step.processor);
    return processors;
}

/// Gives `outer` their text and their settings.
void enclose(const Steps& steps, Step& outer) {
    outer.text += "[";
    for (const Step& step : steps) {
        outer.text += step.text + " ";
        outer.settings.insert(outer.settings.end(), step.settings.begin(), step.settings.end());
    }
    outer.text += "]";
}

/// The first sample has been heard for ever, as an amp's idle offset has.
Channels resampled(Channels signal, std::int64_t from, std::int64_t to) {
    if (from == to) return signal;
    for (Row& row : signal) {
        Audio<double> audio{1, std::ssize(row)};
        const double idle = row.front();
        std::ranges::transform(row, audio.samples.begin(), [&](double x) { return x - idle; });
        row = reference({from, to}, audio).samples;
        for (double& sample : row) sample += idle;
    }
    return signal;
}

class Maker {
public:
    Maker(unsigned seed, bool portable) : random_{seed}, portable_{portable} {}

    struct Place {
        std::int64_t rate = base_rate;
        int channels = 2;
        int factor = 1;
        int depth = 0;
    };

    /// It keeps the rate, and leaves `place` with the channels that come out.
    Steps chain(Place& place, int least, int most) {
        Steps steps;
        for (int count = whole(least, most); count > 0 && budget_ > 0; --count) {
            steps.push_back(step(place));
            place.channels = steps.back().processor.outputs(place.channels);
        }
        return steps;
    }

    int whole(int least, int most) {
        return least + static_cast<int>(random_() % (most - least + 1));
    }

    static Step resample(std::int64_t from, std::int64_t to) {
        return {Processor::resampler({from, to}), "rate=" + std::to_string(to),
                [=](const Channels& in, bool) { return resampled(in, from, to); }};
    }

private:
    float real(double least, double most) {
        return static_cast<float>(least + (most - least) * whole(0, 1'000) / 1'000);
    }

    Setting setting(double least, double most, Scale scale = {}) {
        Setting made{real(least, most), {}, scale};
        for (Frames frame = whole(0, 6'000); frame < input_frames; frame += whole(1, 3'000)) {
            const int glide = whole(-300, 300);
            made.changes.push_back({real(least, most), frame,
                                    glide < 0 ? std::nullopt : std::optional<Frames>{glide}});
        }
        return made;
    }

    /// A step whose reference takes a curve for each of its settings.
    template <class Reference>
    static Step with_curves(const Processor& processor, const std::string& text,
                            std::vector<Setting> settings, const Reference& reference) {
        const std::int64_t rate = processor.in_rate();
        const auto run = [=](const Channels& in, bool automated) {
            Curves curves;
            for (const Setting& each : settings)
                curves.push_back(each.curve(rate, in.front().size(), automated));
            return reference(in, curves, automated);
        };
        settings.resize(std::min(settings.size(), processor.parameters().size()), settings.front());
        return {processor, text, run, settings};
    }

    Step step(const Place& place) {
        --budget_;
        for (;;) {
            const int choice = whole(0, 13);
            const bool nests = place.depth < 3, any = !portable_;
            if (choice == 0) return gain(place);
            if (choice == 1) return mix(place);
            if (choice <= 3) return filter(place);
            if (choice == 4) return convolve(place);
            if (choice == 5 && (any || place.factor == 1)) return amp(place);
            if (choice == 6 && any) return compressor(place);
            if (choice == 7 && any) return limiter(place);
            if (choice == 8 && any) return gate(place);
            if (choice >= 9 && choice <= 11 && nests) return parallel(place);
            if (choice >= 12 && nests && place.rate == base_rate)
                return at_other_rate(place, choice == 12);
        }
    }

    Step gain(const Place& place) {
        const Setting db = setting(-9, 9, {.to = dynamics::factor_of});
        return with_curves(Processor::gain(place.rate, db.initial), "gain", {db},
                           [](const Channels& in, const Curves& curves, bool) {
                               return dynamics::with_gain(in, curves[0]);
                           });
    }

    Step mix(const Place& place) {
        std::vector<std::vector<float>> matrix(whole(1, 3));
        std::vector<Setting> settings;
        for (auto& row : matrix) {
            for (int c = 0; c < place.channels; ++c)
                row.push_back(settings.emplace_back(setting(0.2, 1)).initial);
        }
        return with_curves(Processor::mix(place.rate, matrix), "mix", settings,
                           [](const Channels& in, const Curves& curves, bool) {
                               Channels out(curves.size() / in.size(), Row(in.front().size()));
                               for (std::size_t i = 0; i < curves.size(); ++i) {
                                   for (std::size_t f = 0; f < curves[i].size(); ++f)
                                       out[i / in.size()][f] += curves[i][f] * in[i % in.size()][f];
                               }
                               return out;
                           });
    }

    Step filter(const Place& place) {
        const auto kind = static_cast<FilterKind>(whole(0, 8));
        const Scale octaves{[](double hz) { return std::log2(hz); },
                            [](double value) { return std::exp2(value); }};
        const bool passes_lows = kind == FilterKind::lowpass || kind == FilterKind::lowpass1 ||
                                 kind == FilterKind::bandpass;
        const Setting hz = passes_lows ? setting(2'000, 9'000, octaves)
                                       : setting(20, 2'000, octaves),
                      q = setting(0.4, 3), db = setting(-12, 12);
        const auto rate = static_cast<double>(place.rate);
        return with_curves(Processor::filter(place.rate, {kind, hz.initial, q.initial, db.initial}),
                           "filter" + std::to_string(static_cast<int>(kind)), {hz, q, db},
                           [=](Channels in, const Curves& curves, bool) {
                               for (Row& row : in)
                                   row = filter_reference(kind, rate, row, curves[0], curves[1],
                                                          curves[2]);
                               return in;
                           });
    }

    Step convolve(const Place& place) {
        Audio<float> taps = noise(1, whole(1, 400), random_());
        for (float& tap : taps.samples) tap *= 3 / std::sqrt(static_cast<float>(taps.frames()));
        const Response response = Response::of_channels(taps.view(), place.rate, place.channels);
        return {Processor::convolver(response, {1}), "convolve", [=](const Channels& in, bool) {
                    Channels out(in.size(), Row(in.front().size()));
                    for (std::size_t c = 0; c < in.size(); ++c) {
                        for (Frames f = 0; f < std::ssize(in[c]); ++f) {
                            for (Frames k = 0; k < taps.frames(); ++k)
                                out[c][f] += taps.at(k) * dynamics::nearest_in(in[c], f - k);
                        }
                    }
                    return out;
                }};
    }

    /// One layer of one channel, with an idle offset. Oversampled, its dilation grows.
    static Step amp(const Place& place) {
        const int factor = place.factor;
        const AmpModel model = AmpModel::parse(nam::model(
            "WaveNet",
            R"("head_scale":1,"layers":[{"input_size":1,"condition_size":1,"channels":1,"head_size":1,)"
            R"("head_bias":true,"kernel_size":2,"dilations":[5],"activation":"Tanh"}])",
            "1, -0.5,1.5,0.125, 0.25, 0,0, 0.75,0, 1"));
        const Processor played = factor > 1 ? Processor::oversampled_amp(model, factor, {0})
                                            : Processor::amp(model, {0});
        const auto reference = [=, rate = place.rate](const Channels& given, bool) {
            const Channels in = resampled(given, rate, base_rate * factor);
            Channels out = in;
            for (std::size_t c = 0; c < in.size(); ++c) {
                for (Frames f = 0; f < std::ssize(in[c]); ++f) {
                    const double before = dynamics::nearest_in(in[c], f - Frames{5} * factor);
                    out[c][f] = 0.75 * std::tanh(1.75 * in[c][f] - 0.5 * before + 0.125);
                }
            }
            return resampled(out, base_rate * factor, rate);
        };
        return {Processor::series(Processor::at_rate(place.rate, {played})), "amp", reference};
    }

    Step compressor(const Place& place) {
        const std::vector s{setting(-30, -10), setting(1, 8), setting(0, 12), setting(0.5, 10),
                            setting(5, 100)};
        const CompressorSpec spec{s[0].initial, s[1].initial, s[2].initial, s[3].initial,
                                  s[4].initial};
        return with_curves(Processor::compressor(place.rate, place.channels, spec), "compress", s,
                           [rate = static_cast<double>(place.rate)](const Channels& in,
                                                                    const Curves& curves, bool) {
                               return dynamics::with_gain(
                                   in, dynamics::compressor_gain(in, rate, curves));
                           });
    }

    Step limiter(const Place& place) {
        const std::vector s{setting(-12, 0), setting(5, 100)};
        return with_curves(
            Processor::limiter(place.rate, place.channels, {s[0].initial, s[1].initial}), "limit",
            s, [rate = place.rate](const Channels& in, const Curves& curves, bool) {
                return dynamics::with_gain(
                    in, dynamics::limiter_gain(in, static_cast<double>(rate), curves,
                                               -margin * rate / base_rate));
            });
    }

    Step gate(const Place& place) {
        const std::vector s{setting(-40, -30), setting(0, 6), setting(0, 5), setting(0, 30),
                            setting(5, 30)};
        Place inner = place;
        ++inner.depth;
        const Steps around = chain(inner, 0, 2);
        const GateSpec spec{s[0].initial, s[1].initial, s[2].initial, s[3].initial, s[4].initial};
        Step made = with_curves(
            Processor::gate(place.rate, place.channels, spec, processors_of(around)), "gate", s,
            [=, rate = static_cast<double>(place.rate)](const Channels& in, const Curves& curves,
                                                        bool automated) {
                return dynamics::with_gain(through(around, in, automated),
                                           dynamics::gate_gain(in, rate, curves));
            });
        enclose(around, made);
        return made;
    }

    Step parallel(const Place& place) {
        std::vector<Steps> branches(whole(1, 3));
        std::vector<std::vector<Processor>> chains;
        int channels = 1;
        for (Steps& branch : branches) {
            Place inner = place;
            ++inner.depth;
            branch = chain(inner, 0, 2);
            while (inner.channels != 1 && channels != 1 && inner.channels != channels)
                inner.channels = branch.emplace_back(mix(inner)).processor.outputs(inner.channels);
            channels = std::max(channels, inner.channels);
            chains.push_back(processors_of(branch));
        }
        Step made{Processor::parallel(place.rate, place.channels, chains), "parallel",
                  [=](const Channels& in, bool automated) {
                      Channels sum(channels, Row(in.front().size()));
                      for (const Steps& branch : branches) {
                          const Channels out = through(branch, in, automated);
                          for (int c = 0; c < channels; ++c)
                              std::ranges::transform(sum[c], out[c % out.size()], sum[c].begin(),
                                                     std::plus{});
                      }
                      return sum;
                  }};
        for (const Steps& branch : branches) enclose(branch, made);
        return made;
    }

    Step at_other_rate(const Place& place, bool oversamples) {
        const int factor = oversamples ? whole(2, 3) : 1;
        const std::int64_t rate = oversamples        ? base_rate * factor
                                  : whole(0, 1) == 0 ? 32'000
                                                     : 44'100;
        Place inner{rate, place.channels, factor, place.depth + 1};
        ++budget_;
        const Steps steps = chain(inner, 1, 2);
        const std::vector<Processor> within = processors_of(steps);
        Step made{oversamples ? Processor::oversampled(base_rate, within)
                              : Processor::series(Processor::at_rate(base_rate, within)),
                  "at" + std::to_string(rate), [=](const Channels& in, bool automated) {
                      return resampled(through(steps, resampled(in, base_rate, rate), automated),
                                       rate, base_rate);
                  }};
        enclose(steps, made);
        return made;
    }

    std::mt19937 random_;
    bool portable_;
    int budget_ = 9;  // of steps
};

RandomChain make_chain(unsigned seed, bool portable) {
    Maker maker{seed, portable};
    Maker::Place place{.channels = maker.whole(1, 3)};
    RandomChain made;
    // Loud, then long enough quiet for a gate to close, and loud again.
    made.input = noise(place.channels, input_frames, seed);
    for (Frames f = 1'200; f < 3'600; ++f) {
        for (int c = 0; c < place.channels; ++c) made.input.at(f, c) /= 512;
    }
    Channels padded(place.channels, Row(input_frames + 2 * margin));
    for (Frames f = 0; f < input_frames; ++f) {
        for (int c = 0; c < place.channels; ++c) padded[c][margin + f] = made.input.at(f, c);
    }

    Steps steps = maker.chain(place, 2, 5);
    const std::int64_t out_rate = maker.whole(0, 3) == 0 ? 44'100 : base_rate;
    steps.push_back(Maker::resample(base_rate, out_rate));
    made.processors = processors_of(steps);
    for (int i = 0; i < std::ssize(steps); ++i) {
        made.text += steps[i].text + " ";
        for (int p = 0; p < std::ssize(steps[i].settings); ++p) {
            for (const Change& change : steps[i].settings[p].changes)
                made.changes.push_back({i, p, change.value, change.frame, change.glide});
        }
    }
    for (Audio<double>* result : {&made.steady, &made.automated}) {
        const Channels out = through(steps, padded, result == &made.automated);
        *result = {place.channels, input_frames * out_rate / base_rate};
        for (Frames f = 0; f < result->frames(); ++f) {
            for (int c = 0; c < place.channels; ++c)
                result->at(f, c) = out[c][margin * out_rate / base_rate + f];
        }
    }
    return made;
}

}  // namespace

const RandomChain& random_chain(unsigned seed, bool portable) {
    static std::map<std::pair<unsigned, bool>, RandomChain> made;
    const auto [place, is_new] = made.try_emplace({seed, portable});
    if (is_new) place->second = make_chain(seed, portable);
    return place->second;
}

}  // namespace sincline::test
