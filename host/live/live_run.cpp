#include "host/live/live_run.hpp"

#include "host/os/sound.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <thread>

namespace sincline::host {
namespace {

// Time is counted in steps, so that a suspended program does not blame its devices on waking.
constexpr double step_seconds = 0.05;
constexpr int settling_steps = 2;  // Many devices report an xrun as they start.
constexpr int trial_steps = 10;
constexpr int start_patience_steps = 100;
constexpr int patience_steps = 40;

// Reopening is a gap of its own, so a running device must fail repeatedly to deserve it.
constexpr std::size_t most_bad_steps = 2;
constexpr int memory_steps = 200;
constexpr double least_buffer_seconds = 0.002;
constexpr double most_buffer_seconds = 0.2;

/// ALSA's plugins, such as PulseAudio's, claim what a sound card can do, and then drop out too
/// rarely for a short trial to show it.
double first_buffer_seconds(const AudioDevice& device, Direction direction) {
    const bool is_plugin = device.api == "ALSA" && device.name.find("(hw:") == std::string::npos;
    return std::max((is_plugin ? 2 : 1) * device.side(direction).low_latency_seconds,
                    least_buffer_seconds);
}

StreamSetup set_up(const std::vector<AudioDevice>& devices, Direction direction,
                   const LiveOptions& options) {
    const bool is_input = direction == Direction::input;
    const AudioDevice device =
        choose_device(devices, direction, is_input ? options.input : options.output);
    const std::int64_t rate = is_input ? options.in_rate : options.out_rate;
    return {
        .device = device,
        .direction = direction,
        .rate = rate > 0 ? rate : device.rate,
        .channels = std::min(device.side(direction).channels, 2),
        .block_frames = options.block_frames,
        .buffer_seconds = options.slack_seconds.value_or(first_buffer_seconds(device, direction)),
        .is_exclusive = options.is_exclusive};
}

void double_buffer(StreamSetup& setup) {
    setup.buffer_seconds = std::min(2 * setup.buffer_seconds, most_buffer_seconds);
}

double block_seconds(const SideState& side) {
    return static_cast<double>(side.block_frames) / static_cast<double>(side.setup.rate);
}

BridgeStats with_counts_of(BridgeStats stats, const BridgeStats& earlier) {
    stats.underruns += earlier.underruns;
    stats.overruns += earlier.overruns;
    stats.engine.on_time_chunks += earlier.engine.on_time_chunks;
    stats.engine.rescued_chunks += earlier.engine.rescued_chunks;
    stats.engine.lost_chunks += earlier.engine.lost_chunks;
    stats.engine.contended_chunks += earlier.engine.contended_chunks;
    stats.engine.bad_samples += earlier.engine.bad_samples;
    return stats;
}

void read_side(SideState& side, const DeviceStream& stream, PeakMeter& meter) {
    constexpr float fall = 0.84F;  // 30 dB a second.
    side.block_frames = stream.largest_block();
    side.delay_seconds = stream.delay_seconds();
    side.level = std::max(side.level * fall, meter.take());
    side.peak = std::max(side.peak, side.level);
}

}  // namespace

LiveRun::LiveRun(const LiveOptions& options, const LoadedChain& steps) : options_{options} {
    const std::vector<AudioDevice> devices = system_.devices();
    const StreamSetup& in = state_.input.setup = set_up(devices, Direction::input, options);
    const StreamSetup& out = state_.output.setup = set_up(devices, Direction::output, options);
    chain_ = make_live_chain(options, steps, in, out);
    shared_ = std::make_shared<CallbackState>(out, options.clip);
    shared_->most_frames = options.seconds > 0
                               ? std::llround(options.seconds * static_cast<double>(out.rate))
                               : std::numeric_limits<Frames>::max();
    if (!options.record.empty()) {
        shared_->recorder.emplace(options.record, out.rate, chain_.outputs);
    }
    open();
}

LiveRun::~LiveRun() {
    close();
}

void LiveRun::open() {
    const auto opened = std::make_shared<std::shared_ptr<DuplexStream>>();
    system_.open([opened, in = state_.input.setup, out = state_.output.setup, shared = shared_] {
        // For the drivers' helper threads, such as PulseAudio's, which inherit it from here.
        os::ask_for_realtime(os::this_thread_id());
        *opened = std::make_shared<DuplexStream>(in, out, shared);
    });
    duplex_ = std::move(*opened);
    in_watch_ = out_watch_ = {};
    steps_ = 0;
    bad_.clear();
}

void LiveRun::close() {
    if (!duplex_) return;
    duplex_->stream(Direction::input).end();
    duplex_->stream(Direction::output).end();
    // If it cannot be closed, it is never freed: its callbacks may still come.
    auto* duplex = new std::shared_ptr<DuplexStream>{std::move(duplex_)};
    system_.close([duplex] { delete duplex; });
}

void LiveRun::connect() {
    const SideState& in = state_.input;
    const SideState& out = state_.output;
    // With a block of each side, this keeps the bridge within three periods.
    const double margin = 0.8 * std::max(block_seconds(in), block_seconds(out));
    ClockBridge bridge{
        chain_.first,
        {.channels = chain_.inputs,
         .in_block_frames = std::min(in.block_frames, max_block_frames),
         .out_block_frames = std::min(out.block_frames, max_block_frames),
         .constant_block = options_.block_frames > 0,
         .margin_seconds = options_.slack_seconds.value_or(std::min(margin, most_buffer_seconds)),
         .raise_margin = !options_.slack_seconds,
         .backend = options_.backend},
        chain_.then};
    send_controls(bridge);
    duplex_->connect(std::move(bridge));
    const bool input_has_it = os::ask_for_realtime(duplex_->stream(Direction::input).thread());
    state_.is_realtime =
        os::ask_for_realtime(duplex_->stream(Direction::output).thread()) && input_has_it;
    state_.has_started = true;
    read_state();
}

void LiveRun::send_controls(ClockBridge& bridge) const {
    for (const ParameterChange& change : chain_.changes_for(state_.controls)) {
        if (bridge.set_parameter(change) != Status::ok) throw Error{"a gain is out of range"};
    }
}

void LiveRun::set_controls(const LiveControls& controls) {
    state_.controls = controls;
    if (ClockBridge* bridge = duplex_->bridge()) send_controls(*bridge);
}

void LiveRun::check_alive(const SideState& side, Watch& watch) {
    const DeviceStream& stream = duplex_->stream(side.setup.direction);
    const std::int64_t calls = stream.calls();
    watch.idle_steps = calls == std::exchange(watch.calls, calls) ? watch.idle_steps + 1 : 0;
    const double usual_gap =
        side.setup.buffer_seconds +
        static_cast<double>(side.setup.block_frames) / static_cast<double>(side.setup.rate);
    const double patience =
        (duplex_->bridge() ? patience_steps : start_patience_steps) + 2 * usual_gap / step_seconds;
    if (stream.is_active() && watch.idle_steps < patience) return;
    system_.abandon();
    throw Error{side.setup.title() + (calls > 0 ? " has stopped" : " does not start") +
                "; check that it is plugged in and that its sound server runs, then start again"};
}

bool LiveRun::needs_more_buffer(SideState& side, Watch& watch) {
    const std::int64_t xruns = duplex_->stream(side.setup.direction).xruns();
    const std::int64_t fresh = xruns - std::exchange(watch.xruns, xruns);
    if (duplex_->bridge()) side.xruns += fresh;
    return fresh > 0 && steps_ > settling_steps && !options_.slack_seconds &&
           !side.setup.device.is_jack && side.setup.buffer_seconds < most_buffer_seconds;
}

void LiveRun::step() {
    std::this_thread::sleep_for(std::chrono::duration<double>{step_seconds});
    read_state();
    check_alive(state_.input, in_watch_);
    check_alive(state_.output, out_watch_);
    if (in_watch_.calls == 0 || out_watch_.calls == 0) return;
    ++steps_;

    const bool grow_input = needs_more_buffer(state_.input, in_watch_);
    const bool grow_output = needs_more_buffer(state_.output, out_watch_);
    if (grow_input || grow_output) bad_.push_back(steps_);
    while (!bad_.empty() && bad_.front() < steps_ - memory_steps) bad_.pop_front();

    const bool is_on_trial = duplex_->bridge() == nullptr;
    if (bad_.size() > (is_on_trial ? 0 : most_bad_steps) && !is_complete()) {
        if (grow_input) double_buffer(state_.input.setup);
        if (grow_output) double_buffer(state_.output.setup);
        if (!is_on_trial) ++state_.reopenings;
        earlier_ = state_.bridge;
        close();
        open();
    } else if (is_on_trial && steps_ >= (options_.slack_seconds ? settling_steps : trial_steps)) {
        connect();
    }
}

bool LiveRun::is_complete() const noexcept {
    return state_.has_started && shared_->played_frames >= shared_->most_frames;
}

void LiveRun::read_state() {
    state_.seconds =
        static_cast<double>(shared_->played_frames) / static_cast<double>(state_.output.setup.rate);
    state_.turned_down_db = shared_->limiter.deepest_db();
    if (shared_->recorder) state_.recording = shared_->recorder->stats();
    if (!duplex_) return;
    read_side(state_.input, duplex_->stream(Direction::input), shared_->in);
    read_side(state_.output, duplex_->stream(Direction::output), shared_->out);
    if (const ClockBridge* bridge = duplex_->bridge()) {
        state_.bridge = with_counts_of(bridge->stats(), earlier_);
        state_.backend = bridge->backend();
    }
}

void LiveRun::finish() {
    read_state();
    close();
    if (shared_->recorder) shared_->recorder->finish();
    read_state();
}

}  // namespace sincline::host
