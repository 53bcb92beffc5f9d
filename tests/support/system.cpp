#include "tests/support/system.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <cstdlib>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "engine/core/os/process.hpp"

namespace sincline::test {

std::filesystem::path temporary_path(const std::string& name) {
    return std::filesystem::temp_directory_path() /
           (name + "-" + std::to_string(detail::os::process_id()));
}

std::size_t heap_bytes() {
#ifdef __GLIBC__
    return mallinfo2().uordblks == 0 ? 0 : mallinfo2().uordblks + mallinfo2().hblkhd;
#else
    return 0;
#endif
}

#ifdef _WIN32

void set_environment(const char* name, const std::string& value) {
    _putenv_s(name, value.c_str());
}

void end_thread() {
    ExitThread(0);
}

const bool can_fork = false;

bool holds_in_child(const std::function<bool()>&) {
    return false;
}

#else

void set_environment(const char* name, const std::string& value) {
    setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

void end_thread() {
    pthread_exit(nullptr);
}

const bool can_fork = true;

bool holds_in_child(const std::function<bool()>& work) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(work() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

#endif

}  // namespace sincline::test
