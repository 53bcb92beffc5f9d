#include "host/io/temporary_name.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <random>
#include <string>

namespace sincline::host {
namespace {

constexpr std::string_view prefix = ".sincline-";

/// A fixed table, since a signal handler can take no lock.
constinit std::array<std::atomic<const char*>, 256> live_names{};

void remove_all_and_die(int signal) {
    for (auto& slot : live_names) {
        if (const char* path = slot.exchange("")) unlink(path);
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
    path_ = folder / (std::string{prefix} + std::to_string(random()) + std::to_string(random()));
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
    // A handler on another thread that has taken the name still needs it, and ends the program.
    const char* own = path_.c_str();
    if (slot_ && !slot_->compare_exchange_strong(own, nullptr)) {
        for (;;) pause();
    }
}

bool TemporaryName::matches(std::string_view name) noexcept {
    return name.starts_with(prefix) && name.size() > prefix.size() &&
           name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

}  // namespace sincline::host
