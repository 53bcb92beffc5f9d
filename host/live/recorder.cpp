#include "host/live/recorder.hpp"

#include "host/audio_file/growing_wav.hpp"
#include "host/io/console.hpp"
#include "host/live/deadline.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace sincline::host {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t ring_seconds = 10;
constexpr Frames most_ring_frames = Frames{1} << 22;
constexpr Frames piece_frames = 4096;
constexpr auto write_interval = 50ms;
constexpr auto patience = 3s;

}  // namespace

struct Recorder::State {
    GrowingWav file;
    int channels;
    Frames capacity;
    std::vector<float> ring;
    std::atomic<Frames> taken = 0;    // Moved by the audio thread alone.
    std::atomic<Frames> written = 0;  // Moved by the writer alone.
    std::atomic<Frames> dropped = 0;
    std::atomic<bool> is_done = false;

    std::mutex mutex;  // For what follows. The audio thread never takes it.
    std::condition_variable changed;
    bool should_finish = false;
    std::string failure;
    std::thread writer;

    State(const std::string& path, std::int64_t rate, int channel_count)
        : file{path, rate, channel_count},
          channels{channel_count},
          capacity{std::min(rate * ring_seconds, most_ring_frames)},
          ring(static_cast<std::size_t>(capacity * channels)) {}

    void drain(std::vector<double>& piece) {
        for (const Frames end = taken; written < end;) {
            const Frames first = written % capacity;
            const Frames count = std::min({end - written, capacity - first, piece_frames});
            const auto start = ring.begin() + first * channels;
            piece.assign(start, start + count * channels);
            file.write(piece);
            written += count;
        }
    }

    void run() {
        std::string cause;
        try {
            std::vector<double> piece;
            for (bool is_last = false; !is_last; drain(piece)) {
                std::unique_lock lock{mutex};
                is_last = changed.wait_for(lock, write_interval, [this] { return should_finish; });
            }
        } catch (const std::exception& error) {
            cause = error.what();
        }
        const std::scoped_lock lock{mutex};
        if (failure.empty()) failure = cause;
        is_done = true;
        changed.notify_all();
    }
};

Recorder::Recorder(const std::string& path, std::int64_t rate, int channels)
    : state_{std::make_shared<State>(path, rate, channels)} {
    state_->writer = std::thread{[state = state_] { state->run(); }};
}

Recorder::~Recorder() {
    finish();
}

void Recorder::write(ConstAudioView block) noexcept {
    State& state = *state_;
    if (state.is_done) return;
    const Frames taken = state.taken;
    if (taken + block.frames() - state.written > state.capacity) {
        state.dropped += block.frames();
        return;
    }
    for (int channel = 0; channel < state.channels; ++channel) {
        const float* samples = block.channel<float>(channel);
        Frames slot = taken % state.capacity;
        for (Frames frame = 0; frame < block.frames(); ++frame) {
            state.ring[static_cast<std::size_t>(slot * state.channels + channel)] =
                samples[frame * block.frame_stride()];
            if (++slot == state.capacity) slot = 0;
        }
    }
    state.taken = taken + block.frames();
}

void Recorder::finish() noexcept {
    State& state = *state_;
    if (!state.writer.joinable()) return;
    std::unique_lock lock{state.mutex};
    state.should_finish = true;
    state.changed.notify_all();
    for (Frames before = -1; !state.is_done && before != state.written;) {
        before = state.written;
        state.changed.wait_for(lock, patience, [&state] { return state.is_done.load(); });
    }
    if (state.is_done) {
        lock.unlock();
        return state.writer.join();
    }
    state.failure = state.file.name() + ": takes no more data";
    state.writer.detach();
    skip_cleanup_at_exit();
}

RecordingStats Recorder::stats() const {
    const std::scoped_lock lock{state_->mutex};
    return {state_->file.name(), state_->written, state_->dropped, state_->failure};
}

}  // namespace sincline::host
