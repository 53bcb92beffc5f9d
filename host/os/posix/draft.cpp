#include "host/os/draft.hpp"

#include "host/os/files.hpp"
#include "host/os/posix/draft_names.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <tuple>
#include <utility>

namespace sincline::host::os {
namespace {

/// A fixed table, since a signal handler can take no lock.
constinit std::array<std::atomic<const char*>, 256> live_names{};

std::string proc_path(int fd) {
    return "/proc/self/fd/" + std::to_string(fd);
}

/// It leaves nothing behind, even after SIGKILL. Only Linux has them, and naming one needs /proc.
int open_nameless([[maybe_unused]] const std::filesystem::path& folder,
                  [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
    const int fd = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (fd < 0 || access(proc_path(fd).c_str(), F_OK) == 0) return fd;
    close(fd);
#endif
    return -1;
}

/// Best effort: only root can give a file away, and some file systems have no permissions.
void copy_permissions(const struct stat& old, int fd) {
    if (fchown(fd, old.st_uid, old.st_gid) != 0) {
        std::ignore = fchown(fd, static_cast<uid_t>(-1), old.st_gid);
    }
    fchmod(fd, old.st_mode & 0777);
}

}  // namespace

void remove_named_drafts() noexcept {
    for (auto& slot : live_names) {
        if (const char* path = slot.exchange("")) unlink(path);
    }
}

/// It creates nothing, and removes the file of that name if there still is one.
class Draft::Name {
public:
    explicit Name(std::filesystem::path path) : path_{std::move(path)} {
        for (auto& slot : live_names) {
            const char* empty = nullptr;
            if (slot.compare_exchange_strong(empty, c_str())) {
                slot_ = &slot;
                break;
            }
        }
    }

    ~Name() {
        unlink(c_str());
        // A handler on another thread that has taken the name still needs it, and ends the program.
        const char* own = c_str();
        if (slot_ && !slot_->compare_exchange_strong(own, nullptr)) {
            for (;;) pause();
        }
    }
    Name(const Name&) = delete;
    Name& operator=(const Name&) = delete;

    [[nodiscard]] const char* c_str() const noexcept { return path_.c_str(); }

private:
    std::filesystem::path path_;
    std::atomic<const char*>* slot_ = nullptr;
};

Draft::Draft(std::filesystem::path target) : target_{std::move(target)} {}
Draft::~Draft() = default;

int Draft::create() {
    struct stat old{};
    const bool exists = stat(target_.c_str(), &old) == 0;
    const mode_t mode = exists ? 0600 : 0666;
    int fd = open_nameless(folder(), mode);
    if (fd < 0) {
        name_ = std::make_unique<Name>(random_path());
        fd = ::open(name_->c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    }
    if (fd >= 0 && exists) copy_permissions(old, fd);
    return fd;
}

/// Network file systems report a full disk only when a descriptor is closed.
bool Draft::settle(int fd) noexcept {
    return close(duplicate(fd));
}

const char* Draft::put_in_place(int fd) {
    // Waiting for the disk is worth its time only where a power cut could cost the old file.
    if (access(target_.c_str(), F_OK) == 0 && fsync(fd) != 0 && errno != EINVAL)
        return "cannot write";
    if (!name_) {
        const auto link_as = [self = proc_path(fd)](const char* path) {
            return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
        };
        if (link_as(target_.c_str())) return nullptr;
        name_ = std::make_unique<Name>(random_path());
        if (!link_as(name_->c_str())) return "cannot create";
    }
    return std::rename(name_->c_str(), target_.c_str()) == 0 ? nullptr : "cannot replace";
}

}  // namespace sincline::host::os
