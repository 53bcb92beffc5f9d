// The tuner, on strings that are made here.
#include "plugins/core/tuner.hpp"

#include "tests/plugin/support.hpp"

namespace sincline::test {
namespace {

struct String {
    double hz;
    double fundamental = 1;  ///< Beside a second partial of 1/2.
    double stiffness = 0;    ///< Which sharpens the upper partials.
};

/// A plucked note that dies away, over hiss and an offset.
Audio<float> pluck(const String& string, double rate, std::mt19937& random) {
    Audio<float> audio = noise(1, std::llround(0.26 * rate));
    for (float& sample : audio.samples) sample = 1e-3F * sample + 0.01F;
    for (int k = 1; k <= 12 && k * string.hz < 0.4 * rate; ++k) {
        const double hz =
            k * string.hz * std::sqrt((1 + string.stiffness * k * k) / (1 + string.stiffness));
        const auto step = std::exp(std::complex{-1.5 - 0.5 * k, 2 * std::numbers::pi * hz} / rate);
        auto partial =
            std::polar(0.1 * (k == 1 ? string.fundamental : 1.0 / k), random() % 628 / 100.0);
        for (float& sample : audio.samples) sample += static_cast<float>((partial *= step).real());
    }
    return audio;
}

std::optional<double> reading(const Audio<float>& audio, double rate) {
    const auto tap = std::make_unique<plugin::Tap>();
    tap->watch(true);
    tap->write(ConstAudioView::interleaved(audio.samples.data(), 1, audio.frames()));
    plugin::Tuner tuner;
    const auto hz = tuner.pitch_hz(*tap, 0, rate);
    EXPECT_EQ(tuner.pitch_hz(*tap, 0, rate), std::nullopt) << "the host has stopped";
    return hz;
}

TEST(PluginTuner, ItIsWithinACentFrom30HzUp) {
    std::mt19937 random{3};
    for (int step = 0; step <= 80; ++step) {
        const double hz = 30 * std::pow(4'200.0 / 30, step / 80.0);
        const double rate = std::array{44'100, 48'000, 96'000, 192'000, 32'000}[step % 5];
        for (const String& string : {String{hz}, String{hz, 0.2}, String{hz, 1, 1e-4}}) {
            const auto read = reading(pluck(string, rate, random), rate);
            EXPECT_NEAR(1200 * std::log2(read.value_or(1) / hz), 0, 1)
                << hz << " Hz at " << rate << ", " << string.fundamental << ", "
                << string.stiffness;
        }
    }
}

TEST(PluginTuner, SilenceAndNoiseHaveNoPitch) {
    EXPECT_EQ(reading(Audio<float>{1, 12'000}, 48'000), std::nullopt);
    EXPECT_EQ(reading(Audio<float>{1, 12'000, 0.3F}, 48'000), std::nullopt);
    EXPECT_EQ(reading(noise(1, 12'000), 48'000), std::nullopt);
}

TEST(PluginTuner, ANoteHasItsNameOctaveAndCents) {
    const auto low_b = plugin::Note::nearest(30.8677 * std::exp2(0.2 / 12), 440);
    EXPECT_EQ(low_b.letter() + std::to_string(low_b.octave()), "B0");
    EXPECT_NEAR(low_b.cents, 20, 0.01);
    const auto flat = plugin::Note::nearest(440, 465);
    EXPECT_EQ(flat.letter() + std::to_string(flat.octave()), "G#4");
    EXPECT_NEAR(flat.cents, 4.33, 0.01);
}

}  // namespace
}  // namespace sincline::test
