// A bank of int16 streams, 48 to 16 kHz at `high`, fed 10 ms packets at their real pace, with 1% of
// the streams replaced each second. The results stay where they are computed.
//
// A step's time runs from replacing streams until its result is finished. `staged` leaves out
// writing the packets, which a server's network threads do as they come; `pushed` counts it, on one
// thread and with a call for each packet.
#include <benchmark/benchmark.h>
#include <sincline/stream_bank.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <thread>

#include "engine/core/parallel.hpp"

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

    /// Returns how long it took.
    Milliseconds step() {
        auto start = Clock::now();
        for (owed_ += std::ssize(ids_); owed_ >= 10'000; owed_ -= 10'000) {
            StreamId& id = ids_[random_() % ids_.size()];
            bank_.remove(id);
            id = bank_.add({48'000});
        }
        if (staged_) {
            auto* staging = static_cast<std::int16_t*>(bank_.stage(ids_, packet));
            const auto before = Clock::now();
            network_.receive({staging, ids_.size() * packet});
            start += Clock::now() - before;
        } else {
            for (std::size_t i = 0; i < ids_.size(); ++i) {
                bank_.push(ids_[i], &audio_[i % 1'024 * packet], packet);
            }
        }
        const BankStep step = bank_.step();
        host_times.push_back(Milliseconds{Clock::now() - start}.count());
        step.audio.wait();
        return Clock::now() - start;
    }

    std::vector<double> host_times;  ///< Of each step, until the call returned.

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
    server.host_times.clear();
    std::vector<double> times;
    for (auto due = Clock::now(); state.KeepRunning();) {
        due = std::max(due + period, Clock::now());
        while (Clock::now() < due) continue;  // A server's thread has other work, and stays warm.
        times.push_back(server.step().count());
        state.SetIterationTime(times.back() / 1'000);
    }
    std::ranges::sort(times);
    std::ranges::sort(server.host_times);
    state.counters["host_p50_ms"] = server.host_times[times.size() / 2];
    state.counters["host_p99.9_ms"] = server.host_times[times.size() * 999 / 1'000];
    state.counters["p50_ms"] = times[times.size() / 2];
    state.counters["p99_ms"] = times[times.size() * 99 / 100];
    state.counters["p99.9_ms"] = times[times.size() * 999 / 1'000];
    state.counters["max_ms"] = times.back();
} catch (const BackendError& error) {
    state.SkipWithError(error.what());
}

bool register_all() {
    const auto add = [](Backend backend, bool staged, int streams, int steps) {
        const std::string kind = std::string{staged ? "staged/" : "pushed/"} + name(backend);
        benchmark::RegisterBenchmark(kind.c_str(), paced, backend, staged)
            ->Arg(streams)
            ->Iterations(steps)
            ->UseManualTime()
            ->Unit(benchmark::kMillisecond);
    };
    add(Backend::cuda, true, 65'536, 3'000);
    for (const int streams : {131'072, 196'608}) add(Backend::cuda, true, streams, 1'000);
    add(Backend::cuda, false, 32'768, 1'000);
    add(Backend::cpu, true, 2'048, 1'000);
    return true;
}

[[maybe_unused]] const bool registered = register_all();

}  // namespace
}  // namespace sincline::bench
