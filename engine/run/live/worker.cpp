#include "engine/run/live/worker.hpp"

#include <concurrentqueue.h>

#include <algorithm>
#include <atomic>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/chain/joint_step.hpp"
#include "engine/core/float_scope.hpp"
#include "engine/core/os/threads.hpp"
#include "engine/core/os/wait.hpp"
#include "engine/core/shared_cache.hpp"
#include "engine/run/live/doorbell.hpp"

namespace sincline::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 1s;

struct Command {
    std::shared_ptr<WorkerChannel> channel;
    std::shared_ptr<std::atomic<bool>> detached;  // null to attach
};

}  // namespace

struct Worker::State {
    State(std::shared_ptr<Device> on, bool resident)
        : device{std::move(on)},
          queue{device->make_queue(resident)},
          work{resident                            ? Doorbell::WaitMode::poll
               : device->backend() == Backend::cpu ? Doorbell::WaitMode::sleep
                                                   : Doorbell::WaitMode::wake_early} {
        queue->watch_contention();
        channels.reserve(1024);
        stepping.reserve(1024);
    }

    void run() try {
        os::give_audio_priority();
        const FloatScope float_scope;
        while (!stopping.load(std::memory_order_acquire)) {
            work.wait([&] { queue->get_ready(); });
            obey_commands();
            while (step()) continue;
        }
    } catch (const std::exception&) {
        return;  // The engines see that it has ended, and go on without it.
    }

    void obey_commands() {
        for (Command command; commands.try_dequeue(command);) {
            if (!command.detached) {
                channels.push_back(std::move(command.channel));
                stepping.reserve(channels.capacity());
                continue;
            }
            // Let go first, so that the memory is freed by the thread that is waiting.
            std::erase(channels, command.channel);
            command.channel.reset();
            command.detached->store(true, std::memory_order_release);
        }
    }

    /// Joins each channel's waiting chunks into one step, and runs all channels together.
    /// Returns true if it left chunks, because a swap lies between.
    bool step() {
        bool more = false;
        stepping.clear();
        for (const auto& channel : channels) {
            Chunk chunk;
            for (channel->chunks_in_step = 0; const Chunk* next = channel->chunks.peek();) {
                if (channel->chunks_in_step > 0 && next->plan_set != chunk.plan_set) {
                    more = true;
                    break;
                }
                channel->chunks.try_dequeue(chunk);
                if (chunk.restart) channel->pipeline.restart(chunk.output.begin, chunk.start);
                ++channel->chunks_in_step;
            }
            if (channel->chunks_in_step == 0) continue;
            channel->plan_set = chunk.plan_set;
            channel->pipeline.use(chunk.plan_set);
            channel->pipeline.advance(chunk.output.end);
            stepping.push_back(&channel->pipeline);
        }
        if (stepping.empty()) return false;

        const auto submitted = Clock::now();
        const std::int64_t contended_before = queue->contended_ns();
        enqueue_together(stepping, *queue);
        const char* failure = queue->finish();
        const std::chrono::nanoseconds round_trip = Clock::now() - submitted;
        const std::int64_t contended = queue->contended_ns() - contended_before;
        for (const auto& channel : channels) {
            if (channel->chunks_in_step == 0) continue;
            channel->plan_set.release(channel->chunks_in_step);
            // There is room, as there are never more completions than chunks in flight.
            channel->completions.try_enqueue(
                {channel->pipeline.position(), channel->chunks_in_step, round_trip.count(),
                 contended, failure != nullptr ? failure : channel->pipeline.failure()});
        }
        queue->tidy();
        return more;
    }

    std::shared_ptr<Device> device;
    std::unique_ptr<Queue> queue;
    Doorbell work;
    std::vector<std::shared_ptr<WorkerChannel>> channels;
    std::vector<Pipeline*> stepping;  // of the channels that have work in this step
    moodycamel::ConcurrentQueue<Command> commands;
    std::atomic<bool> stopping{false};
    std::atomic<bool> ended{false};
};

std::shared_ptr<Worker> Worker::of(const std::shared_ptr<Device>& device, bool resident) {
    static SharedCache<std::tuple<const Device*, bool, int>, Worker> workers;
    // A dead one stays in the cache for as long as an engine holds it.
    for (int successor = 0;; ++successor) {
        auto worker = workers.get({device.get(), resident, successor},
                                  [&] { return std::make_shared<Worker>(device, resident); });
        if (worker->alive()) return worker;
    }
}

Worker::Worker(std::shared_ptr<Device> device, bool resident)
    : state_{std::make_shared<State>(std::move(device), resident)}, generation_{fork_generation()} {
    thread_ = std::make_unique<std::thread>();
    *thread_ = os::start_thread("sincline-worker", [state = state_] {
        os::run_to_end([&] { state->run(); }, state->ended);
    });
}

Worker::~Worker() {
    if (generation_ != fork_generation()) {
        // The thread is the parent's: it can be neither joined nor detached from here.
        [[maybe_unused]] const std::thread* abandoned = thread_.release();
        return;
    }
    state_->stopping.store(true, std::memory_order_release);
    wake();
    wait_until([&] { return !alive(); }, patience) ? thread_->join() : thread_->detach();
}

void Worker::attach(std::shared_ptr<WorkerChannel> channel) {
    if (!state_->commands.enqueue({std::move(channel), nullptr})) throw std::bad_alloc{};
    wake();
}

void Worker::detach(std::shared_ptr<WorkerChannel> channel) {
    if (!alive()) return;
    const auto detached = std::make_shared<std::atomic<bool>>(false);
    if (!state_->commands.enqueue({std::move(channel), detached})) return;
    wake();
    wait_until([&] { return detached->load(std::memory_order_acquire) || !alive(); }, patience);
}

void Worker::wake() noexcept {
    state_->work.ring();
}

bool Worker::alive() const noexcept {
    return !state_->ended.load(std::memory_order_acquire) && generation_ == fork_generation();
}

}  // namespace sincline::detail
