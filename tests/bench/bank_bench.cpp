// A bank of int16 streams, 48 to 16 kHz at `high`, fed 10 ms packets at their real pace, with 1% of
// the streams replaced each second. The results stay where they are computed.
//
// A step's time runs from the last packet's arrival, through replacing streams, until the result is
// finished. `intake` is what the same thread spends before that: in one call of stage(), whose
// memory other threads then fill, or in one push() of all packets, which lie in any order. The two
// together must fit the period.
#include <benchmark/benchmark.h>
#include <sincline/batch.hpp>
#include <sincline/stream_bank.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>
#include <utility>

#include "engine/core/parallel.hpp"
#include "tests/bench/given_loads.hpp"

namespace sincline::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::chrono::milliseconds period{10};
constexpr Frames packet = 480;
constexpr int warm_up_steps = 20;

/// Threads that write packets, and live as long as a server's would.
class Network {
public:
    explicit Network(std::span<const std::int16_t> audio) : audio_{audio} {
        for (int i = 1; i < detail::thread_count(0) - 2; ++i) {
            threads_.emplace_back([this](const std::stop_token& stop) {
                for (int round = 0; round_.wait(round), !stop.stop_requested(); ++round) write();
            });
        }
    }
    Network(const Network&) = delete;
    Network& operator=(const Network&) = delete;
    ~Network() {
        for (std::jthread& thread : threads_) thread.request_stop();
        ++round_;
        round_.notify_all();
    }

    void receive(std::span<std::int16_t> staging) {
        staging_ = staging;
        next_ = 0;
        busy_ = std::ssize(threads_) + 1;
        ++round_;
        round_.notify_all();
        write();
        while (busy_ > 0) continue;
    }

private:
    void write() {
        for (std::size_t at = 0; (at = next_.fetch_add(audio_.size())) < staging_.size();) {
            std::copy_n(audio_.data(), std::min(audio_.size(), staging_.size() - at),
                        &staging_[at]);
        }
        --busy_;
    }

    std::span<const std::int16_t> audio_;
    std::span<std::int16_t> staging_;
    std::atomic<std::size_t> next_{0};
    std::atomic<std::ptrdiff_t> busy_{0};
    std::atomic<int> round_{0};
    std::vector<std::jthread> threads_;
};

struct Load {
    Backend backend;
    bool staged = true;
    bool features = false;  ///< A high-pass and Whisper's.
    int late_percent = 0;   ///< So many packets miss their step, and come with the next.
    bool outward = false;
};

BankConfig config_for(const Load& load) {
    const ChainSpec chain{{fx::Filter{FilterKind::highpass, 80}, fx::Mel{MelRecipe::whisper()}}};
    return {.location = {load.backend}, .chain = load.features ? chain : ChainSpec{}};
}

class Server {
public:
    Server(const Load& load, std::int64_t streams)
        : load_{load},
          bank_{config_for(load)},
          ids_(streams),
          audio_(packet * (load.staged ? 1'024 : streams)) {
        for (StreamId& id : ids_) id = bank_.add({48'000});
        for (std::int16_t& sample : audio_) sample = static_cast<std::int16_t>(random_());
        if (!load.staged) std::ranges::shuffle(ids_, random_);
    }

    struct Times {
        double intake, step;  // in milliseconds
    };

    Times step() {
        if (!load_.staged) gather_packets();
        const auto start = Clock::now();
        void* staging = load_.staged ? bank_.stage(ids_, packet) : nullptr;
        if (!load_.staged) bank_.push(senders_, samples_, frames_);
        const Milliseconds intake = Clock::now() - start;
        if (load_.staged)
            network_.receive({static_cast<std::int16_t*>(staging), ids_.size() * packet});

        const auto arrived = Clock::now();
        for (owed_ += std::ssize(ids_); owed_ >= 10'000; owed_ -= 10'000) {
            StreamId& id = ids_[random_() % ids_.size()];
            bank_.remove(id);
            id = bank_.add({48'000});
        }
        bank_.step().audio.wait();
        return {intake.count(), Milliseconds{Clock::now() - arrived}.count()};
    }

private:
    /// A server's network code would have these lists.
    void gather_packets() {
        senders_.clear(), samples_.clear();
        const auto send = [&](std::size_t i) {
            senders_.push_back(ids_[i]);
            samples_.push_back(&audio_[i * packet]);
        };
        for (const std::size_t i : std::exchange(late_, {})) send(i);
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            const bool late =
                load_.late_percent > 0 && std::cmp_less(random_() % 100, load_.late_percent);
            late ? late_.push_back(i) : send(i);
        }
        frames_.resize(senders_.size(), packet);
    }

    Load load_;
    StreamBank bank_;
    std::vector<StreamId> ids_, senders_;
    std::vector<const void*> samples_;
    std::vector<Frames> frames_;
    std::vector<std::size_t> late_;
    std::vector<std::int16_t> audio_;
    Network network_{audio_};
    std::mt19937 random_;
    std::int64_t owed_ = 0;
};

/// Every stream speaks without pause: from 24 kHz on the device to µ-law at 8 kHz, in 10 ms
/// packets. Each step, a hundredth of them get their next second.
class OutwardServer {
public:
    OutwardServer(const Load& load, std::int64_t streams)
        : bank_{{.out_rate = 8'000,
                 .type = SampleType::mulaw,
                 .backend = load.backend,
                 .packet_seconds = 0.01}},
          ids_(streams) {
        for (StreamId& id : ids_) id = bank_.add({24'000, SampleType::float32});
        std::vector<float> second(24'000);
        std::ranges::generate(second, [random = std::mt19937{}]() mutable {
            return static_cast<float>(random()) * 0x1p-33F;
        });
        const Clip clip{{second.data(), SampleType::float32, streams / bursts, 24'000, 0},
                        Scale{1}};
        speech_ = BatchResampler{}.run({&clip, 1}, {.location = Location{load.backend}})[0];
        for (int burst = 0; burst < bursts; ++burst) speak();
    }

    Server::Times step() {
        const auto start = Clock::now();
        speak();
        const auto spoken = Clock::now();
        benchmark::DoNotOptimize(bank_.step().audio.host_data());
        return {Milliseconds{spoken - start}.count(), Milliseconds{Clock::now() - spoken}.count()};
    }

private:
    static constexpr int bursts = 100;

    void speak() {
        const auto count = static_cast<std::size_t>(speech_.view().rows);
        bank_.push(std::span{ids_}.subspan(next_++ % bursts * count, count), speech_.view());
    }

    StreamBank bank_;
    std::vector<StreamId> ids_;
    Array speech_;
    std::size_t next_ = 0;
};

template <class Served>
void paced(benchmark::State& state, Load load) try {
    Served server{load, state.range(0)};
    for (int step = 0; step < warm_up_steps; ++step) server.step();
    std::vector<double> steps, wholes;
    const auto began = Clock::now();
    for (auto due = Clock::now(); state.KeepRunning();) {
        due = std::max(due + period, Clock::now());
        while (Clock::now() < due) continue;  // A server's thread has other work, and stays warm.
        const Server::Times times = server.step();
        steps.push_back(times.step);
        wholes.push_back(times.intake + times.step);
        state.SetIterationTime(times.step / 1'000);
    }
    const auto report = [&](const std::string& name, std::vector<double>& times) {
        std::ranges::sort(times);
        state.counters[name + "_p50_ms"] = times[times.size() / 2];
        state.counters[name + "_p999_ms"] = times[times.size() * 999 / 1'000];
    };
    // It is longer than the period if the packets could not be written in time.
    state.counters["pace_ms"] = Milliseconds{Clock::now() - began}.count() / std::ssize(steps);
    report("step", steps);
    report("whole", wholes);
    state.counters["late_steps"] = static_cast<double>(std::ranges::count_if(
        wholes, [](double time) { return time > Milliseconds{period}.count(); }));
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

void add_named(const std::string& name, Load load, int streams, int steps) {
    benchmark::RegisterBenchmark(name.c_str(), load.outward ? paced<OutwardServer> : paced<Server>,
                                 load)
        ->Arg(streams)
        ->Iterations(steps)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
}

void add_given(const std::string& name, std::istream& fields) {
    int streams = 0;
    fields >> streams;
    add_named(name + "/sincline", {Backend::cpu}, streams, 5);
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    add_named("staged/cuda", {Backend::cuda}, 65'536, 1'000);
    add_named("staged/cuda", {Backend::cuda}, 250'000, 6'000);
    add_named("features/cuda", {.backend = Backend::cuda, .features = true}, 100'000, 1'000);
    add_named("pushed/cuda", {Backend::cuda, false}, 100'000, 1'000);
    add_named("late/cuda", {Backend::cuda, false, false, 2}, 100'000, 1'000);
    add_named("outward/cuda", {.backend = Backend::cuda, .outward = true}, 30'000, 1'000);
    add_named("staged/cpu", {Backend::cpu}, 2'048, 1'000);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
