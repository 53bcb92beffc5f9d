#include "host/cli/live_report.hpp"

#include "host/io/console.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace sincline::host {
namespace {

using Json = nlohmann::ordered_json;

double decibels(float level) {
    return 20 * std::log10(static_cast<double>(level));
}

/// A bar of 5 dB a mark, and the level. It is always as wide, so that the line holds still.
std::string meter(float level) {
    constexpr double marks = 12;
    const double db = std::min(decibels(level), 99.0);
    std::string bar(std::lround(std::clamp(marks + db / 5, 0.0, marks)), '#');
    bar.resize(static_cast<std::size_t>(marks), '.');
    const std::string text = db < -99 ? "--" : std::to_string(std::lround(db));
    return bar + std::string(4 - text.size(), ' ') + text;
}

/// These are left out while there is nothing to tell.
std::string if_any(const char* name, std::int64_t count) {
    return count == 0 ? "" : std::string{"  "} + name + " " + std::to_string(count);
}
std::string gain(const char* name, float db) {
    return db == 0 ? "" : std::string{"  "} + name + (db > 0 ? " +" : " ") + decimal(db, 0);
}

std::string drift(const BridgeStats& bridge) {
    const long ppm = std::lround(bridge.drift_ppm);
    return std::string{ppm < 0 ? "" : "+"} + std::to_string(ppm) + " ppm";
}

std::string describe_side(const StreamSetup& setup) {
    return "'" + setup.device.name + "' (" + std::to_string(setup.rate) + " Hz, " +
           (setup.channels == 1 ? "mono" : "stereo") + ")";
}

/// To three places, which is finer than anything here is known.
double rounded(double value) {
    return std::round(value * 1000) / 1000;
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json{} : Json(text);
}

Json to_json(const SideState& side) {
    return {{"index", side.setup.device.index},
            {"name", side.setup.device.name},
            {"api", side.setup.device.api},
            {"rate", side.setup.rate},
            {"channels", side.setup.channels},
            {"block_frames", side.block_frames},
            {"latency_ms", rounded(1000 * side.delay_seconds)},
            {"peak_db", side.peak > 0 ? Json(rounded(decibels(side.peak))) : Json{}},
            {"xruns", side.xruns}};
}

Json to_json(const RecordingStats& recording, const std::string& path) {
    return {{"path", path},
            {"frames", recording.written_frames},
            {"dropped_frames", recording.dropped_frames}};
}

}  // namespace

std::string describe_path(const LiveState& state, const LiveOptions& options) {
    const std::string via =
        options.via_rate > 0 ? " via " + std::to_string(options.via_rate) + " Hz" : "";
    return describe_side(state.input.setup) + via + " to " + describe_side(state.output.setup) +
           (options.seconds > 0 ? "" : "; Ctrl-C stops");
}

std::string status_line(const LiveState& state) {
    if (!state.has_started) return "trying the devices";
    const EngineStats& engine = state.bridge.engine;
    const auto& [input_db, output_db, is_bypassed] = state.controls;
    return "in " + meter(state.input.level) + "  out " + meter(state.output.level) +
           (is_bypassed ? "  BYPASS" : gain("drive", input_db) + gain("gain", output_db)) +
           "  dropouts " + std::to_string(state.dropouts()) + if_any("lost", engine.lost_chunks) +
           if_any("rescued", engine.rescued_chunks) + "  " +
           decimal(1000 * state.latency_seconds(), 1) + " ms  " + name(state.backend) + "  " +
           drift(state.bridge);
}

std::string summary(const LiveState& state) {
    const EngineStats& engine = state.bridge.engine;
    return decimal(state.seconds, 1) + " s on " + name(state.backend) + ", latency " +
           decimal(1000 * state.latency_seconds(), 1) + " ms (" +
           decimal(1000 * state.bridge.latency_seconds, 1) + " ms its own), drift " +
           drift(state.bridge) + ", " + std::to_string(engine.rescued_chunks) + " rescued, " +
           std::to_string(engine.lost_chunks) + " lost, " + counted(state.dropouts(), "dropout");
}

std::string dropout_advice(const LiveState& state) {
    const bool is_jacks = (state.input.setup.device.is_jack && state.input.xruns > 0) ||
                          (state.output.setup.device.is_jack && state.output.xruns > 0);
    return std::string{"the audio dropped out; try "} +
           (is_jacks ? "a longer period in JACK" : "a larger --latency") +
           (state.is_realtime ? ""
                              : ", or allow real-time priority ('ulimit -r'), which was refused");
}

std::string totals_json(const LiveState& state, const LiveOptions& options,
                        const std::string& failure) {
    const BridgeStats& bridge = state.bridge;
    const Json root{
        {"version", version()},
        {"input", to_json(state.input)},
        {"output", to_json(state.output)},
        {"via_rate", options.via_rate > 0 ? Json(options.via_rate) : Json{}},
        {"backend", name(state.backend)},
        {"realtime_priority", state.is_realtime},
        {"seconds", rounded(state.seconds)},
        {"latency_ms", rounded(1000 * state.latency_seconds())},
        {"own_latency_ms", rounded(1000 * bridge.latency_seconds)},
        {"drift_ppm", rounded(bridge.drift_ppm)},
        {"locked", bridge.locked},
        {"on_time_blocks", bridge.engine.on_time_chunks},
        {"rescued_blocks", bridge.engine.rescued_chunks},
        {"lost_blocks", bridge.engine.lost_chunks},
        {"contended_blocks", bridge.engine.contended_chunks},
        {"underruns", bridge.underruns},
        {"overruns", bridge.overruns},
        {"dropouts", state.dropouts()},
        {"bad_samples", bridge.engine.bad_samples},
        {"turned_down_db", rounded(state.turned_down_db)},
        {"recording", state.recording ? to_json(*state.recording, options.record) : Json{}},
        {"error", text_or_null(failure)}};
    return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace sincline::host
