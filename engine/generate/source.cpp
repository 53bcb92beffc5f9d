#include <sincline/generator_source.hpp>
#include <sincline/resampler.hpp>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <tuple>

#include "engine/core/checks.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/os/threads.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline {

using namespace detail;

namespace {

constexpr int fade_frames = 64;

double checked_ahead(double seconds) {
    if (seconds >= 0.001 && seconds <= 60) return seconds;
    throw ConfigError{"ahead_seconds is " + std::to_string(seconds) +
                      ", but must be from 0.001 to 60"};
}

/// Turns input into audio at the source's rate.
class Renderer {
public:
    Renderer(const GeneratorModel& model, const SourceConfig& config)
        : generator_{model,
                     {.precision = config.precision,
                      .seed = config.seed,
                      .backend = config.backend,
                      .device = config.device,
                      .threads = 1}},
          id_{generator_.add()},
          takes_mel_{model.info().mel.has_value()},
          rate_{config.out_rate != 0 ? config.out_rate : model.info().sample_rate},
          resampler_{{.in_rate = model.info().sample_rate, .out_rate = rate_}} {}

    [[nodiscard]] std::int64_t rate() const noexcept { return rate_; }

    /// No input ends the stream.
    std::vector<float> render(const std::vector<float>& input) {
        GeneratorChunk chunk;
        (takes_mel_ ? chunk.mel : chunk.conditioning) =
            ArrayView{.data = input.data(), .frames = std::ssize(input)};
        const Array made = generator_.run({&id_, 1}, chunk).audio;
        const auto in = ConstAudioView::interleaved(static_cast<const float*>(made.view().data), 1,
                                                    made.view().frames);
        std::vector<float> audio(input.empty() ? resampler_.held_frames()
                                               : resampler_.output_frames_for(in.frames()));
        const auto out = AudioView::interleaved(audio.data(), 1, std::ssize(audio));
        audio.resize((input.empty() ? resampler_.flush(out) : resampler_.push(in, out)).produced);
        return audio;
    }

private:
    Generator generator_;
    StreamId id_;
    bool takes_mel_;
    std::int64_t rate_;
    Resampler resampler_;
};

}  // namespace

struct GeneratorSource::Impl {
    Impl(const GeneratorModel& model, const SourceConfig& config)
        : ahead{checked_ahead(config.ahead_seconds)},
          renderer{model, config},
          ring(static_cast<std::size_t>(std::ceil(ahead.count() * renderer.rate()))) {
        const GeneratorInfo& info = model.info();
        width = info.mel ? info.mel->bands : info.layers * 2 * info.residual_channels;
        // Short chunks keep the ring nearly full, and the destructor quick.
        const double steps = std::min(ahead.count() / 8, 0.05) * info.sample_rate;
        chunk_values = width * std::max<std::int64_t>(steps / (info.mel ? info.mel->hop : 1), 1);
        thread = os::start_thread("sincline-source", [this] { run(); });
    }

    /// Moves as much as fits into the ring, and returns the rest.
    std::span<const float> deliver(std::span<const float> audio) {
        const Frames start = written.load(std::memory_order_relaxed), size = std::ssize(ring);
        const Frames room = size - (start - read.load(std::memory_order_acquire));
        const Frames count = std::min<Frames>(room, std::ssize(audio));
        for (Frames i = 0; i < count; ++i) ring[(start + i) % size] = audio[i];
        written.store(start + count, std::memory_order_release);
        return audio.subspan(count);
    }

    void render_all(std::unique_lock<std::mutex>& lock) {
        for (bool last = false; !last;) {
            idle = true;
            changed.notify_all();
            changed.wait(lock, [&] { return stopping || finished || !input.empty(); });
            if (stopping) return;
            idle = false;
            const auto end = input.begin() + std::min<Frames>(chunk_values, std::ssize(input));
            const std::vector<float> chunk(input.begin(), end);
            input.erase(input.begin(), end);
            last = chunk.empty();

            lock.unlock();
            const std::vector<float> audio = renderer.render(chunk);
            lock.lock();
            waiting -= std::ssize(chunk);
            // The audio thread may not wake anyone, so this looks for room now and then.
            for (auto rest = deliver(audio); !rest.empty() && !stopping; rest = deliver(rest)) {
                changed.notify_all();
                changed.wait_for(lock, std::min(ahead / 8, Seconds{0.02}));
            }
        }
    }

    void run() noexcept {
        std::unique_lock lock{mutex};
        try {
            render_all(lock);
        } catch (...) {
            if (!lock) lock.lock();
            failure = std::current_exception();
        }
        complete.store(true, std::memory_order_release);
        changed.notify_all();
    }

    /// The child of a fork() has no thread to render, and may have found the mutex locked.
    std::unique_lock<std::mutex> enter() {
        if (generation != fork_generation()) throw BackendError{"a source cannot outlive a fork()"};
        return std::unique_lock{mutex};
    }

    /// On each side of a gap, it fades from the last sample that was heard to what follows.
    template <class T>
    void fill(AudioView out, Frames start, Frames count, bool has_gap) noexcept {
        for (Frames f = 0; f < out.frames(); ++f) {
            if (const bool is_gap = f >= count && has_gap; is_gap != in_gap) {
                in_gap = is_gap;
                fade_from = heard;
                fade_left = fade_frames;
            }
            heard = f < count ? ring[(start + f) % std::ssize(ring)] : 0;
            if (fade_left > 0) {
                heard += (fade_from - heard) * static_cast<float>(--fade_left) / fade_frames;
            }
            for (int c = 0; c < out.channels(); ++c)
                out.channel<T>(c)[f * out.frame_stride()] = heard;
        }
    }

    Seconds ahead;
    Renderer renderer;
    std::int64_t width = 0, chunk_values = 0;
    int generation = fork_generation();

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<float> input;
    bool finished = false, stopping = false, idle = true;
    std::exception_ptr failure;

    std::vector<float> ring;
    std::atomic<Frames> written{0}, read{0}, starved{0}, waiting{0};
    std::atomic<bool> complete{false};

    // The audio thread's own.
    bool in_gap = false;
    int fade_left = 0;
    float heard = 0, fade_from = 0;

    std::thread thread;
};

GeneratorSource::GeneratorSource(const GeneratorModel& model, const SourceConfig& config)
    : impl_{std::make_unique<Impl>(model, config)} {}

GeneratorSource::~GeneratorSource() {
    if (!impl_) return;
    if (impl_->generation != fork_generation()) {
        std::ignore = impl_.release();  // Its thread is not here to be joined.
        return;
    }
    {
        const std::scoped_lock lock{impl_->mutex};
        impl_->stopping = true;
    }
    impl_->changed.notify_all();
    impl_->thread.join();
}

GeneratorSource::GeneratorSource(GeneratorSource&&) noexcept = default;

GeneratorSource& GeneratorSource::operator=(GeneratorSource&& other) noexcept {
    GeneratorSource taken{std::move(other)};
    std::swap(impl_, taken.impl_);
    return *this;
}

void GeneratorSource::push(std::span<const float> values) {
    Impl& self = *impl_;
    if (std::ssize(values) % self.width != 0) {
        throw ConfigError{"the source was given " + std::to_string(values.size()) +
                          " values, but takes a multiple of " + std::to_string(self.width)};
    }
    const auto lock = self.enter();
    if (self.failure) std::rethrow_exception(self.failure);
    if (self.finished) throw ConfigError{"the source's input has been finished"};
    self.input.insert(self.input.end(), values.begin(), values.end());
    self.waiting += std::ssize(values);
    self.changed.notify_all();
}

void GeneratorSource::finish() {
    const auto lock = impl_->enter();
    impl_->finished = true;
    impl_->changed.notify_all();
}

void GeneratorSource::wait_until_ready() {
    Impl& self = *impl_;
    auto lock = self.enter();
    self.changed.notify_all();
    self.changed.wait(lock, [&] {
        return self.complete || (self.waiting == 0 && self.idle && !self.finished) ||
               self.written - self.read == std::ssize(self.ring);
    });
    if (self.failure) std::rethrow_exception(self.failure);
}

Progress GeneratorSource::pull(AudioView out) noexcept {
    Impl& self = *impl_;
    const Status status = check_views({}, out, 1, std::max(out.channels(), 1));
    if (status != Status::ok) return {.status = status};
    const FloatScope float_scope;
    // In this order, so that a complete source's count is its last.
    const bool complete = self.complete.load(std::memory_order_acquire);
    const Frames start = self.read.load(std::memory_order_relaxed);
    const Frames count =
        std::min(out.frames(), self.written.load(std::memory_order_acquire) - start);
    const bool has_gap = !complete && start + count > 0;
    if (out.type() == SampleType::float32) {
        self.fill<float>(out, start, count, has_gap);
    } else {
        self.fill<double>(out, start, count, has_gap);
    }
    if (has_gap) self.starved.fetch_add(out.frames() - count, std::memory_order_relaxed);
    self.read.store(start + count, std::memory_order_release);
    return {.produced = count};
}

SourceStats GeneratorSource::stats() const noexcept {
    const bool complete = impl_->complete;
    const Frames read = impl_->read, ready = impl_->written - read;
    return {ready, impl_->starved, impl_->waiting, complete && ready == 0};
}

}  // namespace sincline
