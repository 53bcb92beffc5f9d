#include "plugins/core/parameters.hpp"

#include "host/io/console.hpp"
#include "host/io/letter_case.hpp"

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>

namespace sincline::plugin {
namespace {

constexpr std::int64_t rates[] = {0,      8'000,  16'000, 22'050, 24'000,  32'000,
                                  44'100, 48'000, 88'200, 96'000, 176'400, 192'000};
constexpr const char* rate_names[] = {"Auto",     "8 kHz",  "16 kHz",    "22.05 kHz",
                                      "24 kHz",   "32 kHz", "44.1 kHz",  "48 kHz",
                                      "88.2 kHz", "96 kHz", "176.4 kHz", "192 kHz"};
constexpr const char* quality_names[] = {"Fast", "High", "Best"};
constexpr const char* phase_names[] = {"Linear", "Minimum"};
constexpr const char* input_names[] = {"Auto", "Left", "Right", "Stereo"};
constexpr const char* oversampling_names[] = {"Off", "2x", "4x", "8x", "16x"};
constexpr const char* switch_names[] = {"Off", "On"};

// A new back end takes the first spare name, and so moves no other.
constexpr Backend backends[] = {Backend::automatic, Backend::cpu, Backend::cuda, Backend::opencl};
constexpr const char* backend_names[] = {"Auto", "CPU", "CUDA", "OpenCL", "(spare 1)", "(spare 2)"};
constexpr int spare_backends = std::size(backend_names) - std::size(backends);

constexpr ParameterSpec list(Id id, const char* key, const char* name, const char* help,
                             std::span<const char* const> choices, float initial = 0,
                             int spare = 0) {
    return {id,      key,     name, help, "", 0, static_cast<float>(choices.size() - 1),
            initial, choices, spare};
}

constexpr const char* cabinet_help = "Off takes this cabinet out of the blend.";
constexpr const char* level_help = "This cabinet's level in the blend.";
constexpr const char* pan_help = "Turns down this cabinet on the other side.";
constexpr const char* invert_help = "Flips this cabinet's polarity. Try it if the blend is thin.";

constexpr std::array<ParameterSpec, parameter_count> specs{{
    list(Id::rate, "rate", "Rate",
         "The processing rate. Auto is the model's, or with no model the host's.", rate_names),
    list(Id::quality, "quality", "Quality",
         "Of the rate conversion. Fast has the least latency, and Best the widest band.",
         quality_names, 1),
    list(Id::phase, "phase", "Phase",
         "Of the rate conversion. Minimum has almost no latency; Linear mixes with the dry sound.",
         phase_names),
    list(Id::backend, "backend", "Backend",
         "Where the work runs. A GPU adds two blocks of latency, so Auto prefers the CPU.",
         backend_names, 0, spare_backends),
    {Id::input_gain, "input_gain", "Input Gain", "How hard the first model is driven.", "dB", -24,
     24, 0},
    {Id::output_gain, "output_gain", "Output Gain", "The level after the mix.", "dB", -36, 36, 0},
    {Id::mix, "mix", "Mix", "The share of processed sound.", "%", 0, 100, 100},
    list(Id::bypass, "bypass", "Bypass", "Plays the input alone, at the same latency.",
         switch_names),
    {Id::model_size, "model_size", "Model Size",
     "Some models hold smaller networks, which take less work.", "%", 0, 100, 100},
    list(Id::normalize, "normalize", "Normalize", "Makes every model about equally loud.",
         switch_names, 1),
    list(Id::normalize_response, "normalize_response", "Normalize Response",
         "Makes each cabinet leave music about as loud as it was.", switch_names, 1),
    list(Id::input, "input", "Input",
         "A single input reaches both ears. Auto is Stereo until a model is loaded, and then Left.",
         input_names),
    list(Id::oversampling, "oversampling", "Oversampling",
         "Runs the models at a multiple of their rate, for less aliasing and that much more work.",
         oversampling_names),
    list(Id::gate, "gate", "Gate",
         "Listens to the clean input, and silences the amp between notes.", switch_names),
    {Id::gate_threshold, "gate_threshold", "Gate Threshold", "The input level that opens the gate.",
     "dB", -90, -20, -60},
    {Id::gate_release, "gate_release", "Gate Release", "How long the gate takes to close.", "ms",
     10, 500, 100},
    list(Id::pedal, "pedal", "Pedal", "Off bypasses the pedal.", switch_names, 1),
    {Id::pedal_level, "pedal_level", "Pedal Level", "How hard the pedal drives the amp.", "dB", -24,
     24, 0},
    list(Id::amp, "amp", "Amp", "Off bypasses the amp and its tone controls.", switch_names, 1),
    {Id::bass, "bass", "Bass", "A shelf below 150 Hz, after the amp.", "dB", -12, 12, 0},
    {Id::mid, "mid", "Mid", "A broad peak at 600 Hz, after the amp.", "dB", -12, 12, 0},
    {Id::treble, "treble", "Treble", "A shelf above 2.5 kHz, after the amp.", "dB", -12, 12, 0},
    list(Id::cabinet_a, "cabinet_a", "Cabinet A", cabinet_help, switch_names, 1),
    {Id::cabinet_a_level, "cabinet_a_level", "Cabinet A Level", level_help, "dB", -24, 24, 0},
    {Id::cabinet_a_pan, "cabinet_a_pan", "Cabinet A Pan", pan_help, "%", -100, 100, 0},
    list(Id::cabinet_a_invert, "cabinet_a_invert", "Cabinet A Invert", invert_help, switch_names),
    list(Id::cabinet_b, "cabinet_b", "Cabinet B", cabinet_help, switch_names, 1),
    {Id::cabinet_b_level, "cabinet_b_level", "Cabinet B Level", level_help, "dB", -24, 24, 0},
    {Id::cabinet_b_pan, "cabinet_b_pan", "Cabinet B Pan", pan_help, "%", -100, 100, 0},
    list(Id::cabinet_b_invert, "cabinet_b_invert", "Cabinet B Invert", invert_help, switch_names),
    list(Id::room, "room", "Room", "Off bypasses the room, and lets its tail ring on.",
         switch_names, 1),
    {Id::room_mix, "room_mix", "Room Mix", "The share of the room's sound.", "%", 0, 100, 20},
    list(Id::calibrate, "calibrate", "Calibrate",
         "Drives a model that gives its levels as hard as your guitar would drive the real gear.",
         switch_names),
    {Id::interface_level, "interface_level", "Interface Level",
     "The level at which your interface's input reaches full scale. Its manual gives it.", "dBu",
     -12, 36, 12},
    list(Id::tuner, "tuner", "Tuner", "Shows the pitch of the input.", switch_names),
    list(Id::tuner_mute, "tuner_mute", "Tuner Mute", "Mutes the output while the tuner is on.",
         switch_names, 1),
    {Id::tuner_reference, "tuner_reference", "Tuner Reference", "The pitch of A4.", "Hz", 415, 465,
     440},
}};

}  // namespace

float ParameterSpec::legal(float value) const noexcept {
    if (std::isnan(value)) return initial;
    // Rounding undoes the host's scaling, so that 0 dB is exactly 0.
    const float steps = choices.empty() ? 100 : 1;
    return std::round(std::clamp(value, least, most) * steps) / steps + 0.0F;
}

std::string ParameterSpec::text(float value) const {
    value = legal(value);
    if (!choices.empty()) return choices[static_cast<std::size_t>(value)];
    const double steps = is_in_decibels() ? 10 : 1, shown = std::round(value * steps) / steps + 0.0;
    return std::string{shown > 0 && least < 0 ? "+" : ""}.append(
        host::decimal(shown, is_in_decibels() ? 1 : 0));
}

std::optional<float> ParameterSpec::parse(std::string_view text) const {
    if (!choices.empty()) {
        const auto found = std::ranges::find_if(choices, [&](auto choice) {
            return host::lower_case(choice) == host::lower_case(text);
        });
        if (found == choices.end()) return {};
        return static_cast<float>(found - choices.begin());
    }
    std::string number{text};
    std::ranges::replace(number, ',', '.');
    std::istringstream in{number};
    in.imbue(std::locale::classic());
    float value = 0;
    if (!(in >> value)) return {};
    return legal(value);
}

std::span<const ParameterSpec, parameter_count> parameter_specs() noexcept {
    return specs;
}

const ParameterSpec& spec_of(Id id) noexcept {
    return specs[static_cast<std::size_t>(id)];
}

std::int64_t rate_of_choice(int choice) noexcept {
    return rates[choice];
}

std::optional<Backend> backend_of_choice(int choice) noexcept {
    if (choice >= std::ssize(backends)) return {};
    return backends[choice];
}

Role role_of(Id id) noexcept {
    switch (id) {
        case Id::bypass:
        case Id::tuner:
        case Id::tuner_mute:
            return Role::momentary;
        case Id::backend:
        case Id::input:
        case Id::interface_level:
        case Id::tuner_reference:
            return Role::setup;
        default:
            return Role::sound;
    }
}

void Values::take(Role role, const Values& from) noexcept {
    for (const ParameterSpec& spec : specs) {
        if (role_of(spec.id) == role) (*this)[spec.id] = from[spec.id];
    }
}

Values initial_values() noexcept {
    Values values{};
    std::ranges::transform(specs, values.all.begin(), &ParameterSpec::initial);
    return values;
}

Values Parameters::all() const noexcept {
    Values values{};
    for (const ParameterSpec& spec : specs) values[spec.id] = get(spec.id);
    return values;
}

void Parameters::set_all(const Values& values) noexcept {
    for (const ParameterSpec& spec : specs) set(spec.id, values[spec.id]);
}

}  // namespace sincline::plugin
