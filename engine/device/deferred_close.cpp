#include "engine/device/deferred_close.hpp"

#include <list>
#include <mutex>
#include <utility>

#include "engine/core/os/wait.hpp"
#include "engine/core/shared_cache.hpp"

namespace sincline::detail {
namespace {

struct Deferred {
    std::shared_ptr<Runtime> runtime;
    FencePointer last_work;

    [[nodiscard]] bool is_over() const try {
        return last_work->passed();
    } catch (const BackendError&) {
        return true;  // A failed device works no more.
    }
};

/// Guarded by cache_mutex(). Never destroyed: a driver may have shut down before we do.
std::list<Deferred>& deferred() {
    static constinit std::list<Deferred>* all = nullptr;
    if (all == nullptr) all = new std::list<Deferred>;
    return *all;
}

/// Devices are asked and closed outside the lock, which closing takes.
void keep_the_busy(std::list<Deferred> all, const Runtime* in_use) {
    {
        const std::scoped_lock lock{cache_mutex()};
        all.splice(all.end(), deferred());
    }
    all.remove_if(
        [&](const Deferred& entry) { return entry.runtime.get() == in_use || entry.is_over(); });
    const std::scoped_lock lock{cache_mutex()};
    deferred().splice(deferred().end(), all);
}

}  // namespace

void defer_close(std::shared_ptr<Runtime> runtime, FencePointer last_work) {
    std::list<Deferred> one;
    one.push_back({std::move(runtime), std::move(last_work)});
    // Even on an idle stream, a new fence takes a moment to pass.
    wait_until([&] { return one.front().is_over(); }, std::chrono::milliseconds{2});
    keep_the_busy(std::move(one), nullptr);
}

void close_deferred(const Runtime& in_use) {
    keep_the_busy({}, &in_use);
}

}  // namespace sincline::detail
