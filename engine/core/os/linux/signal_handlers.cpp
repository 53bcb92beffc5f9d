#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <vector>

#include "engine/core/os/library.hpp"

namespace sincline::detail::os {
namespace {

/// Not those of faults, which a driver may need: PoCL's kernels can divide by zero.
constexpr std::array kept_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ};

using LoadAddresses = std::vector<ElfW(Addr)>;

LoadAddresses loaded_libraries() {
    LoadAddresses found;
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* list) {
            static_cast<LoadAddresses*>(list)->push_back(library->dlpi_addr);
            return 0;
        },
        &found);
    return found;
}

bool is_handled_outside(int signal, const LoadAddresses& libraries) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    Dl_info symbol{};
    void* library = nullptr;
    return dladdr1(reinterpret_cast<void*>(action.sa_handler), &symbol, &library,
                   RTLD_DL_LINKMAP) != 0 &&
           std::ranges::count(libraries, static_cast<link_map*>(library)->l_addr) == 0;
}

}  // namespace

void keeping_signal_handlers(const std::function<void()>& load) {
    const LoadAddresses libraries = loaded_libraries();
    std::array<struct sigaction, kept_signals.size()> before{};
    for (std::size_t i = 0; i < before.size(); ++i) sigaction(kept_signals[i], nullptr, &before[i]);
    load();
    // Any other change is the host's own, made meanwhile on another thread.
    for (std::size_t i = 0; i < before.size(); ++i) {
        if (is_handled_outside(kept_signals[i], libraries))
            sigaction(kept_signals[i], &before[i], nullptr);
    }
}

}  // namespace sincline::detail::os
