#include "host/io/output_file.hpp"

#include "host/io/file_error.hpp"
#include "host/os/files.hpp"
#include "host/os/paths.hpp"
#include "host/os/terminal.hpp"

#include <tuple>

namespace sincline::host {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const std::string& path) {
    return path == "-" || path == "/dev/stdout";
}

}  // namespace

bool OutputFile::is_stream(const std::string& path) {
    if (is_standard_output(path)) return true;
    const auto status = os::status_of(path);
    return status && status->kind == os::FileStatus::Kind::other;
}

std::string OutputFile::name_of(const std::string& path) {
    return path == "-" ? "standard output" : path;
}

OutputFile::OutputFile(const std::string& path) : name_{name_of(path)} {
    if (is_stream(path)) {
        open_stream(path);
    } else {
        open_beside(os::follow_links(path));  // A link stays a link.
    }
}

void OutputFile::open_stream(const std::string& path) {
    file_ = is_standard_output(path) ? Descriptor::copy_of(os::standard_output)
                                     : Descriptor{os::open(path, os::Opening::write)};
    const int fd = file_.get();
    const auto status = file_ ? os::status_of(fd) : std::nullopt;
    if (!status) throw FileError::from_errno(name_, "cannot open");
    if (os::is_terminal(fd)) throw FileError{name_, "is a terminal; pipe it on, or name a file"};
    start_ = status->is_file() && !os::only_appends(fd) ? os::seek(fd, 0, SEEK_CUR) : -1;
}

void OutputFile::open_beside(const fs::path& target) {
    const auto old = os::status_of(target.string());
    if (!old && errno != ENOENT) throw FileError::from_errno(name_, "cannot create");
    if (old && !old->is_file()) throw FileError{name_, "is a folder; name a file in it"};
    // A rename would get past a write-protected file's protection.
    if (old && !os::is_writable(target.string()))
        throw FileError::from_errno(name_, "cannot replace");
    file_ = Descriptor{draft_.emplace(target).create()};
    if (!file_) throw FileError::from_errno(name_, "cannot create");
}

std::int64_t OutputFile::position() const noexcept {
    return can_overwrite() ? os::seek(file_.get(), 0, SEEK_CUR) : -1;
}

void OutputFile::cut_at(std::int64_t position) noexcept {
    if (position >= 0) std::ignore = os::truncate(file_.get(), position);
}

const Descriptor& OutputFile::seekable() {
    if (draft_) return file_;
    if (!scratch_) scratch_ = Descriptor::scratch(scratch_name(name_));
    return scratch_;
}

void OutputFile::commit(const Check& check) {
    if (scratch_) {
        os::seek(scratch_.get(), 0, SEEK_SET);
        scratch_.copy_rest_to(file_, scratch_name(name_), name_);
    }
    if (!os::Draft::settle(file_.get())) throw FileError::from_errno(name_, "cannot write");
    if (!draft_) return;
    if (check) check(file_);
    if (const char* failure = draft_->put_in_place(file_.get()))
        throw FileError::from_errno(name_, failure);
}

}  // namespace sincline::host
