#include "host/os/windows/handles.hpp"

#include <fcntl.h>

#include <cerrno>
#include <memory>

namespace sincline::host::os {
namespace {

int errno_of(DWORD error) noexcept {
    switch (error) {
        case ERROR_FILE_NOT_FOUND:
        case ERROR_PATH_NOT_FOUND:
        case ERROR_INVALID_DRIVE:
        case ERROR_BAD_NETPATH:
            return ENOENT;
        case ERROR_ACCESS_DENIED:
        case ERROR_DELETE_PENDING:
            return EACCES;
        case ERROR_SHARING_VIOLATION:
        case ERROR_LOCK_VIOLATION:
            return EBUSY;
        case ERROR_DISK_FULL:
        case ERROR_HANDLE_DISK_FULL:
            return ENOSPC;
        case ERROR_WRITE_PROTECT:
            return EROFS;
        case ERROR_BROKEN_PIPE:
        case ERROR_NO_DATA:
        case ERROR_PIPE_NOT_CONNECTED:
            return EPIPE;
        case ERROR_ALREADY_EXISTS:
        case ERROR_FILE_EXISTS:
            return EEXIST;
        case ERROR_FILENAME_EXCED_RANGE:
            return ENAMETOOLONG;
        case ERROR_INVALID_NAME:
        case ERROR_INVALID_PARAMETER:
            return EINVAL;
        case ERROR_INVALID_HANDLE:
            return EBADF;
        case ERROR_FILE_TOO_LARGE:
            return EFBIG;
        default:
            return EIO;
    }
}

}  // namespace

int fail() noexcept {
    errno = errno_of(GetLastError());
    return -1;
}

int descriptor_of(HANDLE handle) noexcept {
    if (handle == INVALID_HANDLE_VALUE) return fail();
    const int fd = _open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_BINARY | _O_NOINHERIT);
    if (fd < 0) CloseHandle(handle);
    return fd;
}

std::wstring wide(std::string_view utf8) {
    const int size = static_cast<int>(utf8.size());
    std::wstring text(size, 0);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
    text.resize(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, text.data(), size));
    return text;
}

std::string narrow(std::wstring_view text) {
    const int size = static_cast<int>(text.size());
    std::string utf8(3 * text.size(), 0);
    const wchar_t* const first = std::to_address(text.begin());
    utf8.resize(
        WideCharToMultiByte(CP_UTF8, 0, first, size, utf8.data(), 3 * size, nullptr, nullptr));
    return utf8;
}

std::wstring full_path(const std::wstring& path) {
    std::wstring full(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), 0);
    full.resize(GetFullPathNameW(path.c_str(), full.size(), full.data(), nullptr));
    return full;
}

std::wstring long_path(const std::wstring& path) {
    const std::wstring full = full_path(path);
    if (full.size() < MAX_PATH || full.starts_with(LR"(\\?\)")) return path;
    return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

}  // namespace sincline::host::os
