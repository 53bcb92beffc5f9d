#include "host/io/descriptor.hpp"

#include "host/io/file_error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace sincline::host {
namespace {

std::string scratch_folder() {
    const char* folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/// Whether to try a failed call again. Some parents hand down their pipes non-blocking.
bool can_retry(int fd, short event) {
    if (errno != EAGAIN) return errno == EINTR;
    pollfd request{.fd = fd, .events = event, .revents = 0};
    return poll(&request, 1, -1) >= 0 || errno == EINTR;
}

}  // namespace

std::string scratch_name(const std::string& name) {
    return name + " (its working copy in " + scratch_folder() + ")";
}

Descriptor::~Descriptor() {
    if (fd_ >= 0) close(fd_);
}

Descriptor Descriptor::scratch(const std::string& name) {
    std::string path = scratch_folder() + "/sincline-XXXXXX";
    Descriptor file{mkostemp(path.data(), O_CLOEXEC)};
    if (!file) throw FileError::from_errno(name, "cannot create");
    unlink(path.c_str());
    return file;
}

Descriptor Descriptor::copy_of(int fd) noexcept {
    return Descriptor{fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
}

std::size_t Descriptor::read_some(std::span<char> bytes, const std::string& name) const {
    for (;;) {
        const ssize_t count = ::read(fd_, bytes.data(), bytes.size());
        if (count >= 0) return static_cast<std::size_t>(count);
        if (!can_retry(fd_, POLLIN)) throw FileError::from_errno(name, "cannot read");
    }
}

std::size_t Descriptor::read_at(std::int64_t offset, std::span<char> bytes,
                                const std::string& name) const {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t count =
            pread(fd_, &bytes[done], bytes.size() - done, offset + static_cast<off_t>(done));
        if (count == 0) break;
        if (count > 0) {
            done += static_cast<std::size_t>(count);
        } else if (errno != EINTR) {
            throw FileError::from_errno(name, "cannot read");
        }
    }
    return done;
}

void Descriptor::write(std::string_view bytes, const std::string& name) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (!can_retry(fd_, POLLOUT)) {
            throw FileError::from_errno(name, "cannot write");
        }
    }
}

void Descriptor::write_at(std::int64_t offset, std::string_view bytes,
                          const std::string& name) const {
    while (!bytes.empty()) {
        const ssize_t count = pwrite(fd_, bytes.data(), bytes.size(), offset);
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
            offset += count;
        } else if (errno != EINTR) {
            throw FileError::from_errno(name, "cannot write");
        }
    }
}

void Descriptor::copy_rest_to(const Descriptor& target, const std::string& name,
                              const std::string& target_name) const {
    std::vector<char> buffer(1 << 16);
    while (const std::size_t count = read_some(buffer, name)) {
        target.write({buffer.data(), count}, target_name);
    }
}

}  // namespace sincline::host
