#include "plugins/core/fork_hooks.hpp"

#include "host/os/process.hpp"

#include <mutex>
#include <utility>
#include <vector>

namespace sincline::plugin {
namespace {

using Calls = ForkHooks::Calls;

std::mutex mutex;  // held across fork()

/// Never destroyed, since a host may unload its plugins after our statics have gone.
std::vector<const Calls*>& hooks() {
    static auto* const all = new std::vector<const Calls*>;
    return *all;
}

void call_all(std::function<void()> Calls::* call) noexcept {
    for (const Calls* calls : hooks()) (calls->*call)();
}

}  // namespace

ForkHooks::ForkHooks(Calls calls) : calls_{std::move(calls)} {
    [[maybe_unused]] static const bool watching =
        (host::os::on_fork([] { mutex.lock(), call_all(&Calls::before); },
                           [] { call_all(&Calls::in_parent), mutex.unlock(); },
                           [] { call_all(&Calls::in_child), mutex.unlock(); }),
         true);
    const std::scoped_lock lock{mutex};
    hooks().push_back(&calls_);
}

ForkHooks::~ForkHooks() {
    const std::scoped_lock lock{mutex};
    std::erase(hooks(), &calls_);
}

}  // namespace sincline::plugin
