#include "host/os/files.hpp"

#include "host/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

namespace sincline::host::os {
namespace {

FileStatus status_from(const struct stat& status) noexcept {
    using enum FileStatus::Kind;
    return {.kind = S_ISREG(status.st_mode)   ? file
                    : S_ISDIR(status.st_mode) ? folder
                                              : other,
            .size = status.st_size,
            .device = static_cast<std::uint64_t>(status.st_dev),
            .number = status.st_ino,
            .modified = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
            .changed = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

/// Some parents hand down their pipes non-blocking.
template <class Call>
std::int64_t retried(int fd, short event, Call call) noexcept {
    for (;;) {
        const ssize_t count = call();
        if (count >= 0 || (errno != EINTR && errno != EAGAIN)) return count;
        pollfd request{.fd = fd, .events = event, .revents = 0};
        if (errno == EAGAIN && poll(&request, 1, -1) < 0 && errno != EINTR) return -1;
    }
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? std::optional{status_from(status)} : std::nullopt;
}

std::optional<FileStatus> status_of(int fd) noexcept {
    struct stat status{};
    return fstat(fd, &status) == 0 ? std::optional{status_from(status)} : std::nullopt;
}

bool is_writable(const std::string& path) {
    return access(path.c_str(), W_OK) == 0;
}

int open(const std::string& path, Opening how) {
    const int flags = how == Opening::read    ? O_RDONLY
                      : how == Opening::write ? O_WRONLY
                                              : O_RDWR | O_CREAT | O_APPEND;
    return ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY,
                  how == Opening::private_log ? 0600 : 0666);
}

int open_null_device() {
    return open("/dev/null", Opening::write);
}

std::string scratch_folder() {
    const std::string folder = environment("TMPDIR");
    return folder.empty() ? "/tmp" : folder;
}

int open_scratch() {
    std::string path = scratch_folder() + "/sincline-XXXXXX";
    const int fd = mkostemp(path.data(), O_CLOEXEC);
    if (fd >= 0) unlink(path.c_str());
    return fd;
}

int duplicate(int fd) noexcept {
    return fcntl(fd, F_DUPFD_CLOEXEC, standard_error + 1);
}

bool duplicate_as(int fd, int target) noexcept {
    return dup2(fd, target) >= 0;
}

bool close(int fd) noexcept {
    return ::close(fd) == 0;
}

std::int64_t read(int fd, std::span<char> bytes) noexcept {
    return retried(fd, POLLIN, [&] { return ::read(fd, bytes.data(), bytes.size()); });
}

std::int64_t read_at(int fd, std::int64_t offset, std::span<char> bytes) noexcept {
    return retried(fd, POLLIN, [&] { return pread(fd, bytes.data(), bytes.size(), offset); });
}

std::int64_t write(int fd, std::string_view bytes) {
    return append(fd, bytes);
}

std::int64_t write_at(int fd, std::int64_t offset, std::string_view bytes) noexcept {
    return retried(fd, POLLOUT, [&] { return pwrite(fd, bytes.data(), bytes.size(), offset); });
}

std::int64_t append(int log, std::string_view bytes) noexcept {
    return retried(log, POLLOUT, [&] { return ::write(log, bytes.data(), bytes.size()); });
}

std::int64_t seek(int fd, std::int64_t offset, int from) noexcept {
    return lseek(fd, offset, from);
}

bool truncate(int fd, std::int64_t size) noexcept {
    return ftruncate(fd, size) == 0;
}

bool only_appends(int fd) noexcept {
    return (fcntl(fd, F_GETFL) & O_APPEND) != 0;
}

bool try_lock(int fd) noexcept {
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool is_fault_of_disk(int code) noexcept {
    return code == ENOSPC || code == EDQUOT || code == EROFS;
}

}  // namespace sincline::host::os
