#include "engine/core/os/cpu_limits.hpp"

#include <sincline/threads.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <fstream>

#include "engine/core/os/process.hpp"
#include "engine/core/os/threads.hpp"

namespace sincline {

using namespace detail;

namespace {

constinit std::atomic<int> callers_limit{0};

/// A group with no quota has "max" there in version 2, and -1 in version 1.
std::optional<int> quota_in(const std::string& group, bool version_2) {
    std::int64_t quota = 0, period = 0;
    if (version_2) {
        std::ifstream{group + "/cpu.max"} >> quota >> period;
    } else {
        std::ifstream{group + "/cpu.cfs_quota_us"} >> quota;
        std::ifstream{group + "/cpu.cfs_period_us"} >> period;
    }
    if (quota <= 0 || period <= 0) return {};
    return static_cast<int>(std::min<std::int64_t>((quota - 1) / period + 1, max_threads));
}

/// Kept, as files are slow to read and another thread may be changing the environment. A forked
/// worker is often given settings of its own, so it reads them again.
int process_limit() noexcept {
    static constinit std::atomic<int> limit{max_threads}, read_in{-1};
    if (read_in == fork_generation()) return limit;
    int found = max_threads;
    try {
        found = openmp_threads(os::environment("OMP_NUM_THREADS")).value_or(max_threads);
        found = std::min(found, cpu_quota().value_or(max_threads));
    } catch (const std::exception&) {
        return found;  // Out of memory; the next call tries again.
    }
    limit = found;
    read_in = fork_generation();
    return found;
}

}  // namespace

std::optional<int> detail::cpu_quota(const std::string& root) {
    std::optional<int> least;
    std::ifstream groups{root + "/proc/self/cgroup"};
    // Each line is number:controllers:path, and version 2 names no controllers.
    for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                                std::getline(groups, controllers, ':') &&
                                                std::getline(groups, path);) {
        const bool version_2 = controllers.empty();
        if (!version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
        const std::string mount = root + (version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
        // A container may be told its path on the host, yet have its own group as the top.
        for (std::size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
            path.resize(end);
            const std::optional<int> quota = quota_in(mount + path, version_2);
            if (quota && (!least || *quota < *least)) least = quota;
        }
    }
    return least;
}

std::optional<int> detail::openmp_threads(const std::string& value) noexcept {
    char* end = nullptr;
    const long threads = std::strtol(value.c_str(), &end, 10);
    if (threads < 1 || (*end != '\0' && *end != ',' && *end != ' ')) return {};
    return static_cast<int>(std::min<long>(threads, max_threads));
}

int default_threads() noexcept {
    const int most = callers_limit;
    return std::min(
        {std::max(os::usable_cores(), 1), process_limit(), most > 0 ? most : max_threads});
}

void limit_default_threads(int most) noexcept {
    callers_limit = most;
}

}  // namespace sincline
