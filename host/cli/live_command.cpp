#include "host/cli/live_command.hpp"

#include "host/cli/live_report.hpp"
#include "host/cli/progress_line.hpp"
#include "host/io/console.hpp"
#include "host/io/replacing.hpp"
#include "host/os/files.hpp"
#include "host/os/process.hpp"
#include "host/os/terminal.hpp"

#include <algorithm>

namespace sincline::host {
namespace {

constinit std::atomic<bool> stop_is_asked = false;

struct TerminalKeeper {
    TerminalKeeper() = default;
    TerminalKeeper(const TerminalKeeper&) = delete;
    TerminalKeeper& operator=(const TerminalKeeper&) = delete;
    ~TerminalKeeper() { os::restore_terminal(); }
};

/// Tells of each event once, as it happens.
class EventReporter {
public:
    explicit EventReporter(const LiveOptions& options) : options_{options} {}

    void tell(const LiveState& state) {
        if (is_new(state.has_started, told_start_)) {
            report(describe_path(state, options_));
            if (options_.has_controls)
                report("keys: Space bypass, Up/Down gain, Left/Right drive, 0 reset, Q quit");
        }
        if (state.reopenings > std::exchange(told_reopenings_, state.reopenings)) {
            warn("a device kept dropping out, so its buffer is now larger");
        }
        const char* gpu_failure = state.bridge.engine.device_failure;
        if (is_new(gpu_failure != nullptr, told_gpu_)) {
            warn(std::string{"going on without the GPU: "} + gpu_failure);
        }
        if (is_new(state.bridge.engine.contended_chunks > 0, told_contention_)) {
            warn(
                "blocks are late because other work holds the GPU; stop that work, or try "
                "--backend cpu");
        }
        if (!state.recording) return;
        if (is_new(state.recording->dropped_frames > 0, told_gaps_)) {
            warn(state.recording->name + ": cannot be written fast enough, and will have gaps");
        }
        if (is_new(!state.recording->failure.empty(), told_recording_)) {
            const double seconds = static_cast<double>(state.recording->written_frames) /
                                   static_cast<double>(state.output.setup.rate);
            report(state.recording->failure + "; the recording ends after " + decimal(seconds, 1) +
                   " s");
        }
    }

private:
    static bool is_new(bool holds, bool& told) { return holds && !std::exchange(told, true); }

    const LiveOptions& options_;
    bool told_start_ = false;
    bool told_gpu_ = false;
    bool told_contention_ = false;
    bool told_gaps_ = false;
    bool told_recording_ = false;
    int told_reopenings_ = 0;
};

void warn_of_levels(const LiveState& state) {
    if (const std::int64_t count = state.bridge.engine.bad_samples; count > 0) {
        warn("took " + counted(count, "sample") +
             " as zero for being NaN or far beyond full scale");
    }
    if (state.turned_down_db > 0) {
        warn("the output was turned down by up to " + decimal(state.turned_down_db, 2) +
             " dB, so that it did not clip; --clip keeps the level");
    }
}

void press(char key, LiveRun& run) {
    LiveControls controls = run.state().controls;
    const auto turn = [](float& db, float by) { db = std::clamp(db + by, -60.0F, 24.0F); };
    if (key == ' ' || key == 'b' || key == 'B') controls.is_bypassed = !controls.is_bypassed;
    if (key == '^' || key == '+' || key == '=') turn(controls.output_db, 1);
    if (key == 'v' || key == '-') turn(controls.output_db, -1);
    if (key == '>') turn(controls.input_db, 1);
    if (key == '<') turn(controls.input_db, -1);
    if (key == '0') controls = {};
    if (key == 'q' || key == 'Q') stop_is_asked = true;
    run.set_controls(controls);
}

/// Why it could not go on, or nothing.
std::string play(LiveRun& run, EventReporter& events, bool has_keys) {
    ProgressLine line{std::chrono::milliseconds{40}};
    const TerminalKeeper keeper;
    try {
        while (!stop_is_asked && !run.is_complete()) {
            run.step();
            for (const char key : has_keys ? os::take_keys() : "") press(key, run);
            events.tell(run.state());
            line.update([&run](double) { return status_line(run.state()); });
        }
    } catch (const Error& error) {
        if (!run.state().has_started) throw;
        return error.what();
    }
    return "";
}

}  // namespace

int run_live(LiveOptions options, const LoadedChain& steps, bool as_json) {
    options.has_controls = os::is_terminal(os::standard_input) && reports_to_terminal();
    check_replacing({.output = options.record,
                     .protected_files = steps.files().files,
                     .overwrite = options.overwrite});
    LiveRun run{options, steps};
    for (const std::string& warning : steps.files().warnings) warn(warning);
    os::on_stop_request([] {
        stop_is_asked = true;
        os::restore_terminal();
    });
    EventReporter events{options};
    std::string failure = play(run, events, options.has_controls);
    run.finish();

    const LiveState& state = run.state();
    events.tell(state);
    warn_of_levels(state);
    if (!as_json && state.has_started) report(summary(state));
    if (!failure.empty()) {
        report(failure);
    } else if (state.dropouts() > 0) {
        warn(dropout_advice(state));
    }
    if (failure.empty() && state.recording) failure = state.recording->failure;
    if (as_json) print(totals_json(state, options, failure));
    return failure.empty() ? 0 : exit_failure;
}

}  // namespace sincline::host
