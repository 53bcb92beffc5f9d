// Gives TagLib an open file through our own system calls, since its own drop I/O errors.
#pragma once

#include "host/io/descriptor.hpp"

#include <taglib/taglib.h>
#include <taglib/tiostream.h>

#include <exception>
#include <limits>

namespace sincline::host {

class TagStream final : public TagLib::IOStream {
public:
#if TAGLIB_MAJOR_VERSION >= 2
    using Offset = TagLib::offset_t;
    using Start = TagLib::offset_t;
    using Count = std::size_t;
#else
    using Offset = long;
    using Start = unsigned long;
    using Count = unsigned long;
#endif

    /// `file` must outlive this.
    TagStream(const Descriptor& file, std::string name);

    /// Throws the FileError of the first call that failed, if one has.
    void check() const;

    /// TagLib 1 counts in 32 bits on Windows, and must leave a larger file alone.
    [[nodiscard]] bool is_within_reach() const noexcept {
        return size_ < std::numeric_limits<Offset>::max() - (128 << 20);
    }

    /// Empty, so that the contents decide the type.
    [[nodiscard]] TagLib::FileName name() const override { return ""; }
    [[nodiscard]] bool readOnly() const override { return false; }
    [[nodiscard]] bool isOpen() const override { return true; }
    [[nodiscard]] Offset tell() const override { return position_; }
    Offset length() override { return size_; }
    TagLib::ByteVector readBlock(Count count) override;
    void writeBlock(const TagLib::ByteVector& bytes) override;
    void insert(const TagLib::ByteVector& bytes, Start start, Count replaced) override;
    void removeBlock(Start start, Count count) override { insert({}, start, count); }
    void seek(Offset offset, Position from) override;
    void truncate(Offset size) override;

private:
    template <class Call>
    void attempt(Call call) noexcept;

    const Descriptor& file_;
    std::string name_;
    std::int64_t size_ = 0;
    std::int64_t position_ = 0;
    std::exception_ptr error_;
};

}  // namespace sincline::host
