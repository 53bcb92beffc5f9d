// The system's calls on files. Paths are UTF-8 on Windows, and nothing is opened as text.
// A call that fails sets errno, and returns a negative number, false or nothing.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sincline::host::os {

inline constexpr int standard_input = 0, standard_output = 1, standard_error = 2;

struct FileStatus {
    enum class Kind : std::uint8_t { file, folder, other };
    struct Time {
        std::int64_t seconds = 0, nanoseconds = 0;  ///< Since 1970.
    };

    [[nodiscard]] bool is_file() const noexcept { return kind == Kind::file; }
    [[nodiscard]] bool is_same_as(const FileStatus& other) const noexcept {
        return device == other.device && number == other.number;
    }

    Kind kind = Kind::other;
    std::int64_t size = 0;
    std::uint64_t device = 0, number = 0;
    Time modified{};
    Time changed{};  ///< Which a program that edits the file cannot set back.
};

[[nodiscard]] std::optional<FileStatus> status_of(const std::string& path);
[[nodiscard]] std::optional<FileStatus> status_of(int fd) noexcept;

[[nodiscard]] bool is_writable(const std::string& path);

enum class Opening : std::uint8_t {
    read,
    write,        ///< To a pipe or a device.
    log,          ///< It is made if need be, and can be read, cut and appended to.
    private_log,  ///< Likewise, and made for this user alone.
};

/// No descriptor from here is handed down to other programs.
[[nodiscard]] int open(const std::string& path, Opening how);
[[nodiscard]] int open_null_device();

/// A file in scratch_folder() that goes when it is closed, however the program ends.
[[nodiscard]] int open_scratch();
[[nodiscard]] std::string scratch_folder();

/// They share one position.
[[nodiscard]] int duplicate(int fd) noexcept;
bool duplicate_as(int fd, int target) noexcept;
bool close(int fd) noexcept;

// These wait for at least one byte, and return how many they moved. Those with an offset leave the
// position as it was.

[[nodiscard]] std::int64_t read(int fd, std::span<char> bytes) noexcept;
[[nodiscard]] std::int64_t read_at(int fd, std::int64_t offset, std::span<char> bytes) noexcept;
[[nodiscard]] std::int64_t write(int fd, std::string_view bytes);
[[nodiscard]] std::int64_t write_at(int fd, std::int64_t offset, std::string_view bytes) noexcept;
[[nodiscard]] std::int64_t append(int log, std::string_view bytes) noexcept;

/// From SEEK_SET, SEEK_CUR or SEEK_END. Returns the new position.
std::int64_t seek(int fd, std::int64_t offset, int from) noexcept;
[[nodiscard]] bool truncate(int fd, std::int64_t size) noexcept;

/// Whether all that is written goes to the end, as after a shell's >>.
[[nodiscard]] bool only_appends(int fd) noexcept;

/// Until it is closed. False only if someone else has it, since some file systems have no locks.
[[nodiscard]] bool try_lock(int fd) noexcept;

/// Whether other files on the same disk would meet that errno too.
[[nodiscard]] bool is_fault_of_disk(int code) noexcept;

}  // namespace sincline::host::os
