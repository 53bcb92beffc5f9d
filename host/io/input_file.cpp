#include "host/io/input_file.hpp"

#include "host/io/file_error.hpp"
#include "host/os/files.hpp"
#include "host/os/terminal.hpp"

#include <algorithm>
#include <utility>
#include <vector>

namespace sincline::host {
namespace {

/// Looking further into a pipe than this moves it to disk.
constexpr std::size_t max_peeked_bytes = 8 << 20;

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_{name_of(path)},
      file_{path == "-" ? Descriptor::copy_of(os::standard_input)
                        : Descriptor{os::open(path, os::Opening::read)}} {
    const auto status = file_ ? os::status_of(file_.get()) : std::nullopt;
    if (!status) throw FileError::from_errno(name_, "cannot open");
    if (status->kind == os::FileStatus::Kind::folder)
        throw FileError{name_, "is a folder, not an audio file"};
    if (os::is_terminal(file_.get()))
        throw FileError{name_, "is a terminal; pipe audio in, or name a file"};
    // A redirected file that has been partly read starts where it stands, like a pipe.
    if (status->is_file() && os::seek(file_.get(), 0, SEEK_CUR) == 0) size_ = status->size;
}

InputFile::InputFile(Descriptor file, std::string name)
    : name_{std::move(name)}, file_{std::move(file)}, size_{os::seek(file_.get(), 0, SEEK_END)} {}

std::string InputFile::peek(std::int64_t offset, std::size_t count) {
    std::string bytes;
    peek_into(bytes, offset, count);
    return bytes;
}

void InputFile::peek_into(std::string& bytes, std::int64_t offset, std::size_t count) {
    const auto first = static_cast<std::size_t>(offset);
    if (size_ || first + count > max_peeked_bytes) {
        const Descriptor& file = seekable();
        bytes.resize(std::min(count, bytes_from(offset)));
        bytes.resize(file.read_at(base_ + offset, bytes, name_));
        return;
    }
    while (peeked_.size() < first + count) {
        const std::size_t held = peeked_.size();
        peeked_.resize(std::min(first + count, held + (1 << 16)));
        peeked_.resize(held + file_.read_some(std::span{peeked_}.subspan(held), name_));
        if (peeked_.size() == held) break;
    }
    bytes.assign(peeked_, std::min(first, peeked_.size()), count);
}

std::size_t InputFile::read(std::span<char> bytes) {
    std::size_t count = 0;
    if (size_) {
        count = file_.read_at(base_ + position_,
                              bytes.first(std::min(bytes.size(), bytes_from(position_))), name_);
    } else if (position_ < std::ssize(peeked_)) {
        count = peeked_.copy(bytes.data(), bytes.size(), static_cast<std::size_t>(position_));
    } else {
        count = file_.read_some(bytes, name_);
    }
    position_ += static_cast<std::int64_t>(count);
    return count;
}

std::size_t InputFile::bytes_from(std::int64_t offset) const noexcept {
    return static_cast<std::size_t>(std::max<std::int64_t>(size_.value_or(0) - offset, 0));
}

InputFile InputFile::again() {
    InputFile copy{Descriptor::copy_of(seekable().get()), name_};
    copy.size_ = size_;
    copy.base_ = base_;
    copy.is_slice_ = is_slice_;
    return copy;
}

InputFile InputFile::slice(std::int64_t begin, std::int64_t end) {
    InputFile part = again();
    part.base_ += begin;
    part.size_ = end - begin;
    part.is_slice_ |= part.size_ != size_;
    return part;
}

InputFile InputFile::scratch_copy() {
    const std::string copy_name = scratch_name(name_);
    Descriptor copy = Descriptor::scratch(copy_name);
    InputFile source = again();
    std::vector<char> buffer(1 << 16);
    while (const std::size_t count = source.read(buffer))
        copy.write({buffer.data(), count}, copy_name);
    return {std::move(copy), name_};
}

void InputFile::put_back(std::string_view bytes) {
    peeked_.replace(0, static_cast<std::size_t>(std::exchange(position_, 0)), bytes);
}

InputFile InputFile::rest() {
    InputFile unread{Descriptor::copy_of(file_.get()), name_};
    unread.size_.reset();
    unread.peeked_ = peeked_.substr(std::min(static_cast<std::size_t>(position_), peeked_.size()));
    // Most pipes have nothing left, and need no scratch file.
    if (unread.peek(0, 1).empty()) {
        unread.size_ = 0;
        return unread;
    }
    return unread.again();
}

const Descriptor& InputFile::seekable() {
    if (!size_) {
        const std::string copy_name = scratch_name(name_);
        Descriptor copy = Descriptor::scratch(copy_name);
        copy.write(std::exchange(peeked_, {}), copy_name);
        file_.copy_rest_to(copy, name_, copy_name);
        file_ = std::move(copy);
        size_ = os::seek(file_.get(), 0, SEEK_END);
    }
    return file_;
}

}  // namespace sincline::host
