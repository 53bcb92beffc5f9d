#include "host/os/files.hpp"

#include "host/os/terminal.hpp"
#include "host/os/windows/handles.hpp"

#include <winternl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>

namespace sincline::host::os {
namespace {

DWORD size_of(std::size_t bytes) noexcept {
    return static_cast<DWORD>(std::min<std::size_t>(bytes, 1U << 30U));
}

OVERLAPPED place_at(std::int64_t offset) noexcept {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return place;
}

FileStatus::Time time_from(LARGE_INTEGER since_1601) noexcept {
    constexpr std::int64_t ticks_a_second = 10'000'000, seconds_to_1970 = 11'644'473'600;
    return {since_1601.QuadPart / ticks_a_second - seconds_to_1970,
            since_1601.QuadPart % ticks_a_second * 100};
}

std::optional<FileStatus> status_from(HANDLE handle) noexcept {
    if (handle == INVALID_HANDLE_VALUE) return errno = EBADF, std::nullopt;
    if (GetFileType(handle) != FILE_TYPE_DISK) return FileStatus{};
    BY_HANDLE_FILE_INFORMATION info{};
    FILE_BASIC_INFO times{};
    if (GetFileInformationByHandle(handle, &info) == 0 ||
        GetFileInformationByHandleEx(handle, FileBasicInfo, &times, sizeof times) == 0) {
        return fail(), std::nullopt;
    }
    const bool is_folder = (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
    return FileStatus{.kind = is_folder ? FileStatus::Kind::folder : FileStatus::Kind::file,
                      .size = std::int64_t{info.nFileSizeHigh} << 32 | info.nFileSizeLow,
                      .device = info.dwVolumeSerialNumber,
                      .number = std::uint64_t{info.nFileIndexHigh} << 32U | info.nFileIndexLow,
                      .modified = time_from(times.LastWriteTime),
                      .changed = time_from(times.ChangeTime)};
}

HANDLE create(const std::string& path, DWORD access, DWORD disposition, DWORD flags) {
    return CreateFileW(long_path(wide(path)).c_str(), access, share_all, nullptr, disposition,
                       flags, nullptr);
}

std::int64_t read_from(int fd, std::span<char> bytes, OVERLAPPED* place) noexcept {
    for (DWORD count = 0;
         ReadFile(handle_of(fd), bytes.data(), size_of(bytes.size()), &count, place);) {
        // An empty write to a pipe is not its end, as long as the pipe is whole.
        if (count > 0 || bytes.empty() ||
            !PeekNamedPipe(handle_of(fd), nullptr, 0, nullptr, nullptr, nullptr))
            return count;
    }
    return GetLastError() == ERROR_BROKEN_PIPE || GetLastError() == ERROR_HANDLE_EOF ? 0 : fail();
}

std::int64_t write_to(int fd, std::string_view bytes, OVERLAPPED* place) noexcept {
    DWORD count = 0;
    if (WriteFile(handle_of(fd), bytes.data(), size_of(bytes.size()), &count, place) == 0)
        return fail();
    return count;
}

/// A call with an offset moves the position here.
template <class Call>
std::int64_t keeping_position(int fd, std::int64_t offset, Call call) noexcept {
    const std::int64_t position = seek(fd, 0, SEEK_CUR);
    if (position < 0) return position;
    OVERLAPPED place = place_at(offset);
    const std::int64_t count = call(&place);
    seek(fd, position, SEEK_SET);
    return count;
}

}  // namespace

std::optional<FileStatus> status_of(const std::string& path) {
    // Opening a pipe would use up its one connection.
    if (path.starts_with(R"(\\.\)")) return FileStatus{};
    const int fd = descriptor_of(
        create(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
    if (fd < 0) return {};
    const std::optional<FileStatus> status = status_of(fd);
    close(fd);
    return status;
}

std::optional<FileStatus> status_of(int fd) noexcept {
    return status_from(handle_of(fd));
}

bool is_writable(const std::string& path) {
    const int fd = open(path, Opening::write);
    return fd >= 0 && close(fd);
}

/// A user's own folders are private already.
int open(const std::string& path, Opening how) {
    if (how == Opening::read)
        return descriptor_of(create(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
    if (how == Opening::write) return descriptor_of(create(path, GENERIC_WRITE, OPEN_EXISTING, 0));
    return descriptor_of(create(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0));
}

int open_null_device() {
    return open("NUL", Opening::write);
}

std::string scratch_folder() {
    std::array<wchar_t, MAX_PATH + 1> folder{};
    return narrow({folder.data(), GetTempPathW(folder.size(), folder.data())});
}

int open_scratch() {
    std::random_device random;
    const std::string name = "sincline-" + std::to_string(random()) + std::to_string(random());
    return descriptor_of(create(scratch_folder() + name, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                                FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE));
}

int duplicate(int fd) noexcept {
    HANDLE copy = INVALID_HANDLE_VALUE;
    if (handle_of(fd) == INVALID_HANDLE_VALUE) return errno = EBADF, -1;
    if (DuplicateHandle(GetCurrentProcess(), handle_of(fd), GetCurrentProcess(), &copy, 0, FALSE,
                        DUPLICATE_SAME_ACCESS) == 0) {
        return fail();
    }
    return descriptor_of(copy);
}

bool duplicate_as(int fd, int target) noexcept {
    return _dup2(fd, target) == 0;
}

bool close(int fd) noexcept {
    return fd >= 0 && _close(fd) == 0;
}

std::int64_t read(int fd, std::span<char> bytes) noexcept {
    return read_from(fd, bytes, nullptr);
}

std::int64_t read_at(int fd, std::int64_t offset, std::span<char> bytes) noexcept {
    return keeping_position(fd, offset, [&](OVERLAPPED* at) { return read_from(fd, bytes, at); });
}

std::int64_t write(int fd, std::string_view bytes) {
    if (!is_terminal(fd)) return write_to(fd, bytes, nullptr);
    // A console would take the bytes for those of its own code page.
    const std::wstring text = wide(bytes);
    if (DWORD count = 0;
        WriteConsoleW(handle_of(fd), text.data(), text.size(), &count, nullptr) == 0)
        return fail();
    return std::ssize(bytes);
}

std::int64_t write_at(int fd, std::int64_t offset, std::string_view bytes) noexcept {
    return keeping_position(fd, offset, [&](OVERLAPPED* at) { return write_to(fd, bytes, at); });
}

std::int64_t append(int log, std::string_view bytes) noexcept {
    OVERLAPPED end = place_at(-1);
    return write_to(log, bytes, &end);
}

std::int64_t seek(int fd, std::int64_t offset, int from) noexcept {
    static_assert(SEEK_SET == FILE_BEGIN && SEEK_CUR == FILE_CURRENT && SEEK_END == FILE_END);
    LARGE_INTEGER by{}, position{};
    by.QuadPart = offset;
    if (SetFilePointerEx(handle_of(fd), by, &position, from) == 0) return fail();
    return position.QuadPart;
}

bool truncate(int fd, std::int64_t size) noexcept {
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = size;
    if (SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end) != 0)
        return true;
    return fail(), false;
}

bool only_appends(int fd) noexcept {
    PUBLIC_OBJECT_BASIC_INFORMATION info{};
    return NtQueryObject(handle_of(fd), ObjectBasicInformation, &info, sizeof info, nullptr) == 0 &&
           (info.GrantedAccess & FILE_WRITE_DATA) == 0;
}

/// On a byte that no file reaches, since here a lock also keeps others from reading.
bool try_lock(int fd) noexcept {
    OVERLAPPED place = place_at(std::int64_t{1} << 62);
    return LockFileEx(handle_of(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &place) != 0 ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

bool is_fault_of_disk(int code) noexcept {
    return code == ENOSPC || code == EROFS;
}

}  // namespace sincline::host::os
