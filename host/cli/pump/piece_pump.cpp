#include "host/cli/pump/piece_pump.hpp"

#include "host/cli/pump/piece_reader.hpp"

#include <sincline/threads.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>

namespace sincline::host {
namespace {

/// Lets threads write their pieces in order.
class WriteOrder {
public:
    explicit WriteOrder(Frames position) : position_{position} {}

    /// False if the work has been given up.
    [[nodiscard]] bool wait_for(Frames position) {
        std::unique_lock lock{mutex_};
        changed_.wait(lock, [&] { return position_ == position || is_given_up_; });
        return !is_given_up_;
    }

    void pass_to(Frames position) {
        const std::scoped_lock lock{mutex_};
        position_ = position;
        changed_.notify_all();
    }

    void give_up() {
        const std::scoped_lock lock{mutex_};
        is_given_up_ = true;
        changed_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    Frames position_;
    bool is_given_up_ = false;
};

class Stopwatch {
public:
    /// Since the last call, or the start.
    double lap_seconds() {
        const Clock::time_point now = Clock::now();
        return std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point last_ = Clock::now();
};

/// What some pieces took.
struct Cost {
    Frames position = 0;         ///< In the input, after them.
    double frames = 0;           ///< Of output.
    double compute_seconds = 0;  ///< Divided among the threads.
    double file_seconds = 0;     ///< Of reading and writing.
};

class PiecePump {
public:
    PiecePump(AudioReader& reader, PieceRunner& runner, const TakePiece& take,
              const ProgressCallback& progress)
        : reader_{reader}, runner_{runner}, take_{take}, progress_{progress} {}

    /// Goes on to the end, or until `is_enough`. The pieces that are under way are then finished.
    Cost run(int threads, const std::function<bool(const Cost&)>& is_enough) {
        Cost cost;
        bool is_stopped = false;
        while (!pieces_.is_over() && !is_stopped) {
            is_stopped = follow(plan_pieces(reader_, runner_, threads), cost, is_enough);
        }
        return cost;
    }

    /// Whether computing the rest on the CPU would outlast its reading and writing by more than a
    /// GPU takes to start.
    [[nodiscard]] bool is_worth_a_gpu(const Cost& cpu) const {
        constexpr double least_measured_seconds = 0.1;
        constexpr double gpu_start_seconds = 1.5;
        const auto expected = static_cast<double>(reader_.info().expected_frames());
        // As a multiple of what is done. Input of no known length is taken to be half over.
        const double left = expected > 0 ? expected / static_cast<double>(cpu.position) - 1 : 1;
        return cpu.compute_seconds > least_measured_seconds &&
               (cpu.compute_seconds - cpu.file_seconds) * left > gpu_start_seconds;
    }

    /// Keeps it if it computes faster than the CPU did.
    void try_gpu(int device, const Cost& cpu) {
        const std::optional<Backend> backend =
            pieces_.is_over() ? std::nullopt : automatic_gpu(device);
        if (!backend) return;
        try {
            runner_.use_gpu({*backend, device}, false);
        } catch (const BackendError&) {
            return;
        }
        if (pieces_.lacks_history()) return runner_.use_cpu();
        // The first piece also starts it up.
        const auto one_piece = [](const Cost&) { return true; };
        run(1, one_piece);
        const Cost gpu = run(1, one_piece);
        const bool is_slower = gpu.compute_seconds * cpu.frames > cpu.compute_seconds * gpu.frames;
        if (is_slower || runner_.gpu_failure()) runner_.use_cpu();
    }

private:
    /// Until the plan no longer fits, too. Returns whether it was enough.
    bool follow(const PiecePlan& plan, Cost& cost,
                const std::function<bool(const Cost&)>& is_enough) {
        pieces_.follow(plan);
        const int computing = runner_.has_state() ? 1 : plan.threads;
        WriteOrder order{pieces_.done_frames()};
        std::mutex reading;
        std::atomic<bool> is_stopping = false;
        run_on_threads(plan.threads, [&](int thread) {
            const SampleBuffer output{runner_.chain().type(), runner_.chain().output.channels,
                                      plan.output_frames};
            const std::span room = output.span(0, plan.output_frames);
            // It outlasts a failure, so that no other thread goes on from a stale state.
            std::unique_lock lock{reading};
            try {
                for (; !is_stopping; lock.lock()) {
                    Stopwatch watch;
                    const std::optional<Piece> piece = pieces_.next(thread);
                    // With state, the next piece is known only once this one has been computed.
                    if (!runner_.has_state()) lock.unlock();
                    if (!piece) return;
                    const double read_seconds = watch.lap_seconds();
                    const Array result = runner_.run(*piece, {room.data(), room.size_bytes()});
                    if (lock) lock.unlock();
                    const double compute_seconds = watch.lap_seconds();

                    if (!order.wait_for(piece->output.first)) return;
                    watch.lap_seconds();
                    take_(result.view());
                    cost.position =
                        piece->place.first + std::ssize(piece->input) / runner_.frame_bytes();
                    progress_(cost.position);
                    cost.frames += static_cast<double>(piece->output.frames);
                    cost.compute_seconds += compute_seconds / computing;
                    cost.file_seconds += read_seconds + watch.lap_seconds();
                    if (is_enough(cost)) is_stopping = true;
                    order.pass_to(end_of(piece->output));
                }
            } catch (...) {
                is_stopping = true;
                order.give_up();
                throw;
            }
        });
        return is_stopping;
    }

    AudioReader& reader_;
    PieceRunner& runner_;
    const TakePiece& take_;
    const ProgressCallback& progress_;
    PieceReader pieces_{reader_, runner_};
};

}  // namespace

void pump_pieces(AudioReader& reader, PieceRunner& runner, int threads,
                 std::optional<int> spare_gpu, const TakePiece& take,
                 const ProgressCallback& progress) {
    PiecePump pump{reader, runner, take, progress};
    if (spare_gpu) {
        const auto is_worth_a_gpu = [&](const Cost& cost) { return pump.is_worth_a_gpu(cost); };
        pump.try_gpu(*spare_gpu, pump.run(threads, is_worth_a_gpu));
    }
    pump.run(threads, [](const Cost&) { return false; });
}

}  // namespace sincline::host
