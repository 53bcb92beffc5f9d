#include "host/os/process.hpp"

#include "host/os/files.hpp"
#include "host/os/posix/draft_names.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>
#if __has_include(<malloc.h>)
#include <malloc.h>
#endif

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <tuple>

namespace sincline::host::os {
namespace {

constexpr int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

bool is_ignored(int signal) noexcept {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

void handle_once(int signal, void (*handler)(int)) noexcept {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    sigaction(signal, &action, nullptr);
}

}  // namespace

void prepare_process() {
    // Otherwise a file could become descriptor 2, and have warnings written into it. Each is
    // opened the wrong way round, so that using it still fails.
    for (const int fd : {standard_input, standard_output, standard_error}) {
        if (fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == standard_input ? O_WRONLY : O_RDONLY);
    }
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
    for (const int signal : stop_signals) {
        if (is_ignored(signal)) continue;  // As nohup asks.
        handle_once(signal, [](int caught) {
            remove_named_drafts();
            // The default action is back, so the parent learns what ended us.
            if (raise(caught) != 0) _exit(128 + caught);
        });
    }
}

void prepare_for_many_files() {
#ifdef M_TRIM_THRESHOLD
    // Otherwise each file's buffers go back to the system, and the next must fault them in anew.
    mallopt(M_TRIM_THRESHOLD, 16 << 20);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
    mallopt(M_MMAP_THRESHOLD, 4 << 20);   // NOLINT(concurrency-mt-unsafe)
#endif
    // Each thread has a few files open, and the usual limit of 1,024 is soft.
    if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 1 << 14));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

void on_stop_request(void (*handler)()) {
    static void (*given)() = nullptr;
    given = handler;
    for (const int signal : stop_signals) {
        if (signal != SIGHUP || !is_ignored(signal)) handle_once(signal, [](int) { given(); });
    }
}

std::int64_t physical_memory_bytes() noexcept {
    return std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr ? value : "";
}

std::filesystem::path settings_folder() {
    if (std::filesystem::path own = environment("XDG_CONFIG_HOME"); own.is_absolute()) return own;
    const std::filesystem::path home = environment("HOME");
    return home.is_absolute() ? home / ".config" : "";
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
    pthread_atfork(before, in_parent, in_child);
}

Library::Library(const std::string& name, int version, bool is_lazy) {
#ifdef __APPLE__
    file_ = "lib" + name + "." + std::to_string(version) + ".dylib";
    // The loader does not look where Homebrew puts them.
    if (const std::string brewed = "/opt/homebrew/lib/" + file_; access(brewed.c_str(), R_OK) == 0)
        file_ = brewed;
#else
    file_ = "lib" + name + ".so." + std::to_string(version);
#endif
    handle_ = dlopen(file_.c_str(), is_lazy ? RTLD_LAZY : RTLD_NOW);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it is kept for each thread.
    if (handle_ == nullptr) failure_ = dlerror();
}

void* Library::find(const char* symbol) const noexcept {
    return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

}  // namespace sincline::host::os
