#include "host/audio_file/tag_stream.hpp"

#include "host/io/file_error.hpp"
#include "host/os/files.hpp"

#include <algorithm>
#include <vector>

namespace sincline::host {

TagStream::TagStream(const Descriptor& file, std::string name)
    : file_{file}, name_{std::move(name)} {
    if (const auto status = os::status_of(file.get())) size_ = status->size;
}

/// TagLib would leak if an exception passed through it.
template <class Call>
void TagStream::attempt(Call call) noexcept {
    try {
        if (!error_) call();
    } catch (...) {
        error_ = std::current_exception();
    }
}

void TagStream::check() const {
    if (error_) std::rethrow_exception(error_);
}

TagLib::ByteVector TagStream::readBlock(Count count) {
    // A damaged size must not bring the whole file into memory.
    constexpr std::size_t most_bytes = 32 << 20;
    count = std::min<std::uint64_t>(count, std::max<std::int64_t>(size_ - position_, 0));
    TagLib::ByteVector bytes;
    if (count == 0 || count > most_bytes) return bytes;
    attempt([&] {
        bytes.resize(static_cast<unsigned>(count));
        bytes.resize(static_cast<unsigned>(file_.read_at(position_, {bytes.data(), count}, name_)));
        position_ += bytes.size();
    });
    return error_ ? TagLib::ByteVector{} : bytes;
}

void TagStream::writeBlock(const TagLib::ByteVector& bytes) {
    attempt([&] { file_.write_at(position_, {bytes.data(), bytes.size()}, name_); });
    position_ += bytes.size();
    size_ = std::max(size_, position_);
}

void TagStream::insert(const TagLib::ByteVector& bytes, Start start, Count replaced) {
    const auto first = static_cast<std::int64_t>(start);
    const std::int64_t rest = std::min(first + static_cast<std::int64_t>(replaced), size_);
    const std::int64_t shift = first + bytes.size() - rest;
    attempt([&] {
        constexpr std::int64_t step = 1 << 18;
        std::vector<char> buffer(step);
        for (std::int64_t left = size_ - rest; left > 0 && shift != 0; left -= step) {
            const std::int64_t count = std::min(left, step);
            const std::int64_t from = shift > 0 ? rest + left - count : size_ - left;
            const std::span room{buffer.data(), static_cast<std::size_t>(count)};
            file_.write_at(from + shift, {room.data(), file_.read_at(from, room, name_)}, name_);
        }
    });
    if (shift < 0) truncate(size_ + shift);
    if (shift > 0) size_ += shift;
    position_ = first;
    writeBlock(bytes);
}

void TagStream::seek(Offset offset, Position from) {
    const std::int64_t target = offset + (from == End ? size_ : from == Current ? position_ : 0);
    if (target >= 0) position_ = target;
}

void TagStream::truncate(Offset size) {
    attempt([&] {
        if (!os::truncate(file_.get(), size)) throw FileError::from_errno(name_, "cannot write");
    });
    size_ = size;
}

}  // namespace sincline::host
