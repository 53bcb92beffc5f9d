#include "engine/processors/amp/loudness.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "engine/core/interrupt.hpp"

namespace sincline::detail::amp {
namespace {

// A distorting amp is as loud for any input and a clean one is not, so the two match only if the
// notes have a real guitar's level and dynamics.
constexpr double guitar_level_db = -26;

struct PickedNote {
    int key;  // as in MIDI
    double db;
};
constexpr PickedNote riff[] = {{45, 0},  {57, -10}, {52, -4},  {64, -16},
                               {40, -6}, {62, -2},  {55, -12}, {69, -8}};

void add_note(std::span<double> samples, PickedNote note, double rate) {
    using std::numbers::pi;
    constexpr double pick = 0.13, pickup = 0.18;  // as shares of the string
    constexpr double coil_hz = 5'000, top_hz = 8'000;
    const double fundamental = 440 * std::exp2((note.key - 69) / 12.0);
    for (int k = 1; k * fundamental < std::min(top_hz, rate / 2); ++k) {
        const double hz = k * fundamental, turn = 2 * pi * hz / rate;
        const double level = std::pow(10, note.db / 20) * std::sin(pi * k * pick) *
                             std::sin(pi * k * pickup) / k /
                             std::hypot(1, hz / coil_hz * hz / coil_hz);
        // Stiffness spreads the phases. In step, they would make pulses that clip too little.
        const double phase = 0.3 * k * k, decay = std::exp(-(10 + hz / 200) / rate);
        const double first = 2 * decay * std::cos(turn), second = decay * decay;
        double now = level * std::sin(phase), before = level * std::sin(phase - turn) / decay;
        for (double& sample : samples) {
            sample += now;
            before = std::exchange(now, first * now - second * before);
        }
    }
}

double variance_of(std::span<const double> samples) {
    const auto count = static_cast<double>(samples.size());
    const double mean = std::reduce(samples.begin(), samples.end()) / count;
    const auto square = [mean](double sample) { return (sample - mean) * (sample - mean); };
    return std::transform_reduce(samples.begin(), samples.end(), 0.0, std::plus{}, square) / count;
}

}  // namespace

std::optional<double> measure_loudness(const CpuNetwork& network, std::int64_t rate) {
    const Frames note_frames = rate / std::ssize(riff), frames = note_frames * std::ssize(riff);
    std::vector<double> guitar(frames);
    for (Frames i = 0; i < std::ssize(riff); ++i) {
        add_note(std::span{guitar}.subspan(i * note_frames, note_frames), riff[i],
                 static_cast<double>(rate));
    }
    const double power = variance_of(guitar);
    if (!(power > 0)) return {};  // The rate is too low for any note.
    const double scale = std::pow(10, guitar_level_db / 20) / std::sqrt(power);

    const HostMemory state{network.state_bytes()};
    network.reset(state.data());
    // About the idle output, so that a large offset costs no precision.
    std::vector<double> sums(network.outputs());
    double squares = 0;
    for (Frames at = 0; at < frames; at += chunk_frames) {
        check_interrupt();
        const Chunk chunk = network.open(
            state.data(), static_cast<int>(std::min<Frames>(frames - at, chunk_frames)));
        for (int c = 0; c < network.inputs(); ++c) {
            std::transform(&guitar[at], &guitar[at] + chunk.frames, network.input(chunk, c),
                           [scale](double sample) { return static_cast<float>(sample * scale); });
        }
        network.run({&chunk, 1});
        for (int c = 0; c < network.outputs(); ++c) {
            const double idle = network.idle_output(state.data(), c);
            for (const float sample : std::span(network.output(chunk, c), chunk.frames)) {
                sums[c] += sample - idle;
                squares += (sample - idle) * (sample - idle);
            }
        }
    }
    for (const double sum : sums) squares -= sum * sum / static_cast<double>(frames);
    const double db = 10 * std::log10(squares / static_cast<double>(frames * network.outputs()));
    return std::isfinite(db) ? std::optional{db} : std::nullopt;
}

}  // namespace sincline::detail::amp
