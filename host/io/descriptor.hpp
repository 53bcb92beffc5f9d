// An owned file descriptor, and the system calls on it that can come back short.
// Each takes the name by which an error should call the file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace sincline::host {

class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int fd) noexcept : fd_{fd} {}
    ~Descriptor();
    Descriptor(Descriptor&& other) noexcept : fd_{std::exchange(other.fd_, -1)} {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }

    /// A file in $TMPDIR that has no name, so nothing can leave it behind.
    [[nodiscard]] static Descriptor scratch(const std::string& name);

    /// A second descriptor for whatever `fd` is open on. They share one position.
    [[nodiscard]] static Descriptor copy_of(int fd) noexcept;

    [[nodiscard]] int get() const noexcept { return fd_; }
    [[nodiscard]] int release() noexcept { return std::exchange(fd_, -1); }
    [[nodiscard]] explicit operator bool() const noexcept { return fd_ >= 0; }

    /// Waits for at least one byte, and returns 0 only at the end.
    [[nodiscard]] std::size_t read_some(std::span<char> bytes, const std::string& name) const;

    /// Comes back short only at the end.
    [[nodiscard]] std::size_t read_at(std::int64_t offset, std::span<char> bytes,
                                      const std::string& name) const;

    void write(std::string_view bytes, const std::string& name) const;
    void write_at(std::int64_t offset, std::string_view bytes, const std::string& name) const;
    /// At the end of a log, wherever others have left that.
    void append(std::string_view bytes, const std::string& name) const;

    /// Writes everything from this descriptor's position on to `target`.
    void copy_rest_to(const Descriptor& target, const std::string& name,
                      const std::string& target_name) const;

private:
    int fd_ = -1;
};

/// What an error calls the scratch file that holds a copy of `name`.
[[nodiscard]] std::string scratch_name(const std::string& name);

}  // namespace sincline::host
