// A file or pipe to read. Its start can be examined freely before it is read through once.
#pragma once

#include "host/io/descriptor.hpp"

#include <optional>

namespace sincline::host {

class InputFile {
public:
    /// "-" is standard input. Throws FileError, as do all the calls below.
    explicit InputFile(const std::string& path);

    /// Takes over a seekable file that stands in for `name`.
    InputFile(Descriptor file, std::string name);

    /// What messages call `path`.
    [[nodiscard]] static std::string name_of(const std::string& path) {
        return path == "-" ? "standard input" : path;
    }

    [[nodiscard]] const std::string& name() const noexcept { return name_; }

    /// In bytes. A pipe has none.
    [[nodiscard]] std::optional<std::int64_t> size() const noexcept { return size_; }

    /// Up to `count` bytes, and fewer only at the end. On a pipe, call it before read().
    [[nodiscard]] std::string peek(std::int64_t offset, std::size_t count);

    /// Likewise, in memory that is used again.
    void peek_into(std::string& bytes, std::int64_t offset, std::size_t count);

    /// Sets where read() starts. On a pipe, peek() must have come that far.
    void start_at(std::int64_t offset) noexcept { position_ = offset; }

    /// Waits for at least one byte, and returns 0 only at the end.
    [[nodiscard]] std::size_t read(std::span<char> bytes);

    /// The whole input as a file. A pipe is first copied to a scratch file, before any read().
    [[nodiscard]] const Descriptor& seekable();

    /// Where a slice starts in seekable().
    [[nodiscard]] std::int64_t base() const noexcept { return base_; }

    /// The whole input from its start, as seekable() has it. Use one copy at a time.
    [[nodiscard]] InputFile again();

    /// Some of a file's bytes as a file of their own.
    [[nodiscard]] InputFile slice(std::int64_t begin, std::int64_t end);

    /// Whether seekable() holds more than this.
    [[nodiscard]] bool is_slice() const noexcept { return is_slice_; }

    /// A copy in a scratch file, for a library that takes a whole descriptor.
    [[nodiscard]] InputFile scratch_copy();

    /// Makes a pipe start anew, with `bytes` and then what read() has yet to give. So peek() can
    /// look ahead from there.
    void put_back(std::string_view bytes);

    /// What read() has yet to give of a pipe, in a scratch file. Waits for the pipe's end.
    [[nodiscard]] InputFile rest();

private:
    [[nodiscard]] std::size_t bytes_from(std::int64_t offset) const noexcept;

    std::string name_;
    Descriptor file_;
    std::optional<std::int64_t> size_;
    std::string peeked_;  // The start of a pipe.
    std::int64_t position_ = 0;
    std::int64_t base_ = 0;
    bool is_slice_ = false;
};

}  // namespace sincline::host
