// A bank of int16 streams, 48 to 16 kHz at `high`, fed 10 ms packets at their real pace, with 1% of
// the streams replaced each second. The results stay where they are computed.
//
// A step's time runs from the last packet's arrival, through replacing streams, until the result is
// finished. `intake` is what the same thread spends before that: in one call of stage(), whose
// memory other threads then fill, or in a push() for each packet. The two together must fit the
// period.
#include <benchmark/benchmark.h>
#include <sincline/stream_bank.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>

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
        for (int i = 1; i < std::min(detail::thread_count(0), 6); ++i) {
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

class Server {
public:
    Server(Backend backend, std::int64_t streams, bool staged)
        : bank_{{.location = {backend}}}, ids_(streams), audio_(packet * 1'024), staged_{staged} {
        for (StreamId& id : ids_) id = bank_.add({48'000});
        for (std::int16_t& sample : audio_) sample = static_cast<std::int16_t>(random_());
    }

    struct Times {
        double intake, step;  // in milliseconds
    };

    Times step() {
        const auto start = Clock::now();
        void* staging = staged_ ? bank_.stage(ids_, packet) : nullptr;
        for (std::size_t i = 0; !staged_ && i < ids_.size(); ++i) {
            bank_.push(ids_[i], &audio_[i % 1'024 * packet], packet);
        }
        const Milliseconds intake = Clock::now() - start;
        if (staged_) network_.receive({static_cast<std::int16_t*>(staging), ids_.size() * packet});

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
    StreamBank bank_;
    std::vector<StreamId> ids_;
    std::vector<std::int16_t> audio_;
    Network network_{audio_};
    std::mt19937 random_;
    std::int64_t owed_ = 0;
    bool staged_;
};

void paced(benchmark::State& state, Backend backend, bool staged) try {
    Server server{backend, state.range(0), staged};
    for (int step = 0; step < warm_up_steps; ++step) server.step();
    std::vector<double> steps, wholes;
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
    report("step", steps);
    report("whole", wholes);
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

void add_named(const std::string& name, Backend backend, bool staged, int streams, int steps) {
    benchmark::RegisterBenchmark(name.c_str(), paced, backend, staged)
        ->Arg(streams)
        ->Iterations(steps)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
}

void add_given(const std::string& name, std::istream& fields) {
    int streams = 0;
    fields >> streams;
    add_named(name + "/sincline", Backend::cpu, true, streams, 5);
}

bool register_all() {
    if (add_given_loads(add_given)) return true;
    const auto add = [](Backend backend, bool staged, int streams, int steps) {
        const std::string kind = std::string{staged ? "staged/" : "pushed/"} + name(backend);
        add_named(kind, backend, staged, streams, steps);
    };
    add(Backend::cuda, true, 65'536, 3'000);
    for (const int streams : {131'072, 163'840}) add(Backend::cuda, true, streams, 1'000);
    add(Backend::cuda, false, 16'384, 1'000);
    add(Backend::cpu, true, 2'048, 1'000);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
