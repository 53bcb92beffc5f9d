#include "host/io/temporary_name.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <random>
#include <string>

namespace sincline::host {
namespace {

/// A fixed table, since a signal handler can take no lock.
constinit std::array<std::atomic<const char*>, 256> live_names{};

void remove_all_and_die(int signal) {
    for (const auto& slot : live_names) {
        if (const char* path = slot.load()) unlink(path);
    }
    // The default action is back, so the parent learns what ended us.
    if (raise(signal) != 0) _exit(128 + signal);
}

void install_handlers() {
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        struct sigaction action{};
        // What nohup has ignored stays ignored.
        if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
        action.sa_handler = remove_all_and_die;
        action.sa_flags = static_cast<int>(SA_RESETHAND);
        sigaction(signal, &action, nullptr);
    }
}

}  // namespace

TemporaryName::TemporaryName(const std::filesystem::path& folder) {
    static std::once_flag once;
    std::call_once(once, install_handlers);

    std::random_device random;
    path_ = folder / (".sincline-" + std::to_string(random()) + std::to_string(random()));
    for (auto& slot : live_names) {
        const char* empty = nullptr;
        if (slot.compare_exchange_strong(empty, path_.c_str())) {
            slot_ = &slot;
            break;
        }
    }
}

TemporaryName::~TemporaryName() {
    unlink(path_.c_str());
    if (slot_) slot_->store(nullptr);
}

}  // namespace sincline::host
