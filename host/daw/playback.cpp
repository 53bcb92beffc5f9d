#include "host/daw/playback.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace sincline::host::daw {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

void require(Status status) {
    if (status != Status::ok) throw Error{describe(status)};
}

Status apply(Mixer& mixer, const Event& event) noexcept {
    if (const auto* cue = std::get_if<Cue>(&event.action)) return mixer.seek(*cue);
    const auto* change = std::get_if<SpeedChange>(&event.action);
    return mixer.set_speed(change->speed, change->ramp_frames);
}

}  // namespace

Timing run_script(Mixer& mixer, const Script& script, Mode mode, const Sink& sink) {
    const Frames block = mixer.config().engine.block_frames, latency = mixer.latency_frames();
    const Seconds period{static_cast<double>(block) / static_cast<double>(mixer.config().rate)};
    std::vector<float> out(2 * block);
    Timing timing;
    if (mode == Mode::real_time) {
        timing.callbacks_us.resize((script.frames + latency + block - 1) / block);
    }
    mixer.set_offline(mode == Mode::bounce);
    require(mixer.set_speed(script.speed));
    require(mixer.cue(script.start));

    const auto began = Clock::now();
    std::chrono::time_point<Clock, Seconds> due = began;
    auto event = script.events.begin();
    auto next = script.automation.begin();
    for (Frames at = 0; at < script.frames + latency; at += block) {
        // This much would be the sound card's callback. A bounce differs only in not waiting.
        const auto called = Clock::now();
        for (; event != script.events.end() && event->at <= at; ++event) {
            require(apply(mixer, *event));
        }
        for (; next != script.automation.end() && next->at < at + block; ++next) {
            ParameterChange change = next->change;
            change.frame = next->at - at;
            require(mixer.set_parameter(next->track, change));
        }
        require(mixer.process(out));
        const auto returned = Clock::now();

        const Frames first = std::clamp<Frames>(latency - at, 0, block);
        const Frames end = std::min(script.frames + latency - at, block);
        sink(std::span{out}.subspan(2 * first, 2 * (end - first)));
        if (mode == Mode::bounce) continue;

        timing.callbacks_us[at / block] =
            static_cast<float>(1e6 * Seconds{returned - called}.count());
        due += period;
        if (returned > due) {
            // A sound card would have run dry. It would start afresh, and not hurry to catch up.
            ++timing.late_callbacks;
            due = called + period;
        }
        std::this_thread::sleep_until(due);
    }
    timing.seconds = Seconds{Clock::now() - began}.count();
    std::ranges::sort(timing.callbacks_us);
    return timing;
}

}  // namespace sincline::host::daw
