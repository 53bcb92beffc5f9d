#include "host/io/output_file.hpp"

#include "host/io/file_error.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

namespace sincline::host {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const std::string& path) {
    return path == "-" || path == "/dev/stdout";
}

/// A link stays a link: the file that it names is replaced, or made.
fs::path follow_links(fs::path path) {
    constexpr int max_links = 40;  // As in the kernel.
    for (int step = 0; step < max_links; ++step) {
        std::error_code not_a_link;
        const fs::path next = fs::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

fs::path folder_of(const fs::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

std::string proc_path(const Descriptor& file) {
    return "/proc/self/fd/" + std::to_string(file.get());
}

/// Best effort: only root can give a file away, and some file systems have no permissions.
void copy_permissions(const struct stat& old, const Descriptor& file) {
    if (fchown(file.get(), old.st_uid, old.st_gid) != 0) {
        std::ignore = fchown(file.get(), static_cast<uid_t>(-1), old.st_gid);
    }
    fchmod(file.get(), old.st_mode & 0777);
}

}  // namespace

bool OutputFile::is_stream(const std::string& path) {
    struct stat status{};
    return is_standard_output(path) || (stat(path.c_str(), &status) == 0 &&
                                        !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

std::string OutputFile::name_of(const std::string& path) {
    return path == "-" ? "standard output" : path;
}

OutputFile::OutputFile(const std::string& path) : name_{name_of(path)} {
    if (is_stream(path)) {
        open_stream(path);
    } else {
        target_ = follow_links(path);
        open_beside_target();
    }
}

void OutputFile::open_stream(const std::string& path) {
    file_ = is_standard_output(path)
                ? Descriptor::copy_of(STDOUT_FILENO)
                : Descriptor{open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY)};
    struct stat status{};
    if (!file_ || fstat(file_.get(), &status) != 0) {
        throw FileError::from_errno(name_, "cannot open");
    }
    if (isatty(file_.get())) throw FileError{name_, "is a terminal; pipe it on, or name a file"};
    const bool appends = (fcntl(file_.get(), F_GETFL) & O_APPEND) != 0;
    start_ = S_ISREG(status.st_mode) && !appends ? lseek(file_.get(), 0, SEEK_CUR) : -1;
}

void OutputFile::open_beside_target() {
    struct stat old{};
    const bool exists = stat(target_.c_str(), &old) == 0;
    if (!exists && errno != ENOENT) throw FileError::from_errno(name_, "cannot create");
    if (exists && S_ISDIR(old.st_mode)) throw FileError{name_, "is a folder; name a file in it"};
    // A rename would get past a write-protected file's protection.
    if (exists && access(target_.c_str(), W_OK) != 0) {
        throw FileError::from_errno(name_, "cannot replace");
    }

    // A file with no name leaves nothing behind, even after SIGKILL. Naming it later needs /proc.
    const fs::path folder = folder_of(target_);
    const mode_t mode = exists ? 0600 : 0666;
    file_ = Descriptor{open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode)};
    if (!file_ || access(proc_path(file_).c_str(), F_OK) != 0) {
        const char* path = temporary_.emplace(folder).c_str();
        file_ = Descriptor{open(path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode)};
        if (!file_) throw FileError::from_errno(name_, "cannot create");
    }
    if (exists) copy_permissions(old, file_);
}

std::int64_t OutputFile::position() const noexcept {
    return can_overwrite() ? lseek(file_.get(), 0, SEEK_CUR) : -1;
}

void OutputFile::cut_at(std::int64_t position) noexcept {
    if (position >= 0) std::ignore = ftruncate(file_.get(), position);
}

const Descriptor& OutputFile::seekable() {
    if (!target_.empty()) return file_;
    if (!scratch_) scratch_ = Descriptor::scratch(scratch_name(name_));
    return scratch_;
}

void OutputFile::commit(const Check& check) {
    if (scratch_) {
        lseek(scratch_.get(), 0, SEEK_SET);
        scratch_.copy_rest_to(file_, scratch_name(name_), name_);
    }
    // Network file systems report a full disk only when a descriptor is closed.
    if (close(Descriptor::copy_of(file_.get()).release()) != 0) {
        throw FileError::from_errno(name_, "cannot write");
    }
    if (target_.empty()) return;
    if (check) check(file_);
    replace_target();
}

void OutputFile::replace_target() {
    // Waiting for the disk is worth its time only where a power cut could cost the old file.
    if (access(target_.c_str(), F_OK) == 0 && fsync(file_.get()) != 0 && errno != EINVAL) {
        throw FileError::from_errno(name_, "cannot write");
    }
    if (!temporary_) {
        const auto link_as = [self = proc_path(file_)](const char* path) {
            return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
        };
        if (link_as(target_.c_str())) return;
        if (!link_as(temporary_.emplace(folder_of(target_)).c_str())) {
            throw FileError::from_errno(name_, "cannot create");
        }
    }
    if (std::rename(temporary_->c_str(), target_.c_str()) != 0) {
        throw FileError::from_errno(name_, "cannot replace");
    }
}

}  // namespace sincline::host
